/* A function's callers and callees, with those first that matter most to a campaign. A ranking
 * borrows an overlay, computes only what is asked of it, and serves one thread. */
#pragma once

#include "core/coverage/overlay.h"

typedef struct CallRanking CallRanking;

/* `indirect_calls` is of IndirectCall. */
CallRanking *call_ranking_new(const Overlay *overlay, const GArray *indirect_calls);
void call_ranking_free(CallRanking *ranking);

const Overlay *call_ranking_overlay(const CallRanking *ranking);

/* Of a function together with all that it calls, at any depth. */
typedef struct {
    uint32_t uncovered; /* blocks within reach, each once */
    double weight;      /* theirs, halved for each call on the way to them */
} CallTotals;

CallTotals call_ranking_totals(CallRanking *ranking, uint32_t function);

typedef enum {
    CALLEES,
    CALLERS
} CallSide;

/* In the order of rank. */
typedef enum {
    NEIGHBOUR_LIVE, /* the call has run, or is within reach */
    NEIGHBOUR_OUT_OF_REACH,
    NEIGHBOUR_TEST, /* a caller or a callback that is no part of the library, but see below */
} NeighbourKind;

typedef struct {
    uint32_t function;
    uint32_t block; /* that makes the call: of several, the one that is covered best */
    NeighbourKind kind;
    bool is_indirect;
} Neighbour;

/* Of Neighbour, by kind and then by falling weight, but callers that have made the call come first;
 * the caller frees the array. A function is not its own neighbour. Host code whose call has run
 * counts as live where there is little of it, since it shows how the library is used. */
GArray *call_ranking_neighbours(CallRanking *ranking, uint32_t function, CallSide side);

/* How many those are, at less cost. */
unsigned call_ranking_count_neighbours(CallRanking *ranking, uint32_t function, CallSide side);

bool call_ranking_calls_itself(const CallRanking *ranking, uint32_t index);

/* The uncovered blocks that lie behind an edge, in callees too, up to where the executions have
 * been or where the edge begins. */
uint32_t call_ranking_hidden_behind(CallRanking *ranking, const Edge *edge);

/* The same for all of a function's blocks together: what its own branches hide, or if it has never
 * run, what its first call would lead to. */
uint32_t call_ranking_hidden_in(CallRanking *ranking, uint32_t index);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallRanking, call_ranking_free)
