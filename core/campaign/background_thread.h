/* A campaign's thread for work that can wait. It looks for that in the store, so
 * what one campaign leaves undone the next one takes up.
 *
 * While the campaign fuzzes on every processor, the thread earns a small part of the time that
 * passes, and begins a piece of work only when it has earned what that should take. The lowest
 * priority would not do instead: hosts have limits on the clock, and a starved one seems to hang.
 */
#pragma once

#include "core/host/target.h"
#include "core/store/store.h"

/* They last as long as the thread. The store is its own connection. */
typedef struct {
    Store *store;
    Target *target;
    Config *config;
    Task *task;
} BackgroundContext;

/* The functions run in the thread. */
typedef struct {
    const char *activity; /* "proving findings" */
    void *(*begin)(const BackgroundContext *context);
    /* Does the next piece of work, if there is one and `seconds` should be enough for it. False if
     * it did none. A failure ends the thread, with a warning. */
    bool (*run_next)(const BackgroundContext *context, void *state, double seconds, GError **error);
    void (*end)(void *state);
} BackgroundOps;

typedef struct BackgroundThread BackgroundThread;

/* It keeps references to `target` and `config`, and passes notes and warnings on to `task`. */
BackgroundThread *background_thread_new(const BackgroundOps *ops, Target *target, Config *config,
                                        unsigned n_jobs, Task *task, GError **error);

/* Frees it when no work is left, or after `seconds`, or once the task is cancelled. */
void background_thread_finish(BackgroundThread *thread, double seconds);
