/* A function's callers and callees as a tree that unfolds, level by level, as far as one likes.
 * Each level has the order of call_ranking.h, and keeps it until it is folded. A tree borrows only
 * the program. */
#pragma once

#include "core/coverage/call_ranking.h"

typedef struct CallTree CallTree;

typedef enum {
    CALL_ROW_ROOT,
    CALL_ROW_SIDE, /* the heading of the root's callers, or of its callees */
    CALL_ROW_FUNCTION,
    CALL_ROW_REST, /* the neighbours of one kind that are not listed */
} CallRowKind;

typedef struct CallRow CallRow;

/* A row lasts until one above it is folded. */
struct CallRow {
    CallRowKind kind;
    CallSide side;
    /* Of a function's row. In the other rows it has the function whose neighbours they stand for,
     * and in the rest's also their kind. */
    Neighbour call;
    unsigned count;    /* of the neighbours that it unfolds to */
    bool is_recursive; /* its function is also above it, so it does not unfold */
    unsigned depth;    /* 0 for the root and the headings */
    uint64_t id;
    CallRow *parent;
    GPtrArray *children; /* of CallRow; NULL while it is folded */
    unsigned skipped;    /* of the rest: how many of its kind are listed above it */
};

/* Both sides are unfolded, each to at most `most_listed` functions and the rest. */
CallTree *call_tree_new(CallRanking *ranking, uint32_t function, unsigned most_listed);
void call_tree_free(CallTree *tree);

/* Of CallRow, from top to bottom. It changes with each folding and unfolding. */
const GPtrArray *call_tree_rows(const CallTree *tree);

bool call_row_can_unfold(const CallRow *row);
void call_tree_unfold(CallTree *tree, CallRanking *ranking, CallRow *row);
void call_tree_fold(CallTree *tree, CallRow *row);

/* "callers", "12 tests" or the function's name, as a new string. */
char *call_row_label(const CallRow *row, const Program *program);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallTree, call_tree_free)
