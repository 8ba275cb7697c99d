/* Which of the lines that have changed since a revision are covered. */
#pragma once

#include "core/host/target.h"
#include "core/store/store.h"

typedef enum {
    CHANGE_FUZZED,    /* a seed runs the line, or a finding does */
    CHANGE_HOST_ONLY, /* only a host's own run does */
    CHANGE_UNCOVERED,
    CHANGE_STATE_COUNT,
} ChangeState;

typedef struct {
    char *name;
    GArray *lines[CHANGE_STATE_COUNT]; /* of uint32_t, ascending */
} ChangedFile;

/* Of ChangedFile: those with a line of changed_lines_find(). `target` is a build of the working
 * tree. */
GPtrArray *changed_coverage_measure(Target *target, const Config *config, Store *store,
                                    const char *revision, Task *task, GError **error);

/* How many lines of all those files are in a state. */
unsigned changed_coverage_count(const GPtrArray *files, ChangeState state);
