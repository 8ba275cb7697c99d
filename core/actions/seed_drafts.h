/* Seeds that a user writes: from a file, or by editing one that the point has. Each is run at once
 * in a fresh host. A campaign that is running takes it from the store. */
#pragma once

#include "core/actions/context.h"
#include "core/findings/record/finding.h"
#include "core/host/recording.h"

/* A point, and the values that a new seed starts from. It may pass from thread to thread. */
typedef struct SeedDraft SeedDraft;

/* Starts from the seed with this id, or with 0 from a host's own call. */
SeedDraft *seed_draft_new(const ActionContext *context, Target *target, const char *point,
                          int64_t seed, GError **error);
void seed_draft_free(SeedDraft *draft);

/* Writes a file in .vivo/ for the editor: the bytes themselves where one text is all that is
 * fuzzed, and otherwise a listing (core/args/lang/listing.h). */
bool seed_draft_write(SeedDraft *draft, const Project *project, GError **error);

/* Lets the user edit that file. `changed` tells whether it differs from what was written. If it
 * does not, it is removed. */
bool seed_draft_edit(SeedDraft *draft, const Project *project, bool *changed, GError **error);

/* What became of a new seed. */
typedef struct {
    char *point;
    int64_t seed;       /* 0 if it has failed, and so is a finding's input */
    Finding *finding;   /* or NULL */
    GArray *blocks;     /* its path: sorted uint32_t */
    GArray *new_blocks; /* those that are not among `known` */
    uint32_t landmark;  /* the block where its path leaves what was known, or else its origin's */
    char *warning;      /* how the constraints have changed it, or NULL */
    bool is_repaired;   /* it failed a checksum that is bypassed, and was made to pass */
} SeedRun;

/* Runs the file at `path`, or with NULL the edited one, which is removed unless there is an error.
 * A file is a listing, or else as `vivo seeds --out` writes it. `known` has the sorted blocks that
 * are covered already. */
SeedRun *seed_draft_run(const ActionContext *context, const SeedDraft *draft, const char *path,
                        const GArray *known, GError **error);
void seed_run_free(SeedRun *run);

/* "seed 12 covers 31 new blocks, from parse.c:40 on", as a new string. */
char *seed_run_describe(const SeedRun *run, const Program *program);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeedDraft, seed_draft_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SeedRun, seed_run_free)
