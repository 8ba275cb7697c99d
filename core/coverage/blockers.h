/* Blockers: the places at which executions stop short of uncovered code. See remedies.h for what
 * would open each. */
#pragma once

#include "core/coverage/reach.h"

typedef enum {
    BLOCKER_BRANCH,
    BLOCKER_RETURN,     /* a point ends there, and its hosts go on with the results */
    BLOCKER_ALLOCATION, /* a branch whose other side only a failed allocation leads to */
    BLOCKER_CHECKSUM,   /* seeds pass it, but their mutants do not unless it is bypassed */
    BLOCKER_BYPASSED,   /* any other check that is forced */
} BlockerKind;

typedef enum {
    REMEDY_SEED,
    REMEDY_FUZZ,
    REMEDY_RUN_ON,
    REMEDY_BYPASS,
    REMEDY_FAULTS,
    REMEDY_HOST,
    REMEDY_NONE, /* it is bypassed already */
    REMEDY_KIND_COUNT,
} RemedyKind;

typedef struct {
    RemedyKind kind;
    char *subject; /* what to fuzz, or the function that a host should call; or NULL */
    char *reason;  /* a sentence without its full stop; or NULL */
} Remedy;

typedef struct {
    const Program *program;
    BlockerKind kind;
    uint32_t block; /* that ends in the branch or the return */
    const Function *function;
    uint32_t line;
    GArray *sides;          /* of const Edge *: the branch's untaken sides */
    uint32_t hidden_blocks; /* uncovered blocks behind those, in callees too */
    GArray *seeds;          /* of int64_t: the seeds that run the branch, oldest first */
    char *point;            /* that of the first seed */
    Remedy remedy;          /* only in a BlockerList */

    /* Of a checksum, at that point. Its `hidden_blocks` are the same share of all that the point
     * can reach, since so much of the search ends there. */
    uint64_t mutants;
    uint64_t failing_mutants;
} Blocker;

/* With no sides and no seeds yet. */
Blocker *blocker_new(BlockerKind kind, const Program *program, uint32_t index);

/* Of Blocker: the library's branches that seeds come to, or the hosts' calls while there is no
 * seed. Branches within one use of a macro are left out. The one that hides most is first, and all
 * of the kind BLOCKER_ALLOCATION are last.
 *
 * `point` NULL means all points; for one point, code that only others cover is hidden too. At most
 * `limit` unless that is 0. The caller frees the array, which borrows only the program. */
GPtrArray *blockers_find(Reach *reach, const char *point, uint32_t limit);

/* Into that order. */
void blockers_sort(GPtrArray *blockers);

/* The oldest, which is a host's own if one comes there; or 0. */
int64_t blocker_first_seed(const Blocker *blocker);

/* The branch's line of source in the built tree, trimmed but not escaped; "" if it cannot be
 * read. A new string. */
char *blocker_source(const Blocker *blocker);

/* The untaken sides in words: "true", "case RED, case BLUE..., default". A new string. */
char *blocker_describe_sides(const Blocker *blocker);

/* For JSON: "branch", "checksum". */
const char *blocker_kind_name(BlockerKind kind);

/* "never true in 12 seeds" or "71% of mutants fail it", as a new string. */
char *blocker_describe(const Blocker *blocker);
