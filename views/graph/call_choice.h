/* Chooses the functions that a call graph shows. They form a tree on each side of the centre, which
 * grows level by level, the heaviest first, for as long as it fits the room that was asked for.
 * What is left out stays with its branch, to be shown as a fold. */
#pragma once

#include "core/coverage/call_ranking.h"
#include "views/graph/graph_model.h"

typedef struct CallBranch CallBranch;

struct CallBranch {
    /* The function. One that is shown elsewhere already has further bits, and is not opened. */
    uint64_t key;
    CallSide side;
    bool is_indirect;
    int depth;
    int height; /* of its box */
    int title_width;
    const CallBranch *parent;
    GPtrArray *children;  /* of CallBranch; NULL unless it was opened */
    GArray *rest, *tests; /* of Neighbour: those left out; NULL unless it was opened */
};

typedef struct {
    CallBranch *sides[2]; /* the centre, once for each CallSide */
    int depth;
    int widest_title; /* longer ones must be cut */
} CallChoice;

/* `title_width` measures the whole title of the node with a key. */
CallChoice *call_choice_new(const GraphData *data, CallRanking *ranking,
                            const GraphRequest *request,
                            int (*title_width)(const GraphData *, const CallRanking *, uint64_t));
void call_choice_free(CallChoice *choice);

/* Of a branch's box. */
int call_choice_width(const CallChoice *choice, const CallBranch *branch);

/* The key of the fold for a branch's `rest` or `tests`, and its label as a new string. */
uint64_t call_branch_fold_key(const CallBranch *branch, const GArray *left_out);
char *call_branch_fold_label(const CallBranch *branch, const GArray *left_out);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CallChoice, call_choice_free)
