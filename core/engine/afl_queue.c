#include "core/engine/afl_queue.h"

#include <sys/mman.h>

#include "core/args/lang/values.h"
#include "core/base/files.h"
#include "plugins/wire/message.h"

#define DRAW_TRIES 16
#define IMPORT_BYTES ((size_t)8 << 20) /* in one file, give or take the last input */

/* A slow seed is one that comes near the limit at which executions are cut short. It and its
 * mutants may take SLOW_HEADROOM times as long as it does. The scheduler would hardly ever draw it,
 * so such seeds take turns in SLOW_SHARE of the worker's time, while the others find nothing. */
#define SLOW_HEADROOM 4
#define SLOW_SHARE 0.1
#define SLOW_LOOK_SECONDS 0.5

struct AflQueue {
    const WorkerPlan *plan;
    uint64_t slow_us;
    unsigned seeds_at_once;
    GArray *seed_ids;    /* int64_t for each entry; 0 for one that is not to be drawn */
    GHashTable *entries; /* by seed id: the entry plus 1, or 0 for a seed that AFL++ cannot use */
    unsigned draws_out;
    unsigned next_spare; /* among the entries */
    bool importing;
    unsigned next_import; /* among the plan's seeds, as is `next_slow` */

    double found_at;
    double slow_due;
    unsigned next_slow;
    const Seed *slow_chosen; /* to be drawn as soon as it is an entry */
};

AflQueue *afl_queue_new(const WorkerPlan *plan)
{
    AflQueue *queue = g_new0(AflQueue, 1);
    queue->plan = plan;
    queue->seed_ids = g_array_new(false, true, sizeof(int64_t));
    queue->entries = g_hash_table_new(NULL, NULL);
    return queue;
}

void afl_queue_free(AflQueue *queue)
{
    g_array_unref(queue->seed_ids);
    g_hash_table_unref(queue->entries);
    g_free(queue);
}

static void set_unusable(AflQueue *queue, int64_t seed)
{
    g_hash_table_insert(queue->entries, GSIZE_TO_POINTER(seed), NULL);
}

static bool was_offered(const AflQueue *queue, const Seed *seed)
{
    return g_hash_table_contains(queue->entries, GSIZE_TO_POINTER(seed->id));
}

static bool find_entry(const AflQueue *queue, const Seed *seed, uint32_t *entry)
{
    void *value = g_hash_table_lookup(queue->entries, GSIZE_TO_POINTER(seed->id));
    *entry = GPOINTER_TO_UINT(value) - 1;
    return value != NULL;
}

void afl_queue_open(AflQueue *queue, const GArray *tried, uint64_t slow_us, unsigned seeds_at_once)
{
    queue->slow_us = slow_us;
    queue->seeds_at_once = seeds_at_once;
    for (unsigned i = 0; i < tried->len; i++)
        set_unusable(queue, g_array_index(tried, int64_t, i));
}

void afl_queue_name_entry(AflQueue *queue, uint32_t entry, int64_t seed)
{
    if (entry >= queue->seed_ids->len)
        g_array_set_size(queue->seed_ids, entry + 1);
    g_array_index(queue->seed_ids, int64_t, entry) = seed;
    g_hash_table_insert(queue->entries, GSIZE_TO_POINTER(seed), GUINT_TO_POINTER(entry + 1));
}

static void settle_draw(AflQueue *queue, const PluginMessage *message)
{
    queue->draws_out--;
    if (message->entry >= queue->seed_ids->len)
        return;
    int64_t *seed = &g_array_index(queue->seed_ids, int64_t, message->entry);
    if (message->kind == PLUGIN_UNAVAILABLE) {
        set_unusable(queue, *seed);
        *seed = 0;
    } else if (*seed) {
        queue->plan->listener->mutating(queue->plan->data, *seed);
    }
}

void afl_queue_hear(AflQueue *queue, const PluginMessage *message, double seconds)
{
    if (message->kind == PLUGIN_SEED)
        afl_queue_name_entry(queue, message->entry, message->seed);
    else if (message->kind == PLUGIN_FOUND)
        queue->found_at = seconds;
    else if (message->kind == PLUGIN_MUTATING || message->kind == PLUGIN_UNAVAILABLE)
        settle_draw(queue, message);
    else if (message->kind == PLUGIN_IMPORTED)
        queue->importing = false;
}

/* The limit for a slow seed, and 0 for any other. */
static uint64_t raised_limit(const AflQueue *queue, const Seed *seed)
{
    uint64_t microseconds = seed->nanoseconds / 1000;
    if (!queue->slow_us || microseconds < queue->slow_us / 2)
        return 0;
    return microseconds * SLOW_HEADROOM;
}

