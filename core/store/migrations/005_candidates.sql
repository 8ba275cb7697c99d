-- The points that vivo has proposed by itself. `state` is the number of a CandidateState.
CREATE TABLE candidates (
    point TEXT PRIMARY KEY,
    state INTEGER NOT NULL,
    fuzz TEXT NOT NULL,
    reason TEXT,
    trials INTEGER NOT NULL
);
