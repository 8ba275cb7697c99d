/* The contexts of one point, and which of them gets its next turn.
 *
 * The first context, and those in which some seed runs differently, share the point's time. Each
 * gets less of it the longer it has found no new block. If workers are slow to start, these
 * contexts join one by one, so that most of the time still goes into fuzzing.
 * The others share a tenth as much. They are not left out, since a bug may need their state
 * although no seed shows a difference. */
#pragma once

#include "core/host/recording.h"

typedef struct Assignment Assignment;

typedef struct {
    const HostCall *call;
    Assignment *assignment; /* of its worker, or NULL */
    bool busy;              /* that worker has a job, or has given it up while it starts */
    bool distinct;          /* a seed runs differently here than in another context */
    bool failed;
    unsigned turns;
    double seconds; /* in jobs, its workers' starts included */
    double seconds_without_gain;
    double idle_seconds; /* count against it on top of `seconds`, for having gained nothing */
    unsigned starts;
    unsigned deaths; /* in a row */
} Context;

typedef struct {
    Context *items;
    unsigned count;
    unsigned n_calls;     /* the contexts from this index on repeat earlier calls */
    bool counts_turns;    /* rather than seconds, as under a limit on executions */
    double start_seconds; /* that the last worker took to start */
} Contexts;

/* `calls` is of HostCall, and must outlive it. With fewer calls than jobs, several contexts have
 * the same call. */
Contexts contexts_make(const GPtrArray *calls, unsigned n_jobs, bool counts_turns);
void contexts_clear(Contexts *contexts);

/* NULL if all are busy or have failed. */
Context *contexts_choose(const Contexts *contexts);

/* The context has had a job for this long. */
void context_charge(Context *context, double seconds);

/* The context's worker has died after this many executions. True if its call is now given up,
 * which happens at once if the cause is `permanent`. */
bool contexts_note_death(Contexts *contexts, Context *context, uint64_t execs, bool permanent);

bool contexts_all_failed(const Contexts *contexts);

/* How many different calls have had a turn. */
unsigned contexts_count_fuzzed(const Contexts *contexts);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contexts, contexts_clear)
