/* Why a block is not fuzzed. Each such block gets one cause: the first kind in the list below that
 * applies to it, and of that kind the place from which it is the fewest steps away. */
#pragma once

#include "core/coverage/reach.h"

typedef enum {
    CAUSE_BRANCH,      /* seeds come to a branch of the library, and none takes this side */
    CAUSE_IDLE_POINT,  /* a point leads to it, but has not run */
    CAUSE_HOST_BRANCH, /* as the first, in a host's own code */
    CAUSE_NO_POINT,    /* hosts call a function that leads to it, but no point does */
    CAUSE_NO_HOST,     /* a public function leads to it, which no host calls */
    CAUSE_ALLOCATION,  /* only a failed allocation leads to it */
    CAUSE_EXCEPTION,   /* only an exception does */
    CAUSE_POINTER,     /* a function leads to it that is only called through a pointer */
    CAUSE_UNUSED,      /* nothing leads to it */
    CAUSE_KIND_COUNT,
} CauseKind;

typedef struct {
    CauseKind kind;
    const Function *function;
    const Block *block; /* the branch, or else where the code begins */
    uint32_t line;
} Cause;

/* One for each block of the program, to be freed with g_free. `block` is NULL in that of a fuzzed
 * block. */
Cause *causes_find(const Reach *reach);

bool cause_is_branch(const Cause *cause);

/* For JSON: "branch", "no-point". */
const char *cause_kind_name(CauseKind kind);

/* What it says of blocks: "behind branches that no seed takes". */
const char *cause_kind_phrase(CauseKind kind);

/* New strings: "parse.c:412" or a function's name; a few words with that, for a column in the row
 * of `subject`, which may be NULL; and what would get the code fuzzed, or NULL if nothing would. */
char *cause_place(const Cause *cause);
char *cause_label(const Cause *cause, const Function *subject);
char *cause_remedy(const Cause *cause);
