/* Many inputs for one request: see plugins/wire/batch.h. */

#include "core/engine/runner.h"
#include "tests/support/afl_client.h"
#include "tests/support/built_project.h"

#define MAP_SIZE 4096

/* The first byte says what to do, and the second how often to loop. */
static const char source[] =
    "#include <stdlib.h>\n"
    "#include <pthread.h>\n"
    "#include <unistd.h>\n"
    "int step(const unsigned char *data, size_t size) {\n"
    "    static int calls;\n"
    "    if (calls++) abort();\n"
    "    if (data[0] == 'c') return data[size];\n"
    "    if (data[0] == 'm') return malloc(2 << 20) != 0;\n"
    "    pthread_t thread;\n"
    "    if (data[0] == 'u') pthread_create(&thread, 0, (void *)getpid, 0);\n"
    "    int sum = 0;\n"
    "    for (int i = 0; i < data[1]; i++) sum += i;\n"
    "    return sum;\n"
    "}\n"
    "int main(void) { return step((const unsigned char *)\"l\", 2); }\n";

static const char points[] = "[point \"step\"]\nfuzz = data, size\n"
                             "require = count(data) == size && size == 2\n";

static Runner *runner;

static Channel *connect_client(AflClient *client, bool always_fork)
{
    afl_client_init(client);
    g_assert_true(afl_client_connect(client, runner, MAP_SIZE, always_fork, NULL));
    return client->channel.memory;
}

static void fill(Batch *batch, const char *actions)
{
    batch_clear(batch);
    for (; *actions; actions++)
        g_assert_true(batch_add(batch, (char[]){*actions, 1}, 2));
}

static void assert_novel(const Batch *batch, const char *expected)
{
    char marks[BATCH_INPUTS + 1] = "";
    for (uint32_t i = 0; i < batch->done; i++)
        marks[i] = ".<+"[batch->inputs[i].verdict];
    g_assert_cmpstr(marks, ==, expected);
}

static void test_ranges(const void *always_fork)
{
    AflClient client;
    Batch *batch = &connect_client(&client, GPOINTER_TO_INT(always_fork))->batch;
    g_autoptr(GString) novel = g_string_new(NULL);
    for (unsigned count = 0; count <= UINT8_MAX; batch_clear(batch)) {
        unsigned first = count;
        while (count <= UINT8_MAX && batch_add(batch, (uint8_t[]){'l', count}, 2))
            count++;
        g_assert_cmpuint(afl_client_run_batch(&client), ==, always_fork ? batch->count : 1);
        for (uint32_t i = 0; i < batch->count; i++) {
            if (batch->inputs[i].verdict == BATCH_NOVEL)
                g_string_append_printf(novel, " %u", first + i);
        }
    }
    g_assert_cmpstr(novel->str, ==, " 0 1 2 3 4 8 16 32 128");
    afl_client_clear(&client);
}

/* AFL++ does not keep all that it runs, for example while it calibrates. */
static void test_single_inputs_hide_nothing(void)
{
    AflClient client;
    Batch *batch = &connect_client(&client, false)->batch;
    g_assert_true(afl_client_execute(&client, "l\1", 2));
    g_autofree void *map = g_memdup2(client.map, MAP_SIZE);
    fill(batch, "ll");
    afl_client_run_batch(&client);
    assert_novel(batch, "+.");
    afl_client_execute(&client, "l\1", 2);
    g_assert_cmpmem(client.map, MAP_SIZE, map, MAP_SIZE);
    afl_client_clear(&client);
}

static void test_failures(void)
{
    AflClient client;
    Channel *channel = connect_client(&client, false);
    fill(&channel->batch, "lcl");
    g_assert_cmpuint(afl_client_run_batch(&client), ==, 1);
    assert_novel(&channel->batch, "+..");
    g_assert_cmpuint(channel->failures_put, ==, 1);
    g_assert_cmpmem(channel->failures[0].input, channel->failures[0].size, "c\1", 2);
    afl_client_clear(&client);
}

static void test_memory_cuts_short(void)
{
    AflClient client;
    Channel *channel = connect_client(&client, false);
    channel->slow_bytes = 1U << 20;
    fill(&channel->batch, "ml");
    afl_client_run_batch(&client);
    assert_novel(&channel->batch, ".+");
    g_assert_cmpuint(channel->slow_execs, ==, 1);
    g_assert_cmpuint(channel->failures[0].result.outcome, ==, OUTCOME_SLOW);
    channel->slow_bytes = 4U << 20;
    fill(&channel->batch, "m");
    afl_client_run_batch(&client);
    assert_novel(&channel->batch, "+");
    afl_client_clear(&client);
}

static void test_spent_executors(void)
{
    AflClient client;
    Channel *channel = connect_client(&client, false);
    fill(&channel->batch, "lulul");
    g_assert_cmpuint(afl_client_run_batch(&client), ==, 3);
    assert_novel(&channel->batch, "++...");
    g_assert_cmpuint(channel->failures_put, ==, 0);
    afl_client_clear(&client);
}

static void test_end_of_turn(void)
{
    AflClient client;
    Channel *channel = connect_client(&client, false);
    fill(&channel->batch, "lllu");
    channel->quota = 2;
    afl_client_run_batch(&client);
    assert_novel(&channel->batch, "+.");
    channel->quota = 10;
    afl_client_run_batch(&client);
    assert_novel(&channel->batch, "+..+");
    g_assert_cmpuint(channel->fuzzed, ==, 4);
    afl_client_clear(&client);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_autoptr(BuiltProject) built = built_project_new(source, points);
    g_autoptr(Point) point = built_project_point(built, "step");
    g_autoptr(GError) error = NULL;
    g_autoptr(Recording) recording = recording_new(point, NULL, NULL, &error);
    g_assert_no_error(error);
    g_assert(recording);
    runner = runner_new(point, recording->calls->pdata[0], ENGINE_AUTO, NULL, &error);
    g_assert_no_error(error);

    g_test_add_data_func("/batches/ranges/rewind", GINT_TO_POINTER(false), test_ranges);
    g_test_add_data_func("/batches/ranges/fork", GINT_TO_POINTER(true), test_ranges);
    g_test_add_func("/batches/single-inputs-hide-nothing", test_single_inputs_hide_nothing);
    g_test_add_func("/batches/failures", test_failures);
    g_test_add_func("/batches/memory-cuts-short", test_memory_cuts_short);
    g_test_add_func("/batches/spent-executors", test_spent_executors);
    g_test_add_func("/batches/end-of-turn", test_end_of_turn);
    int status = g_test_run();
    runner_free(runner);
    return status;
}
