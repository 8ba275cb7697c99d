#include "tests/support/triage_world.h"

#include "core/args/lang/values.h"
#include "core/findings/replay/replay.h"
#include "core/project/config_edit.h"
#include "core/store/connection.h"

World world;

static void reload_config(void)
{
    g_clear_pointer(&world.config, config_unref);
    world.config = project_load_config(world.project, NULL);
}

static void rebuild(void)
{
    g_autoptr(GError) error = NULL;
    g_clear_pointer(&world.target, target_unref);
    world.target = target_open(world.project, world.config, NULL, &error);
    g_assert_no_error(error);
}

void world_restore(const char *pattern)
{
    g_autofree char *fixtures = source_path("tests/fixtures");
    g_autofree char *quoted = g_shell_quote(fixtures);
    g_autofree char *command = g_strdup_printf("cp %s/%s/%s .", quoted, world.fixture, pattern);
    scratch_run(world.folder, command);
}

static void run_case(const void *test)
{
    world_restore("vivo.conf");
    reload_config();
    g_assert_true(store_run_script(world.store, "DELETE FROM finding_inputs", NULL));
    g_assert_true(store_run_script(world.store, "DELETE FROM findings", NULL));
    ((const WorldCase *)test)->function();
}

void world_edit(const char *command)
{
    g_autoptr(GError) error = NULL;
    scratch_run(world.folder, command);
    rebuild();
    triage_recheck(world.store, world.config, world.target, NULL, &error);
    g_assert_no_error(error);
}

void world_set_key(const char *point, const char *key, const char *value)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ConfigEdit) edit = config_edit_new(project_config_path(world.project), NULL);
    config_edit_set(edit, "point", point, key, value);
    g_assert_true(config_edit_commit(edit, NULL));
    reload_config();
    triage_refresh(world.store, world.project, world.config, NULL, &error);
    g_assert_no_error(error);
}

static ArgValues *changed_values(const HostCall *call, const char *changes)
{
    ArgValues *values = arg_values_copy(g_bytes_get_data(call->values, NULL));
    g_auto(GStrv) items = g_strsplit(changes, ",", -1);
    for (char **item = items; *item; item++) {
        g_autoptr(ArgValues) earlier = values;
        g_autofree char *name = g_strndup(*item, strcspn(*item, "=:"));
        const char *text = *item + strlen(name) + 1;
        values = text[-1] == ':'
                     ? arg_values_with_bytes(earlier, name, text, strlen(text))
                     : arg_values_with_integer(earlier, name, g_ascii_strtoll(text, NULL, 10));
        g_assert_nonnull(values);
    }
    return values;
}

TriageResult world_take(const char *point_name, const char *changes, Outcome outcome)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Point) point = point_new(world.target, world.config, point_name, &error);
    g_assert_no_error(error);
    g_autoptr(Recording) recording = recording_new(point, NULL, NULL, &error);
    g_assert_no_error(error);
    const HostCall *call = recording->calls->pdata[0];
    g_autoptr(ArgValues) values = changed_values(call, changes);
    TriageResult result;
    triage_take(world.store, world.config, point, call, values, outcome, &result, NULL, &error);
    g_assert_no_error(error);
    return result;
}

Finding *world_load(const char *id)
{
    g_autoptr(GError) error = NULL;
    Finding *finding = finding_load(world.store, id, &error);
    g_assert_no_error(error);
    return finding;
}

Finding *world_find(const char *point, const char *changes)
{
    TriageResult result = world_take(point, changes, OUTCOME_CRASHED);
    return world_load(result.id);
}

void assert_state(const Finding *finding, const char *state)
{
    g_autoptr(Finding) now = world_load(finding->id);
    g_assert_cmpstr(finding_state_name(now->state), ==, state);
}

void assert_verdict(const Finding *finding, const char *verdict)
{
    g_autoptr(Replay) replay = replay_finding(finding, world.target, world.config, NULL, NULL);
    g_test_message("%s", replay->reason);
    g_assert_cmpstr(verdict_name(replay->verdict), ==, verdict);
}

void assert_analysis(const Finding *finding, Leaning leaning, const char *suggestion)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Analysis) analysis =
        analysis_new(world.store, finding, world.target, world.config, NULL, &error);
    g_assert_no_error(error);
    for (guint i = 0; i < analysis->evidence->len; i++)
        g_test_message("%s", ((const EvidenceItem *)analysis->evidence->pdata[i])->text);
    g_assert_cmpstr(leaning_name(analysis->leaning), ==, leaning_name(leaning));
    if (leaning == LEANING_BUG)
        g_assert_cmpuint(analysis->suggestions->len, ==, 0);
    if (!suggestion)
        return;
    g_assert_cmpuint(analysis->suggestions->len, >, 0);
    g_assert_cmpstr(((SuggestedConstraint *)analysis->suggestions->pdata[0])->constraint, ==,
                    suggestion);
}

int world_run(const char *fixture, const WorldCase *cases, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_test_add_data_func(cases[i].path, &cases[i], run_case);
    world.fixture = fixture;
    g_autoptr(Scratch) folder = world.folder = scratch_new();
    world_restore("*");
    g_autoptr(Project) project = world.project = project_open(folder, NULL);
    g_autoptr(Store) store = world.store = store_open(project_state_folder(project), NULL);
    reload_config();
    rebuild();
    int status = g_test_run();
    target_unref(world.target);
    config_unref(world.config);
    return status;
}
