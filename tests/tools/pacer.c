/* Plays afl-fuzz's part of the fork server protocol with a fixed corpus, so that vivo's engines and
 * a hand-written driver are timed on the same inputs in the same way. In a project's folder:
 *
 *   pacer export POINT FOLDER            writes the point's seeds, dated as they were found
 *   pacer rewind|fork POINT FOLDER SECONDS   prints executions a second
 *   pacer driver PROGRAM FOLDER SECONDS  the same for a persistent driver of afl-clang-fast
 *   pacer compare POINT FOLDER           counts the inputs on which the two engines differ */

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/select.h>
#include <sys/shm.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/campaign/supplies.h"
#include "core/host/runner.h"

#define MAP_SIZE_MAX (1U << 20)
#define AFL_REQUESTS 198
#define AFL_ANSWERS 199
#define AFL_SHARED_INPUT 0x81000001U

typedef struct {
    int map_id;
    int input_id;
    uint64_t *map;
    uint32_t map_size;
    uint8_t *input;
    int requests[2];
    int answers[2];
} Link;

static GError *error;

#define CHECK(condition) ((condition) ? (void)0 : give_up())

static _Noreturn void give_up(void)
{
    fprintf(stderr, "pacer: %s\n", error ? error->message : "the target does not answer");
    exit(1);
}

static Supplies *open_point(const char *name)
{
    g_autoptr(Project) project = project_open(NULL, &error);
    g_autoptr(Config) config = project ? project_load_config(project, &error) : NULL;
    g_autoptr(Target) target = config ? target_open(project, config, NULL, &error) : NULL;
    g_autoptr(Point) point = target ? point_new(target, config, name, &error) : NULL;
    Supplies *supplies = point ? supplies_new(project, config, point, NULL, &error) : NULL;
    CHECK(supplies);
    return supplies;
}

static Runner *start_runner(const Supplies *supplies, EngineChoice engine)
{
    Runner *runner =
        runner_new(supplies->point, supplies->recording->calls->pdata[0], engine, NULL, &error);
    CHECK(runner);
    return runner;
}

static void export_seeds(const Supplies *supplies, const char *folder)
{
    CHECK(files_make_folder(folder, &error));
    for (unsigned i = 0; i < supplies->seeds->len; i++) {
        const Seed *seed = supplies->seeds->pdata[i];
        if (!seed->id)
            continue;
        g_autoptr(GBytes) input = arg_values_encode(
            supplies->point->spec, call_values(supplies->recording->calls->pdata[0]),
            g_bytes_get_data(seed->values, NULL));
        g_autofree char *path = g_strdup_printf("%s/%06u", folder, i);
        CHECK(g_file_set_contents_full(path,
                                       g_bytes_get_size(input) ? g_bytes_get_data(input, NULL) : "",
                                       (gssize)g_bytes_get_size(input), 0, 0644, &error));
        struct timespec added = {(time_t)seed->added,
                                 (long)((seed->added - (double)(time_t)seed->added) * 1e9)};
        utimensat(AT_FDCWD, path, (struct timespec[]){added, added}, 0);
    }
}

static FilesVerdict add_input(const FilesEntry *entry, void *inputs, GError **failure)
{
    size_t size;
    char *data = files_read(entry->path, &size, failure);
    if (data)
        g_ptr_array_add(inputs, g_bytes_new_take(data, size));
    return data ? FILES_CONTINUE : FILES_FAIL;
}

static void compare_engines(const Supplies *supplies, const GPtrArray *inputs)
{
    g_autoptr(Runner) rewinder = start_runner(supplies, ENGINE_AUTO);
    g_autoptr(Runner) forker = start_runner(supplies, ENGINE_FORK);
    unsigned differences = 0;
    for (unsigned i = 0; i < inputs->len; i++) {
        size_t size;
        const void *input = g_bytes_get_data(inputs->pdata[i], &size);
        g_autoptr(Shadow) rewound = runner_run_input(rewinder, input, size, &error);
        g_autoptr(Shadow) forked = rewound ? runner_run_input(forker, input, size, &error) : NULL;
        CHECK(forked);
        differences += rewound->outcome != forked->outcome ||
                       rewound->blocks->len != forked->blocks->len ||
                       memcmp(rewound->blocks->data, forked->blocks->data,
                              forked->blocks->len * sizeof(uint32_t)) != 0;
    }
    printf("%u\n", differences);
}

static void *make_segment(size_t size, int *id)
{
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | 0600);
    void *memory = shmat(*id, NULL, 0);
    shmctl(*id, IPC_RMID, NULL);
    return memory;
}

