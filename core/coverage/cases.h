/* The cases of a switch, each with the state of the code that it leads to. Coverage is counted by
 * block, so cases that share their code share their state. */
#pragma once

#include "core/coverage/call_ranking.h"

typedef struct {
    const Edge *edge;
    const char *name; /* see program_case_name(); "default" for that */
    bool is_default;
    int64_t value;
    BlockView view;
    /* Its code has run, but perhaps only for another case or after one. */
    bool is_uncertain;
    uint32_t hidden; /* see call_ranking_hidden_behind() */
} SwitchCase;

/* Of SwitchCase, in the order of the source: one for each value, and the default. The caller frees
 * the array, which borrows only the program. */
GArray *cases_list(CallRanking *ranking, const Block *block);

/* The state of one of a switch's edges: that of its target, unless the switch itself has less. */
BlockView cases_edge_view(const Overlay *overlay, const Edge *edge);

/* How many rows cases_list() has for the edge. */
unsigned cases_count(const Edge *edge);

/* The function's innermost switch that has this line, or else the next one, or else the last. NULL
 * if it has none. */
const Block *cases_find_switch(const Program *program, const Function *function, uint32_t line);
