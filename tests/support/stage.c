#include "tests/support/stage.h"

#include "core/args/lang/values.h"
#include "core/base/files.h"
#include "core/coverage/coverage.h"
#include "core/engine/runner.h"
#include "core/findings/triage/triage.h"
#include "core/store/campaign_state.h"
#include "core/store/corpus.h"
#include "core/store/query.h"

#include <string.h>

typedef struct {
    Config *config;
    Target *target;
    Store *store;
    Point *point;
    const HostCall *call;
    Runner *runner;
    Progress progress;
} Stage;

void stage_copy(const char *folder)
{
    g_autofree char *fixture = source_path("tests/fixtures/abacus");
    g_assert_true(files_copy(fixture, folder, NULL));
    scratch_run(folder, "sed -i \"s/beads/$(printf '\\033')[5m&/\" abacus.c && sh make-history.sh");
}

static void execute(Stage *stage, const ArgValues *values, const char *origin)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ExecResult) shadow = runner_run(stage->runner, values, &error);
    g_assert_no_error(error);
    if (shadow->outcome == OUTCOME_CRASHED) {
        TriageResult result;
        triage_take(stage->store, stage->config, stage->point, stage->call, values, shadow->outcome,
                    &result, NULL, &error);
    } else {
        g_autoptr(GBytes) bytes = g_bytes_new(values, arg_values_size(values));
        Seed seed = {.origin = (char *)origin,
                     .call = stage->call->key,
                     .values = bytes,
                     .blocks = shadow->blocks,
                     .nanoseconds = 20000};
        corpus_add(stage->store, stage->point->name, target_program(stage->target), &seed, &error);
    }
    g_assert_no_error(error);
}

/* Each input is taken to have needed ten seconds and half a million executions. */
static void record_progress(Stage *stage)
{
    g_autoptr(Reach) reach = reach_new(stage->target);
    g_assert_true(reach_refresh(reach, stage->config, stage->store, NULL));
    CoverageCount blocks = coverage_measure(reach, stage->point->name).all.blocks;
    Progress *progress = &stage->progress;
    *progress = (Progress){progress->seconds + 10, progress->execs + 500000, blocks.covered};
    g_assert_true(corpus_add_progress(stage->store, stage->point->name, progress, NULL));
    g_autoptr(Query) query =
        query_new(stage->store,
                  "UPDATE points SET seconds = :seconds, execs = :execs,"
                  " blocks_covered = :covered, blocks_reachable = :reachable WHERE name = :name");
    query_bind(query, ":seconds", progress->seconds);
    query_bind(query, ":execs", progress->execs);
    query_bind(query, ":covered", blocks.covered);
    query_bind(query, ":reachable", blocks.reachable);
    query_bind(query, ":name", stage->point->name);
    g_assert_true(query_run(query, NULL));
}

static ArgValues *values_for(const ArgValues *host, const char *input)
{
    ArgValues *values = arg_values_with_integer(host, "depth", g_ascii_strtoll(input, NULL, 10));
    if (values)
        return values;
    g_autoptr(ArgValues) sized = arg_values_with_integer(host, "len", (int64_t)strlen(input));
    return arg_values_with_bytes(sized, "text", input, strlen(input));
}

static void stage_point(Stage stage, const char *name, double share, const char *const *inputs)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Point) point = stage.point = point_new(stage.target, stage.config, name, &error);
    g_assert_no_error(error);
    g_autoptr(Recording) recording = recording_new(point, NULL, NULL, &error);
    g_assert_no_error(error);
    stage.call = recording->calls->pdata[0];
    g_autoptr(Runner) runner = stage.runner =
        runner_new(point, stage.call, ENGINE_AUTO, NULL, &error);
    g_assert_no_error(error);
    PointActivity activity = {.state = "fuzzing", .engine = "rewind", .rate = 48200 * share};
    PointReach reach = {.share = share, .contexts = 1};
    const Program *program = target_program(stage.target);
    g_assert_true(corpus_set_host_blocks(stage.store, name, program, recording->blocks, NULL));
    g_assert_true(point_status_write_activity(stage.store, name, &activity, NULL));
    g_assert_true(point_status_write_reach(stage.store, name, &reach, NULL));
    const ArgValues *host = g_bytes_get_data(stage.call->values, NULL);
    execute(&stage, host, "host");
    for (; *inputs; inputs++) {
        g_autoptr(ArgValues) values = values_for(host, *inputs);
        execute(&stage, values, "fuzzer");
        record_progress(&stage);
    }
}

void stage_campaign(const char *folder)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Project) project = project_open(folder, &error);
    g_assert_no_error(error);
    g_autoptr(Config) config = project_load_config(project, NULL);
    g_autoptr(Target) target = target_open(project, config, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(Store) store = store_open(project_state_folder(project), NULL);
    const Stage stage = {.config = config, .target = target, .store = store};
    stage_point(stage, "abacus_run", 0.8,
                (const char *const[]){"++++", "\033[2J123456789", "82/", "10/", NULL});
    stage_point(stage, "abacus_peek", 0.2, (const char *const[]){"3", NULL});
}
