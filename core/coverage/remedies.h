/* The list of blockers, each with the action that is most likely to open it. */
#pragma once

#include "core/coverage/blockers.h"

typedef struct {
    GPtrArray *blockers;         /* as from blockers_find, with returns and forced checks too */
    unsigned n_allocations;      /* how many at the end are of the kind BLOCKER_ALLOCATION */
    uint32_t behind_allocations; /* the blocks that those hide, each counted once */
} BlockerList;

/* `reach` is of `target`, and follows `config`. The rest is as for blockers_find. */
BlockerList *blocker_list_new(Reach *reach, const Target *target, const Config *config,
                              const char *point);
void blocker_list_free(BlockerList *list);

/* For JSON: "add-seed", "fail-allocations". */
const char *remedy_kind_name(RemedyKind kind);

/* New strings: "fuzz options->depth" or "add a seed"; and the command that does it, or NULL. */
char *remedy_label(const Remedy *remedy);
char *remedy_command(const Blocker *blocker, const Config *config);

/* For REMEDY_FUZZ: the point's `fuzz` list with the subject added, as a new string. */
char *remedy_fuzz_list(const Blocker *blocker, const Config *config);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BlockerList, blocker_list_free)
