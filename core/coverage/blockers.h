/* Blockers: the branches at which executions stop short of uncovered code. */
#pragma once

#include "core/coverage/reach.h"

typedef struct {
    uint32_t block; /* that ends in the branch */
    const Function *function;
    uint32_t line;
    GArray *sides;          /* of const Edge *: the branch's untaken sides, never none */
    uint32_t hidden_blocks; /* uncovered blocks behind those, in callees too */
    GArray *seeds;          /* of int64_t: the seeds that run the branch, oldest first */
} Blocker;

/* Of Blocker, the one that hides most first. `point` NULL means all points; for one point, code
 * that only others cover is hidden too. At most `limit` unless that is 0. The caller frees the
 * array, which borrows only the program. */
GPtrArray *blockers_find(Reach *reach, const char *point, uint32_t limit);

/* The branch's line of source in the built tree, trimmed but not escaped; "" if it cannot be
 * read. A new string. */
char *blocker_source(const Blocker *blocker, const Program *program);

/* The untaken sides in words: "true", "case 3, case 7, default". A new string. */
char *blocker_describe_sides(const Blocker *blocker);
