/* Finds the command that runs the test suite. */
#pragma once

#include "core/project/workspace.h"

typedef struct {
    char *command;        /* NULL if none is of use */
    GHashTable *programs; /* each that the suite ran, relative to the tree, to its SuiteUse */
    GHashTable *strays;   /* programs that only a dropped command built */
    GBytes *log;          /* of its run; NULL unless that reached library code */
    bool ran_out_of_time; /* a command did, before its first test */
} FoundSuite;

typedef enum {
    SUITE_USE_NONE,
    SUITE_USE_WITH_INPUT, /* it always got arguments or standard input */
    SUITE_USE_BARE,
} SuiteUse;

/* Tries the NULL-terminated commands in turn, and takes the first that reaches library code. If
 * none does, it takes one that at least builds programs. Each that is dropped gets a remark. */
FoundSuite *suite_search(const Workspace *workspace, const char *const *commands, bool guessed,
                         int64_t limit_us, Task *task, GError **error);
void found_suite_free(FoundSuite *suite);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FoundSuite, found_suite_free)