/* Any entry of a known seed. One that AFL++ chose itself would run without batches. */
static uint32_t spare_entry(AflQueue *queue)
{
    for (unsigned tries = 0; tries < queue->seed_ids->len; tries++) {
        uint32_t entry = queue->next_spare++ % queue->seed_ids->len;
        if (g_array_index(queue->seed_ids, int64_t, entry))
            return entry;
    }
    return PLUGIN_ANY_ENTRY;
}

static PluginMessage next_draw(AflQueue *queue)
{
    PluginMessage draw = {.kind = PLUGIN_DRAW};
    if (queue->slow_chosen && find_entry(queue, queue->slow_chosen, &draw.entry)) {
        draw.slow_us = raised_limit(queue, g_steal_pointer(&queue->slow_chosen));
        return draw;
    }
    for (int tries = 0; tries < DRAW_TRIES; tries++) {
        const Seed *seed = queue->plan->listener->draw(queue->plan->data);
        if (!seed) {
            draw.entry = PLUGIN_ANY_ENTRY;
            return draw;
        }
        if (find_entry(queue, seed, &draw.entry)) {
            draw.slow_us = raised_limit(queue, seed);
            return draw;
        }
    }
    draw.entry = spare_entry(queue);
    return draw;
}

static void append_import(const AflQueue *queue, GByteArray *file, const Seed *seed)
{
    g_autoptr(GBytes) input =
        arg_values_encode(queue->plan->point->spec, host_call_values(queue->plan->call),
                          g_bytes_get_data(seed->values, NULL));
    size_t size = input ? MIN(g_bytes_get_size(input), CHANNEL_INPUT_MAX) : 0;
    if (size == 0)
        return;
    ImportHeader header = {.size = size, .slow_us = raised_limit(queue, seed)};
    g_byte_array_append(file, (const uint8_t *)&header, sizeof header);
    g_byte_array_append(file, g_bytes_get_data(input, NULL), size);
}

static bool send_import(AflQueue *queue, int socket, const GByteArray *file)
{
    if (file->len == 0)
        return true;
    g_auto(AutoFd) fd = memfd_create("import", MFD_CLOEXEC);
    PluginMessage message = {.kind = PLUGIN_IMPORT};
    queue->importing = fd >= 0 && files_write_all(fd, file->data, file->len) &&
                       message_send(socket, &message, sizeof message, fd, MSG_DONTWAIT);
    return queue->importing;
}

/* Slow seeds are left for choose_slow_seed, as AFL++ runs each that it keeps several times. */
static void import_seeds(AflQueue *queue, int socket)
{
    const GPtrArray *seeds = queue->plan->seeds;
    g_autoptr(GByteArray) file = g_byte_array_new();
    unsigned next = queue->next_import;
    unsigned count = 0;
    while (next < seeds->len && count < queue->seeds_at_once && file->len < IMPORT_BYTES) {
        const Seed *seed = seeds->pdata[next++];
        if (!was_offered(queue, seed) && !raised_limit(queue, seed)) {
            append_import(queue, file, seed);
            count++;
        }
    }
    if (send_import(queue, socket, file))
        queue->next_import = next;
}

static const Seed *next_slow_seed(AflQueue *queue)
{
    const GPtrArray *seeds = queue->plan->seeds;
    for (unsigned tries = 0; tries < seeds->len; tries++, queue->next_slow++) {
        const Seed *seed = seeds->pdata[queue->next_slow % seeds->len];
        uint32_t entry;
        if (raised_limit(queue, seed) &&
            (!was_offered(queue, seed) || find_entry(queue, seed, &entry)))
            return seed;
    }
    return NULL;
}

static void choose_slow_seed(AflQueue *queue, int socket, double seconds)
{
    queue->slow_due = seconds + SLOW_LOOK_SECONDS;
    const Seed *seed = next_slow_seed(queue);
    if (!seed)
        return;
    double cost = (double)seed->nanoseconds / 1e9 * FUZZER_SLOW_EXECS * 2;
    if (seconds - queue->found_at < cost * SLOW_SHARE)
        return;
    if (!was_offered(queue, seed)) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        append_import(queue, file, seed);
        if (!send_import(queue, socket, file))
            return;
        set_unusable(queue, seed->id); /* unless it turns up as an entry */
    }
    queue->slow_chosen = seed;
    queue->next_slow++;
    queue->slow_due = seconds + cost / SLOW_SHARE;
}

void afl_queue_feed(AflQueue *queue, int socket, double seconds)
{
    if (!queue->importing && queue->next_import < queue->plan->seeds->len)
        import_seeds(queue, socket);
    if (!queue->importing && seconds >= queue->slow_due)
        choose_slow_seed(queue, socket, seconds);
    while (queue->draws_out < FUZZER_DRAWS) {
        PluginMessage draw = next_draw(queue);
        if (!message_send(socket, &draw, sizeof draw, -1, MSG_DONTWAIT))
            return;
        queue->draws_out++;
    }
}
