/* Times vivo's engines and a hand-written driver on the same inputs in the same way, as afl-fuzz
 * would run them. In a project's folder:
 *
 *   pacer export POINT FOLDER                writes the point's seeds, dated as they were found
 *   pacer export-fast POINT FOLDER           the same without those that were kept although slow
 *   pacer rewind|fork POINT FOLDER SECONDS   prints executions a second, in batches as for mutants
 *   pacer single POINT FOLDER SECONDS        with a request for each input
 *   pacer driver PROGRAM FOLDER SECONDS      the same for a persistent driver of afl-clang-fast
 *   pacer compare POINT FOLDER               counts the inputs on which the two engines differ */

#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/campaign/point_inputs.h"
#include "core/engine/runner.h"
#include "tests/support/afl_client.h"

#define AFL_REQUESTS 198
#define AFL_ANSWERS 199
#define AFL_SHARED_INPUT 0x81000001U

static GError *error;

#define CHECK(condition) ((condition) ? (void)0 : give_up())

static _Noreturn void give_up(void)
{
    fprintf(stderr, "pacer: %s\n", error ? error->message : "the target does not answer");
    exit(1);
}

static PointInputs *open_point(const char *name)
{
    g_autoptr(Project) project = project_open(NULL, &error);
    g_autoptr(Config) config = project ? project_load_config(project, &error) : NULL;
    g_autoptr(Target) target = config ? target_open(project, config, NULL, &error) : NULL;
    g_autoptr(Point) point = target ? point_new(target, config, name, &error) : NULL;
    PointInputs *point_inputs =
        point ? point_inputs_new(project, config, point, INPUTS_OF_ALL_HOSTS, NULL, &error) : NULL;
    CHECK(point_inputs);
    return point_inputs;
}

static Runner *start_runner(const PointInputs *point_inputs, EngineChoice engine)
{
    Runner *runner = runner_new(point_inputs->point, point_inputs->recording->calls->pdata[0],
                                engine, NULL, &error);
    CHECK(runner);
    return runner;
}

/* One such input takes as long as a thousand others, under any engine. */
#define SLOW_NANOSECONDS 20000000

