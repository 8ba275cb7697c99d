/* vivo-afl.so: a custom mutator for afl-fuzz that mutates nothing. It lets a worker steer stock
 * AFL++ through its documented hooks, by the messages of plugins/wire/fuzzer.h. It runs in
 * afl-fuzz's only thread, and AFL++ calls it in this order for each entry of its queue:
 *
 *   queue_get        offers the entry. All are declined but those that the scheduler has drawn.
 *                    AFL++ then prepares an entry that it has not had before: it trims it and runs
 *                    CmpLog on it. Those executions are left out when there is no credit for them.
 *   fuzz_count, fuzz are the custom stage, in which it gets the seeds that it lacks (imports.h).
 *   havoc_mutation   comes before each of AFL++'s own changes, which is how mutants are known.
 *   post_process     comes before every execution. Here mutants go into batches (mutants.h), and
 *                    here the plugin waits while its worker has no turn.
 *   queue_new_entry  tells of an input that AFL++ keeps, which is passed on to the worker. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "plugins/afl/imports.h"
#include "plugins/afl/log.h"
#include "plugins/afl/mutants.h"
#include "plugins/wire/fuzzer.h"
#include "plugins/wire/message.h"

#define NO_ENTRY (PLUGIN_ANY_ENTRY - 1)
#define ROUNDS_UNSEEN_MAX 3 /* before an entry counts as one that AFL++ has disabled */

/* The credit for preparing counts executions, and those of some entries take a thousand times as
 * long as others'. So it also gets no more than this time at once, and a quarter of all time. */
#define PREPARING_NS_MAX 2000000000
#define PREPARING_PARTS 4

typedef struct {
    uint32_t entry;
    uint32_t rounds_unseen;
    uint64_t slow_us; /* or 0 */
} Draw;

typedef enum {
    STAGE_MUTATING,
    STAGE_PREPARING, /* trimming and CmpLog, which AFL++ gives each entry once */
    STAGE_SKIPPING,  /* the same with no credit left, so that nothing is run */
} Stage;

typedef struct {
    Channel *channel;
    cpu_set_t cpus; /* that afl-fuzz may use */
    bool ready;     /* past the calibration of its seeds */
    Draw draws[FUZZER_DRAWS];
    size_t n_draws;
    uint32_t offered;  /* last */
    uint32_t accepted; /* and not yet seen to run, or NO_ENTRY */
    Stage stage;
    Mutants mutants;
    uint64_t choosing_since; /* or 0 */
    uint64_t usual_slow_us;
    uint64_t entry_slow_us;  /* or 0 */
    uint32_t entry_prepared; /* executions */
    uint64_t first_turn_ns;  /* when that began, and later by all the time without a turn */
    uint64_t entry_began_ns; /* in time with a turn, as the next one */
    uint64_t preparing_ns;   /* of all entries before this one */
    Imports imports;
    bool importing; /* the limit in force is that of an import */
} Plugin;

VIVO_EXPORT Plugin *afl_custom_init(void *afl, unsigned seed);
VIVO_EXPORT void afl_custom_deinit(Plugin *plugin);
VIVO_EXPORT uint8_t afl_custom_queue_get(Plugin *plugin, const char *path);
VIVO_EXPORT uint8_t afl_custom_queue_new_entry(Plugin *plugin, const char *path,
                                               const char *parent);
VIVO_EXPORT size_t afl_custom_post_process(Plugin *plugin, uint8_t *input, size_t size,
                                           uint8_t **out);
VIVO_EXPORT uint32_t afl_custom_fuzz_count(Plugin *plugin, const uint8_t *input, size_t size);
VIVO_EXPORT size_t afl_custom_fuzz(Plugin *plugin, uint8_t *input, size_t size, uint8_t **out,
                                   uint8_t *other, size_t other_size, size_t capacity);
