-- The seeds that are not mutated, since cheaper ones cover all that they do: see Culling.
CREATE TABLE culled_seeds (
    seed INTEGER PRIMARY KEY REFERENCES seeds (id) ON DELETE CASCADE
);