static void export_seeds(const PointInputs *point_inputs, const char *folder, bool only_fast)
{
    CHECK(files_make_folder(folder, &error));
    for (unsigned i = 0; i < point_inputs->seeds->len; i++) {
        const Seed *seed = point_inputs->seeds->pdata[i];
        if (only_fast && seed->nanoseconds >= SLOW_NANOSECONDS)
            continue;
        if (!seed->id)
            continue;
        g_autoptr(GBytes) input = arg_values_encode(
            point_inputs->point->spec, host_call_values(point_inputs->recording->calls->pdata[0]),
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

static void compare_engines(const PointInputs *point_inputs, const GPtrArray *inputs)
{
    g_autoptr(Runner) rewinder = start_runner(point_inputs, ENGINE_AUTO);
    g_autoptr(Runner) forker = start_runner(point_inputs, ENGINE_FORK);
    unsigned differences = 0;
    for (unsigned i = 0; i < inputs->len; i++) {
        size_t size;
        const void *input = g_bytes_get_data(inputs->pdata[i], &size);
        g_autoptr(ExecResult) rewound = runner_run_input(rewinder, input, size, &error);
        g_autoptr(ExecResult) forked =
            rewound ? runner_run_input(forker, input, size, &error) : NULL;
        CHECK(forked);
        differences += rewound->outcome != forked->outcome ||
                       rewound->blocks->len != forked->blocks->len ||
                       memcmp(rewound->blocks->data, forked->blocks->data,
                              forked->blocks->len * sizeof(uint32_t)) != 0;
    }
    printf("%u\n", differences);
}

static void stay_on_this_core(void)
{
    cpu_set_t own;
    CPU_ZERO(&own);
    CPU_SET(sched_getcpu(), &own);
    sched_setaffinity(0, sizeof own, &own);
}

static void run_singly(const AflClient *client, const GPtrArray *inputs)
{
    bool covered = false;
    for (unsigned i = 0; i < inputs->len; i++) {
        size_t size;
        const void *input = g_bytes_get_data(inputs->pdata[i], &size);
        covered |= afl_client_execute(client, input, size);
    }
    CHECK(covered);
}

static void run_in_batches(const AflClient *client, const GPtrArray *inputs)
{
    Batch *batch = &client->channel.memory->batch;
    for (unsigned i = 0; i < inputs->len; batch_clear(batch)) {
        while (i < inputs->len && batch_add(batch, g_bytes_get_data(inputs->pdata[i], NULL),
                                            g_bytes_get_size(inputs->pdata[i])))
            i++;
        CHECK(afl_client_run_batch(client));
    }
}

typedef void Pass(const AflClient *client, const GPtrArray *inputs);

/* Whole passes over the corpus, after one to warm up. */
static void pace(const AflClient *client, Pass *pass, const GPtrArray *inputs, const char *seconds)
{
    int64_t start = 0;
    for (unsigned passes = 0;; passes++) {
        pass(client, inputs);
        double elapsed = (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC;
        if (passes == 0) {
            start = g_get_monotonic_time();
        } else if (elapsed >= g_ascii_strtod(seconds, NULL)) {
            printf("%.0f\n", (double)passes * inputs->len / elapsed);
            return;
        }
    }
}

static void pace_engine(const PointInputs *point_inputs, const char *mode, const GPtrArray *inputs,
                        const char *seconds)
{
    EngineChoice engine = g_str_equal(mode, "fork") ? ENGINE_FORK : ENGINE_AUTO;
    g_autoptr(Runner) runner = start_runner(point_inputs, engine);
    AflClient client;
    afl_client_init(&client);
    CHECK(
        runner_traits(runner).cuts_slow_executions &&
        afl_client_connect(&client, runner, point_inputs->map_size, engine == ENGINE_FORK, &error));
    pace(&client, g_str_equal(mode, "single") ? run_singly : run_in_batches, inputs, seconds);
    const char *reason = client.channel.memory->fork_reason;
    if (*reason)
        fprintf(stderr, "pacer: not all was rewound: the point %s\n", reason);
    afl_client_clear(&client);
}

static void pace_driver(const char *program, const GPtrArray *inputs, const char *seconds)
{
    AflClient client;
    afl_client_init(&client);
    g_autofree char *map = g_strdup_printf("__AFL_SHM_ID=%d", client.map_id);
    g_autofree char *input = g_strdup_printf("__AFL_SHM_FUZZ_ID=%d", client.input_id);
    const char *const environment[] = {
        map, input, "__AFL_PERSISTENT=1", "__AFL_DEFER_FORKSRV=1", "LD_BIND_NOW=1", NULL};
    const ProcessFd fds[] = {{client.requests[0], AFL_REQUESTS}, {client.answers[1], AFL_ANSWERS}};
    g_autoptr(Process) process =
        process_start(&(ProcessSpec){.argv = (const char *[]){program, NULL},
                                     .extra_env = environment,
                                     .fds = fds,
                                     .fd_count = G_N_ELEMENTS(fds),
                                     .no_aslr = true},
                      NULL, &error);
    CHECK(process);
    files_close(&client.answers[1]);
    client.map_size = (((afl_client_read(&client) & 0xfffffe) >> 1) + 64) / 64 * 64;
    afl_client_write(&client, AFL_SHARED_INPUT);
    pace(&client, run_singly, inputs, seconds);
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    const char *seconds = argc > 4 ? argv[4] : "1";
    g_autoptr(PointInputs) point_inputs =
        g_str_equal(argv[1], "driver") ? NULL : open_point(argv[2]);
    if (point_inputs && g_str_has_prefix(argv[1], "export")) {
        export_seeds(point_inputs, argv[3], g_str_equal(argv[1], "export-fast"));
        return 0;
    }
    g_autoptr(GPtrArray) inputs = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    CHECK(files_walk(argv[3], add_input, inputs, &error));
    CHECK(inputs->len);
    if (g_str_equal(argv[1], "compare")) {
        compare_engines(point_inputs, inputs);
        return 0;
    }
    /* A small corpus is repeated until a pass fills a batch. */
    for (unsigned i = 0, count = inputs->len; inputs->len < BATCH_INPUTS || i % count; i++)
        g_ptr_array_add(inputs, g_bytes_ref(inputs->pdata[i]));
    stay_on_this_core();
    if (point_inputs)
        pace_engine(point_inputs, argv[1], inputs, seconds);
    else
        pace_driver(argv[2], inputs, seconds);
    return 0;
}