VIVO_EXPORT uint8_t afl_custom_havoc_mutation_probability(Plugin *plugin);
VIVO_EXPORT size_t afl_custom_havoc_mutation(Plugin *plugin, uint8_t *input, size_t size,
                                             uint8_t **out, size_t capacity);

static void send_message(PluginMessage message, int fd)
{
    while (!message_send(FUZZER_PLUGIN_SOCKET, &message, sizeof message, fd, 0)) {
        if (errno != EINTR)
            _exit(0); /* the campaign is gone */
    }
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void take_cpu(Plugin *plugin, const PluginMessage *go)
{
    cpu_set_t cpus;
    int cpu = go->cpu;
    if (cpu < 0) {
        CPU_AND(&cpus, &plugin->cpus, &go->busy);
        CPU_XOR(&cpus, &plugin->cpus, &cpus);
        sched_setaffinity(0, sizeof cpus, &cpus);
        cpu = sched_getcpu();
    }
    CPU_ZERO(&cpus);
    CPU_SET(cpu, &cpus);
    sched_setaffinity(0, sizeof cpus, &cpus);
    plugin->channel->cpu = cpu;
}

/* Takes in one message. Returns its kind, or -1 if there is none and `flags` say not to wait. */
static int receive_message(Plugin *plugin, int flags)
{
    PluginMessage message;
    int fd;
    ssize_t got = message_receive(FUZZER_PLUGIN_SOCKET, &message, sizeof message, &fd, flags);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return -1;
    if (got != sizeof message)
        _exit(0);
    if (message.kind == PLUGIN_GO)
        take_cpu(plugin, &message);
    else if (message.kind == PLUGIN_DRAW && plugin->n_draws < FUZZER_DRAWS)
        plugin->draws[plugin->n_draws++] = (Draw){message.entry, 0, message.slow_us};
    else if (message.kind == PLUGIN_IMPORT && !imports_load(&plugin->imports, fd))
        send_message((PluginMessage){.kind = PLUGIN_IMPORTED}, -1);
    return (int)message.kind;
}

static uint64_t time_in_turns(const Plugin *plugin)
{
    return now_ns() - plugin->first_turn_ns;
}

static void park(Plugin *plugin)
{
    uint64_t before = plugin->first_turn_ns ? time_in_turns(plugin) : 0;
    /* The kernel then wakes it on a processor that is idle. */
    sched_setaffinity(0, sizeof plugin->cpus, &plugin->cpus);
    send_message((PluginMessage){.kind = PLUGIN_PARKED}, -1);
    while (receive_message(plugin, 0) != PLUGIN_GO)
        ;
    plugin->first_turn_ns = now_ns() - before;
}

Plugin *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    (void)seed;
    Plugin *plugin = calloc(1, sizeof *plugin);
    void *channel =
        mmap(NULL, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, FUZZER_CHANNEL, 0);
    if (!plugin || channel == MAP_FAILED || !log_filter_output()) {
        perror("vivo-afl.so");
        _exit(1);
    }
    plugin->channel = plugin->mutants.channel = channel;
    plugin->usual_slow_us = plugin->channel->slow_us;
    plugin->accepted = NO_ENTRY;
    sched_getaffinity(0, sizeof plugin->cpus, &plugin->cpus);
    take_cpu(plugin, &(PluginMessage){.cpu = -1});
    return plugin;
}

void afl_custom_deinit(Plugin *plugin)
{
    free(plugin);
}

/* Queue files are named "id:NUMBER,...". */
static uint32_t entry_of(const char *path)
{
    uint32_t entry = 0;
    for (const char *digit = strchr(path, ':') + 1; *digit >= '0' && *digit <= '9'; digit++)
        entry = entry * 10 + (uint32_t)(*digit - '0');
    return entry;
}

