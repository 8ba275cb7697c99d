/* The points that vivo has proposed by itself, and what their trials have shown. */
#pragma once

#include "core/store/store.h"

/* Stored, so only append. */
typedef enum {
    CANDIDATE_WAITING,
    CANDIDATE_ON_TRIAL,
    CANDIDATE_KEPT,
    CANDIDATE_RETIRED,
} CandidateState;

typedef struct {
    char *point;
    CandidateState state;
    char *fuzz;
    char *reason;    /* why it was last retired; or NULL */
    unsigned trials; /* that it has lost */
} StoredCandidate;

/* Of StoredCandidate, in the order in which they were first proposed. */
GPtrArray *candidates_list(Store *store, GError **error);

/* Borrows from the list; NULL if it has none of that name. */
const StoredCandidate *candidates_find(const GPtrArray *list, const char *point);

/* Adds one as waiting. A known one only gets the new `fuzz`. */
bool candidates_add(Store *store, const char *point, const char *fuzz, GError **error);

/* Being retired counts as the end of a trial. A NULL `reason` keeps the last one. */
bool candidates_set_state(Store *store, const char *point, CandidateState state, const char *reason,
                          GError **error);

bool candidates_remove(Store *store, const char *point, GError **error);
