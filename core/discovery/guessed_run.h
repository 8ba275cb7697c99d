/* One run of a command that vivo has guessed: confined, brief, and in a private tree. */
#pragma once

#include "core/program/program.h"
#include "core/project/workspace.h"

/* What all the runs of one search share. Any thread may use it. */
typedef struct {
    const Workspace *workspace;
    const Program *program;
    Task *task;
} RunSetting;

typedef struct {
    char *command;
    GArray *blocks;         /* all that it covered: sorted uint32_t */
    GArray *library_blocks; /* those of them that are library code */
    char *output;
    bool opened_argument; /* it opened a file on its command line for reading */
    bool succeeded;       /* it exited with status 0 */
    bool crashed;         /* a signal or a sanitizer ended it */
    bool overdue;
} GuessedRun;

/* A command that could not be started, or was cancelled, counts as overdue. */
GuessedRun *guessed_run_new(const RunSetting *setting, const char *command);
void guessed_run_free(GuessedRun *run);

/* How many of `blocks` are not in `known`. Both are sorted. */
unsigned blocks_count_new(const GArray *blocks, const GArray *known);

/* Replaces `*known` by its union with `blocks`. */
void blocks_add(GArray **known, const GArray *blocks);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GuessedRun, guessed_run_free)
