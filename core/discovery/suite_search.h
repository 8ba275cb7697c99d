/* Finds the command that runs the test suite. */
#pragma once

#include "core/project/workspace.h"

typedef struct {
    char *command;        /* NULL if none is of use */
    GHashTable *programs; /* each that the suite ran, relative to the tree, to its SuiteUse */
    GHashTable *strays;   /* programs that only a dropped command built */
    GBytes *log;          /* of its run; NULL unless that reached library code */
    bool is_partial;      /* it was stopped, and may get there yet */
} FoundSuite;

typedef enum {
    SUITE_USE_NONE,
    SUITE_USE_WITH_INPUT, /* it always got arguments or standard input */
    SUITE_USE_BARE,
} SuiteUse;

/* How long a command is given to reach library code. */
typedef enum {
    SUITE_PATIENCE_BRIEF,
    SUITE_PATIENCE_FIRST_TESTS, /* however long it takes to compile them */
    SUITE_PATIENCE_ALL,
} SuitePatience;

/* Tries the NULL-terminated commands in turn, and takes the first that reaches library code or has
 * not ended. If none does, it takes one that at least builds programs. Each that is dropped gets a
 * remark. */
FoundSuite *suite_search(const Workspace *workspace, const char *const *commands, bool guessed,
                         SuitePatience patience, int64_t limit_us, Task *task, GError **error);
void found_suite_free(FoundSuite *suite);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FoundSuite, found_suite_free)
