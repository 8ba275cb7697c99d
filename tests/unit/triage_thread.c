/* The campaign's thread for findings, with real hosts. */
#include "core/campaign/triage_thread.h"

#include "core/args/lang/values.h"
#include "core/findings/triage/triage.h"
#include "core/store/connection.h"
#include "core/store/unexamined.h"
#include "tests/support/built_project.h"

#define POINT "[point \"pick\"]\nfuzz = index\n"
#define SIGNATURE 3
#define PATIENCE_SECONDS 200

static const char source[] = "#include <stdlib.h>\n"
                             "int pick(int index) { if (index == 7) abort(); return index; }\n"
                             "int main(void) { return pick(0); }\n";

static BuiltProject *built;

typedef struct {
    Store *store;
    PointInputs *inputs;
    GString *notes;
    Task *task;
    TriageThread *triage;
    Suspect suspect;
} Fixture;

static void keep_note(TaskEvent event G_GNUC_UNUSED, const char *text, void *notes)
{
    g_string_append_printf(notes, "%s\n", text);
}

static void set_up(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    built_project_set_points(built, POINT "require = index <= 100\n");
    fixture->store = store_open(project_state_folder(built->project), NULL);
    g_assert_true(store_run_script(fixture->store, "DELETE FROM finding_inputs", NULL));
    g_assert_true(store_run_script(fixture->store, "DELETE FROM findings", NULL));
    g_autoptr(Point) point = built_project_point(built, "pick");
    fixture->inputs =
        point_inputs_new(built->project, built->config, point, INPUTS_OF_ALL_HOSTS, NULL, NULL);
    fixture->notes = g_string_new(NULL);
    fixture->task = task_new(keep_note, fixture->notes);
    fixture->triage = triage_thread_new(built->project, NULL, fixture->task, NULL);
    fixture->suspect = (Suspect){fixture->inputs, fixture->inputs->recording->calls->pdata[0],
                                 OUTCOME_CRASHED, SIGNATURE};
}

static void tear_down(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    task_free(fixture->task);
    g_string_free(fixture->notes, true);
    point_inputs_unref(fixture->inputs);
    store_free(fixture->store);
}

static ArgValues *with_index(const Fixture *fixture, int index)
{
    return arg_values_with_integer(host_call_values(fixture->suspect.call), "index", index);
}

static unsigned count_findings(const Fixture *fixture)
{
    g_autoptr(GPtrArray) findings = findings_list(fixture->store, NULL, NULL);
    return findings->len;
}

/* A worker of the old version reports a crash after the edit. True if a finding became open. */
static bool crash_across_edit(const Fixture *fixture, const char *points)
{
    built_project_set_points(built, points);
    g_autoptr(Point) edited = built_project_point(built, "pick");
    triage_thread_reclassify(fixture->triage, built->config, edited);
    g_autoptr(ArgValues) values = with_index(fixture, 7);
    triage_thread_report(fixture->triage, &fixture->suspect, values);
    return triage_thread_finish(fixture->triage, PATIENCE_SECONDS).has_news;
}

static void test_announces_across_an_edit(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    g_assert_true(crash_across_edit(fixture, POINT "require = index <= 50\n"));
    g_assert_nonnull(strstr(fixture->notes->str, ": ABRT in pick at host.c:2, from pick\n"));
}

static void test_excluded_by_the_edit_is_no_news(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    g_assert_false(crash_across_edit(fixture, POINT "require = index <= 5\n"));
    g_assert_cmpuint(count_findings(fixture), ==, 1);
}

static void resume_with_index(const Fixture *fixture, int index)
{
    const HostCall *call = fixture->suspect.call;
    g_autoptr(ArgValues) values = with_index(fixture, index);
    g_autoptr(GBytes) bytes = g_bytes_new(values, arg_values_size(values));
    UnexaminedFailure failure = {SIGNATURE, OUTCOME_CRASHED, call->key, call->host, bytes};
    g_assert_true(unexamined_add(fixture->store, "pick", &failure, NULL));
    triage_thread_resume(fixture->triage, &fixture->suspect, values);
    triage_thread_finish(fixture->triage, PATIENCE_SECONDS);
    g_autoptr(GPtrArray) left = unexamined_list(fixture->store, "pick", NULL);
    g_assert_cmpuint(left->len, ==, 0);
}

static void test_resumed_crash_is_a_finding(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    resume_with_index(fixture, 7);
    g_assert_cmpuint(count_findings(fixture), ==, 1);
}

static void test_mended_crash_is_dropped(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    resume_with_index(fixture, 8);
    g_assert_cmpuint(count_findings(fixture), ==, 0);
}

static void test_replays_known_findings(Fixture *fixture, const void *unused G_GNUC_UNUSED)
{
    resume_with_index(fixture, 7);
    scratch_run(built->folder, "sed -i 's/abort()/return 0/' host.c");
    g_autoptr(Target) mended = target_open(built->project, built->config, NULL, NULL);
    g_auto(GStrv) left = triage_recheck_for(fixture->store, built->config, mended, 0, NULL, NULL);
    g_assert_cmpuint(g_strv_length(left), ==, 1);
    TriageThread *triage = triage_thread_new(built->project, NULL, fixture->task, NULL);
    triage_thread_replay(triage, built->config, mended, left[0]);
    g_assert_cmpuint(triage_thread_finish(triage, PATIENCE_SECONDS).unreplayed, ==, 0);
    g_autoptr(Finding) finding = finding_load(fixture->store, left[0], NULL);
    g_assert_cmpint(finding->state, ==, FINDING_FIXED);
}

static void add(const char *path, void (*test)(Fixture *, const void *))
{
    g_test_add(path, Fixture, NULL, set_up, test, tear_down);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    built = built_project_new(source, "");
    add("/triage-thread/announces-across-an-edit", test_announces_across_an_edit);
    add("/triage-thread/excluded-by-the-edit-is-no-news", test_excluded_by_the_edit_is_no_news);
    add("/triage-thread/resumed-crash-is-a-finding", test_resumed_crash_is_a_finding);
    add("/triage-thread/mended-crash-is-dropped", test_mended_crash_is_dropped);
    add("/triage-thread/replays-known-findings", test_replays_known_findings);
    int status = g_test_run();
    built_project_free(built);
    return status;
}
