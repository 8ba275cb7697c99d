/* vivo-afl.so: a custom mutator for afl-fuzz that mutates nothing. Through AFL++'s documented
 * hooks it waits for turns, declines queue entries until a drawn one comes up, reports new
 * entries, and offers those that other workers have found. See plugins/wire/fuzzer.h. */

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "plugins/wire/channel.h"
#include "plugins/wire/fuzzer.h"
#include "plugins/wire/message.h"

#define NO_ENTRY (NOTE_ANY_ENTRY - 1)
#define ROUNDS_UNSEEN_MAX 3 /* before an entry counts as one that AFL++ has disabled */

/* AFL++ would mutate one entry 600 times as often as another, which would undo the weights. */
#define MUTANTS_A_DRAW 1024

/* AFL++ stacks up to this many changes, and more after rounds that found nothing. Rounds that race
 * by make it do so at once, so larger stacks are dropped until finds have really dried up. */
#define STACK_MAX 16
#define DRY_MUTANTS 1000000

typedef struct {
    uint32_t entry;
    uint32_t rounds_unseen;
} Draw;

typedef struct {
    Channel *channel;
    cpu_set_t cpus; /* that afl-fuzz may use */
    bool ready;     /* past the calibration of its seeds */
    Draw draws[FUZZER_DRAWS];
    size_t n_draws;
    uint32_t offered;        /* last */
    uint32_t accepted;       /* and not yet seen to run, or NO_ENTRY */
    bool drawn;              /* the entry at hand was the scheduler's choice, not AFL++'s */
    uint32_t mutants;        /* of it, since the last find */
    uint32_t stacked;        /* changes in the next one */
    uint64_t dry;            /* mutants of any entry since the last find */
    uint64_t choosing_since; /* or 0 */
    int imports[FUZZER_IMPORTS];
    size_t n_imports;
    uint8_t import[CHANNEL_INPUT_MAX];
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

static void tell(Note note, int fd)
{
    while (!message_send(FUZZER_PLUGIN_SOCKET, &note, sizeof note, fd, 0)) {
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

static void take_cpu(Plugin *plugin, const Note *go)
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

/* Takes in one note. Returns its kind, or -1 if there is none and `flags` say not to wait. */
static int listen_once(Plugin *plugin, int flags)
{
    Note note;
    int fd;
    ssize_t got = message_receive(FUZZER_PLUGIN_SOCKET, &note, sizeof note, &fd, flags);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return -1;
    if (got != sizeof note)
        _exit(0);
    if (note.kind == NOTE_GO)
        take_cpu(plugin, &note);
    else if (note.kind == NOTE_DRAW && plugin->n_draws < FUZZER_DRAWS)
        plugin->draws[plugin->n_draws++] = (Draw){note.entry, 0};
    else if (note.kind == NOTE_IMPORT && plugin->n_imports < FUZZER_IMPORTS)
        plugin->imports[plugin->n_imports++] = fd;
    return (int)note.kind;
}

static void park(Plugin *plugin)
{
    /* The kernel then wakes it on a processor that is idle. */
    sched_setaffinity(0, sizeof plugin->cpus, &plugin->cpus);
    tell((Note){.kind = NOTE_PARKED}, -1);
    while (listen_once(plugin, 0) != NOTE_GO)
        ;
}

/* afl-fuzz prints lines for every seed and every round through its queue, and rounds race by. */
static ssize_t write_log(void *unused, const char *text, size_t size)
{
    static const char *const chatter[] = {"Entering queue cycle", "Fuzzing test case",
                                          "Attempting dry run", "    len = ", "may be useless"};
    (void)unused;
    for (size_t i = 0; i < sizeof chatter / sizeof *chatter; i++) {
        if (memmem(text, size, chatter[i], strlen(chatter[i])))
            return (ssize_t)size;
    }
    char plain[BUFSIZ];
    size_t length = 0;
    bool in_colour = false;
    for (size_t i = 0; i < size && length < sizeof plain; i++) {
        if (!in_colour && text[i] != '\033')
            plain[length++] = text[i];
        in_colour = text[i] == '\033' || (in_colour && !isalpha((unsigned char)text[i]));
    }
    return write(STDOUT_FILENO, plain, length) < 0 ? -1 : (ssize_t)size;
}

Plugin *afl_custom_init(void *afl, unsigned seed)
{
    (void)afl;
    (void)seed;
    Plugin *plugin = calloc(1, sizeof *plugin);
    void *channel =
        mmap(NULL, sizeof(Channel), PROT_READ | PROT_WRITE, MAP_SHARED, FUZZER_CHANNEL, 0);
    FILE *log = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_log});
    if (!plugin || channel == MAP_FAILED || !log) {
        perror("vivo-afl.so");
        _exit(1);
    }
    fflush(stdout);
    stdout = log;
    setvbuf(stdout, NULL, _IOLBF, 0);
    plugin->channel = channel;
    plugin->accepted = NO_ENTRY;
    sched_getaffinity(0, sizeof plugin->cpus, &plugin->cpus);
    take_cpu(plugin, &(Note){.cpu = -1});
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
    plugin->mutants = 0;
    plugin->dry = 0;
    const char *seed = parent ? NULL : strstr(path, FUZZER_SEED_PREFIX);
    if (seed) {
        int64_t id = strtoll(seed + strlen(FUZZER_SEED_PREFIX), NULL, 10);
        tell((Note){.kind = NOTE_SEED, .entry = entry_of(path), .seed = id}, -1);
        return 0;
    }
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        tell((Note){.kind = NOTE_FOUND, .entry = entry_of(path)}, fd);
        close(fd);
    }
    return 0;
}