static Link open_link(void)
{
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(sched_getcpu(), &own);
    sched_setaffinity(0, sizeof own, &own);
    Link link = {0};
    link.map = make_segment(MAP_SIZE_MAX, &link.map_id);
    link.input = make_segment(CHANNEL_INPUT_MAX + sizeof(uint32_t), &link.input_id);
    CHECK(pipe2(link.requests, O_CLOEXEC) == 0 && pipe2(link.answers, O_CLOEXEC) == 0);
    return link;
}

static uint32_t read_word(const Link *link)
{
    uint32_t word = 0;
    CHECK(read(link->answers[0], &word, sizeof word) == sizeof word);
    return word;
}

static void write_word(const Link *link, uint32_t word)
{
    CHECK(write(link->requests[1], &word, sizeof word) == sizeof word);
}

/* With the system calls, and the passes over the map, that afl-fuzz makes. */
static uint64_t execute(const Link *link, GBytes *input)
{
    size_t size;
    const void *data = g_bytes_get_data(input, &size);
    *(uint32_t *)link->input = (uint32_t)size;
    memcpy(link->input + sizeof(uint32_t), data, size);
    memset(link->map, 0, link->map_size);
    write_word(link, 0);
    read_word(link);
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(link->answers[0], &readable);
    select(link->answers[0] + 1, &readable, NULL, NULL, &(struct timeval){10, 0});
    read_word(link);
    uint64_t seen = 0;
    for (size_t i = 0; i < link->map_size / sizeof *link->map; i++)
        seen |= link->map[i];
    return seen;
}

/* Whole passes over the corpus, after one to warm up. */
static void pace(const Link *link, const GPtrArray *inputs, const char *seconds)
{
    close(link->answers[1]);
    int64_t start = 0;
    for (unsigned passes = 0;; passes++) {
        uint64_t seen = 0;
        for (unsigned i = 0; i < inputs->len; i++)
            seen |= execute(link, inputs->pdata[i]);
        CHECK(seen);
        double elapsed = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
        if (passes == 0) {
            start = g_get_monotonic_time();
        } else if (elapsed >= g_ascii_strtod(seconds, NULL)) {
            printf("%.0f\n", (double)passes * inputs->len / elapsed);
            return;
        }
    }
}

static void pace_engine(const Supplies *supplies, EngineChoice engine, const GPtrArray *inputs,
                        const char *seconds)
{
    Link link = open_link();
    g_autoptr(Runner) runner = start_runner(supplies, engine);
    SharedChannel channel = {0};
    CHECK(runner_frozen(runner) && shared_channel_init(&channel, &error));
    channel.memory->map_size = link.map_size = supplies->map_size;
    channel.memory->always_fork = engine == ENGINE_FORK;
    CHECK(frozen_serve(runner_frozen(runner), &(ChannelRequest){link.map_id, link.input_id, -1, 1},
                       link.requests[0], link.answers[1], &channel, &error));
    pace(&link, inputs, seconds);
    if (channel.memory->fork_reason[0])
        fprintf(stderr, "pacer: not all was rewound: the point %s\n", channel.memory->fork_reason);
    shared_channel_clear(&channel);
}

static void pace_driver(const char *program, const GPtrArray *inputs, const char *seconds)
{
    Link link = open_link();
    g_autofree char *map = g_strdup_printf("__AFL_SHM_ID=%d", link.map_id);
    g_autofree char *input = g_strdup_printf("__AFL_SHM_FUZZ_ID=%d", link.input_id);
    const char *const environment[] = {
        map, input, "__AFL_PERSISTENT=1", "__AFL_DEFER_FORKSRV=1", "LD_BIND_NOW=1", NULL};
    const ProcessFd fds[] = {{link.requests[0], AFL_REQUESTS}, {link.answers[1], AFL_ANSWERS}};
    g_autoptr(Process) process =
        process_start(&(ProcessSpec){.argv = (const char *[]){program, NULL},
                                     .extra_env = environment,
                                     .fds = fds,
                                     .fd_count = G_N_ELEMENTS(fds),
                                     .no_aslr = true},
                      NULL, &error);
    CHECK(process);
    link.map_size = (((read_word(&link) & 0xfffffe) >> 1) + 64) / 64 * 64;
    write_word(&link, AFL_SHARED_INPUT);
    pace(&link, inputs, seconds);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    const char *seconds = argc > 4 ? argv[4] : "1";
    g_autoptr(Supplies) supplies = g_str_equal(argv[1], "driver") ? NULL : open_point(argv[2]);
    if (supplies && g_str_equal(argv[1], "export")) {
        export_seeds(supplies, argv[3]);
        return 0;
    }
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    CHECK(files_walk(argv[3], add_input, inputs, &error));
    if (!supplies)
        pace_driver(argv[2], inputs, seconds);
    else if (g_str_equal(argv[1], "compare"))
        compare_engines(supplies, inputs);
    else
        pace_engine(supplies, g_str_equal(argv[1], "fork") ? ENGINE_FORK : ENGINE_AUTO, inputs,
                    seconds);
    return 0;
}
