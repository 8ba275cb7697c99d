/* The queue of one afl-fuzz, as a worker steers it through the plugin: which entry is which seed,
 * which entries to mutate next, and which of the point's seeds it has yet to be offered.
 *
 * Private to core/engine. */
#pragma once

#include "core/engine/worker.h"
#include "plugins/wire/fuzzer.h"

typedef struct AflQueue AflQueue;

/* `plan` must outlive it. */
AflQueue *afl_queue_new(const WorkerPlan *plan);
void afl_queue_free(AflQueue *queue);

/* Once afl-fuzz has started. `tried` has the ids (int64_t) of seeds that need not be offered. */
void afl_queue_open(AflQueue *queue, const GArray *tried, uint64_t slow_us, unsigned seeds_at_once);

void afl_queue_name_entry(AflQueue *queue, uint32_t entry, int64_t seed);

/* Takes note of any message from the plugin. `seconds` is how long the worker has fuzzed. */
void afl_queue_hear(AflQueue *queue, const PluginMessage *message, double seconds);

/* Sends the plugin as many draws and seeds as it has room for. */
void afl_queue_feed(AflQueue *queue, int socket, double seconds);