uint8_t afl_custom_queue_new_entry(Plugin *plugin, const char *path, const char *parent)
{
    (void)plugin;
    const char *seed = parent ? NULL : strstr(path, FUZZER_SEED_PREFIX);
    if (seed) {
        int64_t id = strtoll(seed + strlen(FUZZER_SEED_PREFIX), NULL, 10);
        send_message((PluginMessage){.kind = PLUGIN_SEED, .entry = entry_of(path), .seed = id}, -1);
        return 0;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        send_message((PluginMessage){.kind = PLUGIN_FOUND, .entry = entry_of(path)}, fd);
        close(fd);
    }
    return 0;
}

static void settle_draw(Plugin *plugin, size_t draw, PluginMessageKind how, uint32_t entry)
{
    plugin->n_draws--;
    memmove(&plugin->draws[draw], &plugin->draws[draw + 1],
            (plugin->n_draws - draw) * sizeof *plugin->draws);
    send_message((PluginMessage){.kind = how, .entry = entry}, -1);
}

static size_t find_draw(const Plugin *plugin, uint32_t entry)
{
    size_t i = 0;
    while (i < plugin->n_draws && plugin->draws[i].entry != entry &&
           plugin->draws[i].entry != PLUGIN_ANY_ENTRY)
        i++;
    return i;
}

static void end_round(Plugin *plugin)
{
    for (size_t i = plugin->n_draws; i-- > 0;) {
        Draw *draw = &plugin->draws[i];
        if (draw->entry != PLUGIN_ANY_ENTRY && ++draw->rounds_unseen > ROUNDS_UNSEEN_MAX)
            settle_draw(plugin, i, PLUGIN_UNAVAILABLE, draw->entry);
    }
}

static void gather_draws(Plugin *plugin)
{
    while (receive_message(plugin, plugin->n_draws ? MSG_DONTWAIT : 0) >= 0 || !plugin->n_draws)
        ;
}

uint8_t afl_custom_queue_get(Plugin *plugin, const char *path)
{
    if (!plugin->ready) {
        plugin->ready = true;
        park(plugin);
    }
    if (!plugin->choosing_since)
        plugin->choosing_since = now_ns();
    uint32_t entry = entry_of(path);
    if (entry <= plugin->offered)
        end_round(plugin);
    if (!plugin->n_draws || (entry <= plugin->offered && plugin->n_draws < FUZZER_DRAWS))
        gather_draws(plugin);
    plugin->offered = entry;
    for (size_t i = 0; i < plugin->n_draws; i++) {
        if (plugin->draws[i].entry == entry)
            plugin->draws[i].rounds_unseen = 0;
    }
    /* AFL++ may yet pass over it by its own dice: only an execution shows that it has not. */
    plugin->accepted = find_draw(plugin, entry) < plugin->n_draws ? entry : NO_ENTRY;
    plugin->stage = STAGE_PREPARING;
    plugin->importing = false;
    return plugin->accepted != NO_ENTRY;
}

/* 0 stands for the usual one. */
static void set_slow_limit(const Plugin *plugin, uint64_t slow_us)
{
    plugin->channel->slow_us = slow_us ? slow_us : plugin->usual_slow_us;
}

static bool may_prepare(const Plugin *plugin)
{
    if (channel_credit(plugin->channel) < 0)
        return false;
    return !plugin->channel->bounds_preparing_time ||
           plugin->preparing_ns <= PREPARING_NS_MAX + time_in_turns(plugin) / PREPARING_PARTS;
}

static bool has_prepared_enough(Plugin *plugin)
{
    if (plugin->entry_slow_us && plugin->entry_prepared++ >= FUZZER_SLOW_EXECS)
        return true;
    return plugin->channel->takes_batches && plugin->channel->bounds_preparing_time &&
           time_in_turns(plugin) - plugin->entry_began_ns > PREPARING_NS_MAX;
}

