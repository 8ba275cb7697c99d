/* Running shadow executions.
 *
 * Every shadow execution must start from the state in which the host made its call. An engine is
 * one way of getting back there:
 *
 *   rewind  freezes the host at the call, and undoes each execution in place     engine_frozen.c
 *   fork    freezes it too, and forks it for each execution                      engine_frozen.c
 *   spawn   starts the host anew each time, as a fork would lose its threads     engine_spawn.c
 *
 * Each is a table of operations (engine_ops.h). There are three ways to use them, and none needs to
 * know which engine it got:
 *
 *   shadow.h  one execution in a fresh host, with a full report: to confirm, replay and debug
 *   runner.h  many executions at one call, without reports: to trace, blame and minimise
 *   worker.h  afl-fuzz at one call, a turn at a time: what a campaign shares out
 *
 * A worker is made of a runner, one afl-fuzz (afl.h) which it feeds with draws (draw_feed.h), and a
 * thread for all that blocks (worker_thread.h). The runtime in the host is the other half of each
 * engine, and plugins/wire/channel.h is what the two halves share. */
#pragma once

/* What the user may ask for. A host with other threads at the call gets spawn either way. */
typedef enum {
    ENGINE_AUTO,
    ENGINE_FORK
} EngineChoice;

/* Which engine is in use. */
typedef struct {
    const char *name; /* "rewind", "fork" or "spawn" */
    char reason[128]; /* why it is not rewind; or empty */
} EngineStatus;
