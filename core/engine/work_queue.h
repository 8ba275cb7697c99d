/* What a worker's thread has yet to do, and when. Work that competes with the fuzzing is followed
 * by a rest, so that it gets only a part of the time. Private to core/engine. */
#pragma once

#include "core/engine/worker.h"

typedef struct WorkQueue WorkQueue;

/* In order of urgency. */
typedef enum {
    WORK_ENTRY,  /* trace what afl-fuzz has found */
    WORK_REPAIR, /* make a seed pass the checksums that it fails */
    WORK_SLOW,   /* run an input that was cut short to its end */
    WORK_CHECK,  /* put values that have been traced through runner_check */
    WORK_SEED,   /* trace a seed, and check it */
    WORK_FAULT,  /* run values with each of some allocations failing in turn */
    WORK_KIND_COUNT
} WorkKind;

typedef struct {
    WorkKind kind;
    TracedKind traced; /* with WORK_ENTRY */
    int64_t seed;
    GBytes *bytes;       /* the fuzzer's input for an entry or a slow one; else ArgValues */
    GArray *allocations; /* of unsigned: the numbers that are yet to fail */
} Work;

void work_free(void *data);

WorkQueue *work_queue_new(void);
void work_queue_free(WorkQueue *queue);

/* These two are for any thread. The first takes the work's bytes. After the second there are no
 * more rests, and work that is optional is left undone. */
void work_queue_add(WorkQueue *queue, Work work, bool first);
void work_queue_stop(WorkQueue *queue);

/* The most urgent work that is due. NULL once the queue is stopped and has none. */
Work *work_queue_await(WorkQueue *queue);

/* Work of this kind has just been done, from the monotonic time `began` on. */
void work_queue_rest(WorkQueue *queue, WorkKind kind, int64_t began);
