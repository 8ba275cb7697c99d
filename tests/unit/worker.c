/* A worker's life under each engine, with the real afl-fuzz. */
#include "core/engine/worker.h"

#include "tests/support/built_project.h"

#define TURN_EXECS 5
#define WAIT_MS 25

static const char source[] = "#include <pthread.h>\n"
                             "#include <unistd.h>\n"
                             "int alone(int number) { return number == 1; }\n"
                             "int threaded(int number) { return number == 1; }\n"
                             "static void *rest(void *unused) { pause(); return unused; }\n"
                             "int main(void) {\n"
                             "    pthread_t thread;\n"
                             "    alone(0);\n"
                             "    pthread_create(&thread, 0, rest, 0);\n"
                             "    return threaded(0);\n"
                             "}\n";

static BuiltProject *built;

typedef struct {
    const char *point;
    EngineChoice choice;
    const char *engine;
} Case;

/* It stands in for the campaign. */
typedef struct {
    Point *point;
    Recording *recording;
    GPtrArray *seeds;
    GBytes *dictionary;
    Mailbox *mailbox;
    WorkerPool *pool;
    Worker *worker; /* NULL once it is gone */
    unsigned parkings;
    unsigned stop_at; /* that parking */
    EngineStatus engine;
    uint64_t execs;
    unsigned traces;
} Owner;

static int64_t on_traced(void *data, const TracedInput *input)
{
    ((Owner *)data)->traces++;
    return input->seed;
}

static const Seed *on_draw(void *data G_GNUC_UNUSED)
{
    return NULL;
}

static void ignore_seed(void *data G_GNUC_UNUSED, int64_t seed G_GNUC_UNUSED)
{
}

static void on_parked(void *data)
{
    Owner *owner = data;
    g_assert_true(worker_engine(owner->worker, &owner->engine));
    if (++owner->parkings == owner->stop_at)
        worker_stop(owner->worker);
    else
        worker_begin_turn(owner->worker, &(WorkerTurn){.execs = TURN_EXECS, .cpu = -1});
}

static void on_died(void *data G_GNUC_UNUSED, const GError *cause)
{
    g_assert_no_error(cause);
}

static void on_gone(void *data, unsigned unchecked)
{
    Owner *owner = data;
    g_assert_cmpuint(unchecked, ==, 0);
    owner->execs = worker_status(owner->worker).execs;
    owner->worker = NULL;
}

static void start(Owner *owner, const Case *test)
{
    /* Neither point can fail. */
    static const WorkerListener listener = {
        .traced = on_traced,
        .draw = on_draw,
        .mutated = ignore_seed,
        .needless = ignore_seed,
        .parked = on_parked,
        .died = on_died,
        .gone = on_gone,
    };
    owner->point = built_project_point(built, test->point);
    owner->recording = recording_new(owner->point, NULL, NULL, NULL);
    const HostCall *call = owner->recording->calls->pdata[0];
    Seed *seed = g_new(Seed, 1);
    *seed = (Seed){.id = 1,
                   .origin = g_strdup("host"),
                   .values = g_bytes_ref(call->values),
                   .blocks = g_array_new(false, false, sizeof(uint32_t))};
    owner->seeds = g_ptr_array_new_with_free_func((GDestroyNotify)seed_free);
    g_ptr_array_add(owner->seeds, seed);
    owner->dictionary = g_bytes_new(NULL, 0);
    owner->mailbox = mailbox_new();
    owner->pool = worker_pool_new(owner->mailbox);
    WorkerPlan plan = {
        .point = owner->point,
        .call = call,
        .engine = test->choice,
        .afl = {.dictionary = owner->dictionary},
        .map_size = 4096,
        .seeds = owner->seeds,
        .listener = &listener,
        .data = owner,
    };
    owner->worker = worker_start(owner->pool, &plan);
}

/* While its thread frees the host and afl-fuzz, the worker must bear every call. */
static void pester(const Owner *owner)
{
    EngineStatus engine;
    g_assert_false(worker_engine(owner->worker, &engine));
    worker_begin_turn(owner->worker, &(WorkerTurn){.execs = TURN_EXECS, .cpu = -1});
    worker_end_turn(owner->worker);
    worker_check_seed(owner->worker, owner->seeds->pdata[0]);
    worker_stop(owner->worker);
}

static void run_until_gone(Owner *owner)
{
    while (owner->worker) {
        if (worker_status(owner->worker).state == WORKER_ENDING)
            pester(owner);
        worker_pool_watch(owner->pool);
        if (worker_pool_wait(owner->pool, WAIT_MS))
            mailbox_run(owner->mailbox);
    }
    worker_pool_free(owner->pool);
    mailbox_free(owner->mailbox);
    g_bytes_unref(owner->dictionary);
    g_ptr_array_unref(owner->seeds);
    recording_unref(owner->recording);
    point_unref(owner->point);
}

static void test_takes_turns_and_ends(const void *data)
{
    const Case *test = data;
    Owner owner = {.stop_at = 3};
    start(&owner, test);
    run_until_gone(&owner);
    g_assert_cmpstr(owner.engine.name, ==, test->engine);
    g_assert_cmpuint(owner.execs, ==, (uint64_t)2 * TURN_EXECS);
    g_assert_cmpuint(owner.traces, >=, 1);
}

static void test_stops_while_starting(void)
{
    Owner owner = {0};
    start(&owner, &(Case){.point = "alone"});
    worker_stop(owner.worker);
    run_until_gone(&owner);
    g_assert_cmpuint(owner.parkings, ==, 0);
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        {"alone", ENGINE_AUTO, "rewind"},
        {"alone", ENGINE_FORK, "fork"},
        {"threaded", ENGINE_AUTO, "spawn"},
    };
    g_test_init(&argc, &argv, NULL);
    built = built_project_new(source, "[point \"alone\"]\nfuzz = number\n"
                                      "[point \"threaded\"]\nfuzz = number\n");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_strconcat("/worker/takes-turns-and-ends/", cases[i].engine, NULL);
        g_test_add_data_func(path, &cases[i], test_takes_turns_and_ends);
    }
    g_test_add_func("/worker/stops-while-starting", test_stops_while_starting);
    int status = g_test_run();
    built_project_free(built);
    return status;
}