static void settle_draw(Plugin *plugin, size_t draw, NoteKind how, uint32_t entry)
{
    plugin->n_draws--;
    memmove(&plugin->draws[draw], &plugin->draws[draw + 1],
            (plugin->n_draws - draw) * sizeof *plugin->draws);
    tell((Note){.kind = how, .entry = entry}, -1);
}

static size_t find_draw(const Plugin *plugin, uint32_t entry)
{
    size_t i = 0;
    while (i < plugin->n_draws && plugin->draws[i].entry != entry &&
           plugin->draws[i].entry != NOTE_ANY_ENTRY)
        i++;
    return i;
}

static void end_round(Plugin *plugin)
{
    for (size_t i = plugin->n_draws; i-- > 0;) {
        Draw *draw = &plugin->draws[i];
        if (draw->entry != NOTE_ANY_ENTRY && ++draw->rounds_unseen > ROUNDS_UNSEEN_MAX)
            settle_draw(plugin, i, NOTE_UNAVAILABLE, draw->entry);
    }
}

static void gather_draws(Plugin *plugin)
{
    while (listen_once(plugin, plugin->n_draws ? MSG_DONTWAIT : 0) >= 0 || !plugin->n_draws)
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
    return plugin->accepted != NO_ENTRY;
}

/* False if the input is not to be run. */
static bool ration_mutant(Plugin *plugin)
{
    uint32_t stacked = plugin->stacked;
    plugin->stacked = 0;
    if (!plugin->drawn || !stacked)
        return true;
    if (stacked > STACK_MAX && plugin->dry < DRY_MUTANTS)
        return false;
    plugin->dry++;
    if (++plugin->mutants == MUTANTS_A_DRAW)
        raise(SIGUSR1); /* asks afl-fuzz to go on to the next entry */
    return true;
}

/* It is called before every execution. No timer runs then, so waiting here is no hang. */
size_t afl_custom_post_process(Plugin *plugin, uint8_t *input, size_t size, uint8_t **out)
{
    *out = input;
    if (!plugin->ready)
        return size;
    if (plugin->accepted != NO_ENTRY) {
        size_t draw = find_draw(plugin, plugin->accepted);
        plugin->drawn = plugin->draws[draw].entry != NOTE_ANY_ENTRY;
        plugin->mutants = 0;
        settle_draw(plugin, draw, NOTE_MUTATING, plugin->accepted);
        plugin->accepted = NO_ENTRY;
        plugin->channel->choosing_ns += now_ns() - plugin->choosing_since;
        plugin->choosing_since = 0;
    }
    if (!ration_mutant(plugin))
        return 0;
    Channel *channel = plugin->channel;
    while (!channel->may_run || channel->fuzzed >= channel->quota)
        park(plugin);
    atomic_store_explicit(&channel->fuzzed, channel->fuzzed + 1, memory_order_relaxed);
    return size;
}

uint32_t afl_custom_fuzz_count(Plugin *plugin, const uint8_t *input, size_t size)
{
    (void)input;
    (void)size;
    return (uint32_t)plugin->n_imports;
}

size_t afl_custom_fuzz(Plugin *plugin, uint8_t *input, size_t size, uint8_t **out, uint8_t *other,
                       size_t other_size, size_t capacity)
{
    (void)input;
    (void)size;
    (void)other;
    (void)other_size;
    *out = plugin->import;
    if (!plugin->n_imports)
        return 0;
    int fd = plugin->imports[--plugin->n_imports];
    ssize_t got =
        pread(fd, plugin->import, capacity < CHANNEL_INPUT_MAX ? capacity : CHANNEL_INPUT_MAX, 0);
    close(fd);
    tell((Note){.kind = NOTE_IMPORTED}, -1);
    return got > 0 ? (size_t)got : 0;
}

uint8_t afl_custom_havoc_mutation_probability(Plugin *plugin)
{
    (void)plugin;
    return 100;
}

/* It is called before each of AFL++'s own changes, and only counts them. */
size_t afl_custom_havoc_mutation(Plugin *plugin, uint8_t *input, size_t size, uint8_t **out,
                                 size_t capacity)
{
    (void)capacity;
    plugin->stacked++;
    *out = input;
    return size;
}
