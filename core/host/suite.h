/* Turning the processes of a test suite into hosts: how each was started, and the files as they
 * were at that moment. */
#pragma once

#include "core/host/host.h"

typedef struct Suite Suite;

/* Before the suite runs in `tree`, which was copied from `source`. Contents are kept in `folder`.
 */
Suite *suite_new(const char *tree, const char *source, const char *folder, GError **error);
void suite_free(Suite *suite);

/* A process that has just started, and waits. */
bool suite_add_process(Suite *suite, pid_t pid, GError **error);

/* While the suite goes on: makes the hosts so far fit to run in the tree as it is now. */
bool suite_complete_hosts(Suite *suite, GError **error);

/* After the suite: puts back the source files that it changed, and completes the hosts. */
bool suite_finish(Suite *suite, GError **error);

/* The host that a process became, or NULL. */
const Host *suite_host(const Suite *suite, pid_t pid);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suite, suite_free)