static void begin_entry(Plugin *plugin)
{
    size_t draw = find_draw(plugin, plugin->accepted);
    bool drawn = plugin->draws[draw].entry != PLUGIN_ANY_ENTRY;
    plugin->entry_slow_us = plugin->draws[draw].slow_us;
    plugin->entry_prepared = 0;
    plugin->entry_began_ns = time_in_turns(plugin);
    if (!plugin->importing)
        set_slow_limit(plugin, plugin->entry_slow_us);
    mutants_begin_entry(&plugin->mutants, drawn, plugin->entry_slow_us != 0);
    Channel *channel = plugin->channel;
    if (plugin->stage == STAGE_PREPARING && drawn && channel->takes_batches && !may_prepare(plugin))
        plugin->stage = STAGE_SKIPPING;
    settle_draw(plugin, draw, PLUGIN_MUTATING, plugin->accepted);
    plugin->accepted = NO_ENTRY;
    channel->choosing_ns += now_ns() - plugin->choosing_since;
    plugin->choosing_since = 0;
}

/* It is called before every execution. No timer runs then, so waiting here is no hang. */
size_t afl_custom_post_process(Plugin *plugin, uint8_t *input, size_t size, uint8_t **out)
{
    *out = input;
    if (!plugin->ready)
        return size;
    if (plugin->accepted != NO_ENTRY)
        begin_entry(plugin);
    Channel *channel = plugin->channel;
    if (plugin->stage == STAGE_PREPARING && has_prepared_enough(plugin))
        plugin->stage = STAGE_SKIPPING;
    /* AFL++ makes some of these requests although it is told not to. */
    channel->command = plugin->stage == STAGE_SKIPPING ? CHANNEL_RUN_NOTHING : CHANNEL_RUN_INPUT;
    if (plugin->stage == STAGE_SKIPPING) {
        channel->left_unprepared = true;
        return 0;
    }
    InputAction action = mutants_decide(&plugin->mutants, out, &size);
    if (action == INPUT_HOLD)
        return 0;
    if (action == INPUT_RUN_NOVEL)
        return size; /* it has been counted, and must not be lost if no other turn comes */
    while (!channel_has_turn(channel))
        park(plugin);
    if (action == INPUT_RUN_BATCH)
        channel->command = CHANNEL_RUN_BATCH;
    else
        channel_count(&channel->fuzzed);
    if (plugin->stage == STAGE_PREPARING)
        channel_count(&channel->prepared);
    return size;
}

/* It is called when an entry has been prepared. */
uint32_t afl_custom_fuzz_count(Plugin *plugin, const uint8_t *input, size_t size)
{
    (void)input;
    (void)size;
    if (plugin->accepted == NO_ENTRY)
        plugin->preparing_ns += time_in_turns(plugin) - plugin->entry_began_ns;
    plugin->stage = STAGE_MUTATING;
    return plugin->imports.left;
}

size_t afl_custom_fuzz(Plugin *plugin, uint8_t *input, size_t size, uint8_t **out, uint8_t *other,
                       size_t other_size, size_t capacity)
{
    (void)input;
    (void)size;
    (void)other;
    (void)other_size;
    *out = plugin->imports.input;
    ImportHeader header;
    if (!imports_next(&plugin->imports, &header))
        return 0;
    if (!plugin->imports.left)
        send_message((PluginMessage){.kind = PLUGIN_IMPORTED}, -1);
    plugin->importing = true;
    set_slow_limit(plugin, header.slow_us);
    return header.size < capacity ? header.size : capacity;
}

uint8_t afl_custom_havoc_mutation_probability(Plugin *plugin)
{
    (void)plugin;
    return 100;
}

/* It is called before each of AFL++'s own changes, and makes none. */
size_t afl_custom_havoc_mutation(Plugin *plugin, uint8_t *input, size_t size, uint8_t **out,
                                 size_t capacity)
{
    (void)capacity;
    if (plugin->importing) {
        plugin->importing = false;
        set_slow_limit(plugin, plugin->entry_slow_us);
    }
    mutants_note_change(&plugin->mutants, input, size);
    *out = input;
    return size;
}
