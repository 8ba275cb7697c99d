/* A rig is the machinery for one context: the frozen host, afl-fuzz, and a thread that does all
 * that blocks. It starts them, traces each seed and each input that afl-fuzz finds, and ends them.
 * Its news reaches the main thread through the mailbox, in order. */
#pragma once

#include "core/campaign/afl.h"
#include "core/campaign/inspector.h"
#include "core/campaign/mailbox.h"

typedef struct Rig Rig;

/* What some values covered in the rig's context. */
typedef struct {
    int64_t seed;   /* or 0 for what afl-fuzz has found, */
    uint32_t entry; /* which is this entry of its queue */
    GBytes *values;
    ExecResult *shadow; /* NULL if it could not be run any more */
} Trace;

typedef struct {
    void (*traced)(void *owner, const Trace *trace);
    void (*started)(void *owner, const GError *failure); /* `failure` is NULL if all went well */
    void (*gone)(void *owner);                           /* last; call rig_free now */
} RigListener;

typedef struct {
    const Project *project;
    const CampaignOptions *options;
    Mailbox *mailbox;
    Inspector *inspector;
    const RigListener *listener;
    void *owner;
    Supplies *supplies;
    const HostCall *call;
    unsigned context;
    uint32_t random;
    bool first; /* for this context, whose seeds have not been checked for leaks yet */
} RigPlan;

/* `seeds` is of Seed, and is copied. */
Rig *rig_start(const RigPlan *plan, const GPtrArray *seeds);

/* Ends it once it has started and has traced what was found. Call it once. */
void rig_stop(Rig *rig);

/* Gives up starting and tracing. */
void rig_hurry(Rig *rig);
void rig_free(Rig *rig);

/* The rest is for the time from `started` without a failure until rig_stop. */
Afl *rig_afl(const Rig *rig);
bool rig_spawns(const Rig *rig);

/* Has the host serve the fork server that afl-fuzz has just started. */
bool rig_accept_target(Rig *rig, GError **error);

/* Takes the descriptor of a new entry's file. */
void rig_trace_entry(Rig *rig, uint32_t entry, int fd);

/* Passes the failures that the runtime has handed over on to the inspector. */
void rig_collect_failures(Rig *rig);
