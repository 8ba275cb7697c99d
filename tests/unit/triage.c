/* From crashes to findings, in real hosts. The values are given, so no fuzzer is needed. */
#include "core/findings/triage/triage.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/findings/analysis/analysis.h"
#include "core/findings/export/export.h"
#include "core/findings/export/finding_text.h"
#include "core/findings/minimize/minimize.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/replay/replay.h"
#include "core/store/connection.h"
#include "tests/support/triage_world.h"

enum {
    ASSERTION = 1,
    USE_AFTER_FREE,
    RECURSION,
    HANG,
    LEAK,
    HOARD,
    OVERFLOW,
    ABORT
};

static void assert_values(const Finding *finding, const char *expected)
{
    g_autoptr(Finding) now = world_load(finding->id);
    g_autofree char *text = arg_values_format(finding_input_values(finding_best_input(now)), 0);
    g_assert_cmpstr(text, ==, expected);
}

static void test_the_most_serious_kind_is_listed_first(void)
{
    static const struct {
        int how;
        Outcome outcome;
        CrashClass class;
        const char *function;
    } cases[] = {
        {HANG, OUTCOME_HUNG, CRASH_HANG, "spin"},
        {HOARD, OUTCOME_EXHAUSTED, CRASH_EXHAUSTION, "hoard"},
        {LEAK, OUTCOME_CRASHED, CRASH_LEAK, "lose_blocks"},
        {RECURSION, OUTCOME_CRASHED, CRASH_RECURSION, "descend"},
        {ASSERTION, OUTCOME_CRASHED, CRASH_ASSERTION, "trip"},
        {OVERFLOW, OUTCOME_CRASHED, CRASH_UNDEFINED, "trip"},
        {ABORT, OUTCOME_CRASHED, CRASH_SIGNAL, "trip"},
        {USE_AFTER_FREE, OUTCOME_CRASHED, CRASH_MEMORY, "use_freed"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *changes = g_strdup_printf("how=%d", cases[i].how);
        TriageResult result = world_take("trip", changes, cases[i].outcome);
        g_assert_cmpint(result.news, ==, TRIAGE_NEW);
        g_autoptr(Finding) finding = world_load(result.id);
        g_assert_cmpint(finding->class, ==, cases[i].class);
        g_assert_cmpstr(finding->function, ==, cases[i].function);
        g_assert_cmpint(finding->state, ==, FINDING_OPEN);
        g_assert_cmpint(finding->category == CATEGORY_LIMIT, ==,
                        cases[i].outcome != OUTCOME_CRASHED);
    }
    g_autoptr(GPtrArray) findings = findings_list(world.store, NULL, NULL);
    g_assert_cmpint(((Finding *)findings->pdata[0])->class, ==, CRASH_MEMORY);
    for (guint i = 1; i < findings->len; i++) {
        const Finding *above = findings->pdata[i - 1], *below = findings->pdata[i];
        g_assert_cmpint(above->category, <=, below->category);
        if (above->category == below->category)
            g_assert_cmpint(above->class, <, below->class);
    }
}

static void test_one_finding_across_points_and_floods(void)
{
    g_autoptr(Finding) first = world_find("trip", "how=2,spare=77");
    assert_values(first, "how = 2, spare = 10");
    g_assert_cmpuint(finding_best_input(first)->report->freed->len, >, 0);
    g_assert_cmpstr(world_take("trip_twice", "how=2", OUTCOME_CRASHED).id, ==, first->id);

    g_autoptr(Finding) flooded = world_find("check_record", "data:<!,len=2");
    for (int i = 0; i < FINDING_MAX_INPUTS + 2; i++) {
        g_autofree char *changes = g_strdup_printf("data:<!%c,len=3", 'a' + i);
        g_assert_cmpint(world_take("check_record", changes, OUTCOME_CRASHED).news, ==,
                        TRIAGE_KNOWN);
    }
    g_assert_true(triage_count(world.store, flooded->id, 1000, NULL));
    g_autoptr(Finding) after = world_load(flooded->id);
    g_assert_cmpuint(after->inputs->len, ==, FINDING_MAX_INPUTS);
    g_assert_cmpuint(after->count, ==, 1000 + FINDING_MAX_INPUTS + 3);
}

static void test_what_does_not_reproduce(void)
{
    g_assert_cmpint(world_take("trip", "how=0", OUTCOME_HUNG).news, ==, TRIAGE_NOTHING);
    g_autoptr(Finding) finding = world_find("trip", "how=0");
    g_assert_cmpint(finding->state, ==, FINDING_FLAKY);
    g_assert_cmpuint(finding->reproduced, ==, 0);
    g_assert_cmpuint(replay_runs_needed(finding_best_input(finding)), >, 10);
    unsigned open;
    g_assert_true(findings_count_open(world.store, NULL, &open, NULL));
    g_assert_cmpuint(open, ==, 0);
}

static void test_crash_every_other_time(void)
{
    g_autoptr(Finding) finding = world_find("trip", "how=9");
    g_assert_cmpint(finding->state, ==, FINDING_FLAKY);
    g_assert_cmpstr(finding->function, ==, "trip");
    g_assert_cmpuint(finding->runs, ==, 10);
    g_assert_cmpuint(finding->reproduced, >=, 4);
    g_assert_cmpuint(finding->reproduced, <=, 6);
    for (int i = 0; i < 2; i++) {
        g_autoptr(Replay) replay = replay_finding(finding, world.target, world.config, NULL, NULL);
        g_assert_cmpint(replay->verdict, ==, VERDICT_SAME_CRASH);
    }
}

static void test_constraints_exclude_and_reopen(void)
{
    g_autoptr(Finding) finding = world_find("trip", "how=2,spare=77");
    world_set_key("trip", "require", "spare <= 10");
    assert_state(finding, "open");

    const char *require[] = {"how != 2", NULL};
    g_autoptr(ConstraintEffect) effect = effect_preview(world.store, target_program(world.target),
                                                        "trip", "how, spare", require, NULL);
    g_assert_cmpuint(effect->excluded->len, ==, 1);
    world_set_key("trip", "require", "spare <= 10 && how != 2");
    g_autoptr(Finding) excluded = world_load(finding->id);
    g_assert_cmpstr(excluded->excluded_by, ==, "how != 2");
    world_set_key("trip", "require", NULL);
    assert_state(finding, "open");
    world_set_key("trip", "fuzz", "spare");
    assert_state(finding, "excluded");
    g_assert_cmpint(world_take("trip_twice", "how=2", OUTCOME_CRASHED).news, ==, TRIAGE_REOPENED);
}

static void test_crash_within_a_new_bound_stays_open(void)
{
    g_autoptr(Finding) finding = world_find("check_record", "data:<!0123456789,len=12");
    world_set_key("check_record", "require", "count(data) == len && len <= 8");
    assert_state(finding, "open");
    assert_values(finding, "data = \"<!012345\", len = 8");
}

static void test_verdicts_last(void)
{
    g_autoptr(Finding) finding = world_find("trip", "how=8");
    g_assert_true(finding_mark(world.store, finding->id, "false-positive", "it's meant", NULL));
    g_assert_cmpint(world_take("trip", "how=8", OUTCOME_CRASHED).state, ==, FINDING_FALSE_POSITIVE);
    world_set_key("trip", "require", "how < 8");
    assert_state(finding, "false-positive");
    g_assert_true(finding_mark(world.store, finding->id, "auto", NULL, NULL));
    g_autoptr(Finding) after = world_load(finding->id);
    g_assert_cmpint(after->state, ==, FINDING_EXCLUDED);
    g_assert_cmpstr(after->note, ==, "it's meant");
}

static void test_misuse_gets_a_suggested_constraint(void)
{
    g_autoptr(Finding) length = world_find("sum", "len=900");
    assert_analysis(length, LEANING_MISUSE, "count(data) == len");
    g_autoptr(Finding) shape = world_find("pick", "shape=77");
    assert_analysis(shape, LEANING_MISUSE, "shape in {DOT, LINE, BOX}");
    g_autoptr(Finding) order = world_find("pick", "from=5000");
    assert_analysis(order, LEANING_MISUSE, "from <= to");
    g_autoptr(Finding) data = world_find("check_record", "data:ab<!ef");
    assert_analysis(data, LEANING_BUG, NULL);
    g_autoptr(Finding) empty = world_find("last_of", "data:,len=0");
    assert_analysis(empty, LEANING_BUG, NULL);
}

/* "" if there is no such section. */
static char *section_of(const Finding *finding, SectionKind kind)
{
    g_autoptr(Analysis) analysis =
        analysis_new(world.store, finding, world.target, world.config, NULL, NULL);
    g_autoptr(GPtrArray) sections = finding_text_sections(finding, analysis, NULL);
    for (guint i = 0; i < sections->len; i++) {
        const Section *section = sections->pdata[i];
        if (section->kind == kind)
            return section_text(section);
    }
    return g_strdup("");
}

static void test_the_text_gives_evidence_and_no_like_inputs(void)
{
    g_autoptr(Finding) empty = world_find("last_of", "data:,len=0");
    g_autofree char *evidence = section_of(empty, SECTION_EVIDENCE);
    g_assert_nonnull(strstr(evidence, "it needs data to be empty"));

    g_autoptr(Finding) finding = NULL;
    for (int last = 'a'; last <= 'c'; last++) {
        g_autofree char *changes = g_strdup_printf("data:<!%080d%c,len=83", 0, last);
        g_clear_pointer(&finding, finding_free);
        finding = world_find("check_record", changes);
    }
    g_assert_cmpuint(finding->inputs->len, >, 1);
    g_autofree char *others = section_of(finding, SECTION_INPUTS);
    g_assert_cmpstr(others, ==, "");
}

static void test_host_misuses_a_result(void)
{
    g_autoptr(Finding) finding = world_find("skip_blanks", "text:         x,len=10");
    g_assert_true(finding->in_host && finding->after_return);
    g_assert_cmpstr(finding->function, ==, "main");
    assert_analysis(finding, LEANING_MISUSE, NULL);
    world_set_key("skip_blanks", "until", "return");
    assert_state(finding, "excluded");
}

static void test_minimising_shrinks_buffers_and_scalars(void)
{
    g_autoptr(Finding) data = world_find("check_record", "data:some text <! and more,len=21");
    g_autoptr(Finding) order = world_find("pick", "from=5000,to=9");
    MinimizeResult result;
    g_assert_true(
        minimize_finding(world.store, data, world.target, world.config, &result, NULL, NULL));
    assert_values(data, "data = \"<!\", len = 2");
    g_assert_cmpuint(result.changed_after, ==, 0);
    g_assert_true(
        minimize_finding(world.store, order, world.target, world.config, &result, NULL, NULL));
    g_autoptr(Finding) after = world_load(order->id);
    ArgValue from, to;
    g_assert_true(arg_values_find(finding_input_values(finding_best_input(after)), "from", &from));
    g_assert_true(arg_values_find(finding_input_values(finding_best_input(after)), "to", &to));
    g_assert_cmpint(arg_value_integer(&from, 0), <=, MAX(arg_value_integer(&to, 0) + 1, 20));
}

static void assert_exports(const Finding *finding, ExportForm expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Scratch) folder = scratch_new();
    ExportResult result;
    export_finding(world.store, finding, world.project, world.target, world.config, folder, &result,
                   NULL, &error);
    g_assert_no_error(error);
    g_assert_cmpint(result.form, ==, expected);
}

static void test_exports_as_a_program_or_a_patch(void)
{
    g_autoptr(Finding) leak = world_find("trip", "how=5");
    assert_exports(leak, EXPORT_PROGRAM);
    g_autoptr(Finding) in_host = world_find("skip_blanks", "text:         x,len=10");
    assert_exports(in_host, EXPORT_PATCH);
}

static void test_crash_in_arena_alone(void)
{
    g_autoptr(Finding) finding = world_find("trip", "how=10");
    assert_state(finding, "open");
    const Report *report = finding_best_input(finding)->report;
    g_assert_true(report->from_arena);
    g_assert_cmpstr(report->kind, ==, "heap-buffer-overflow");
    g_assert_cmpstr(report->detail, !=, NULL);
    g_assert_true(g_str_has_prefix(report->detail, "130 bytes after 200-byte region"));
    g_assert_cmpstr(report_place(report)->function, ==, "reach_next_block");
    g_assert_cmpuint(report->allocated->len, >, 0);
    g_autoptr(Replay) replay = replay_finding(finding, world.target, world.config, NULL, NULL);
    g_assert_cmpint(replay->verdict, ==, VERDICT_SAME_CRASH);
    assert_exports(finding, EXPORT_PROGRAM);
}

static void test_merging_twice_adds_once(void)
{
    g_autoptr(Finding) finding = world_find("trip", "how=2");
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(Store) other = store_open(folder, NULL);
    for (unsigned round = 0, added; round < 2; round++) {
        g_assert_true(triage_merge(other, world.store, &added, NULL, NULL));
        g_assert_cmpuint(added, ==, round == 0);
        g_autoptr(Finding) copy = finding_load(other, finding->id, NULL);
        g_assert_cmpuint(copy->count, ==, 1);
        g_assert_cmpuint(copy->inputs->len, ==, 1);
    }

    g_autoptr(GError) error = NULL;
    unsigned added;
    store_run_script(other, "PRAGMA foreign_keys = OFF", NULL);
    store_run_script(other, "UPDATE findings SET id = '[x](y)'", NULL);
    store_run_script(other, "UPDATE finding_inputs SET finding = '[x](y)'", NULL);
    g_assert_false(triage_merge(world.store, other, &added, NULL, &error));
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "is no finding's id");
}

/* It changes the source, so it comes last. */
static void test_states_follow_changes_to_the_source(void)
{
    g_autoptr(Finding) renamed = world_find("trip", "how=2");
    g_autoptr(Finding) repaired = world_find("check_record", "data:<!,len=2");
    g_autoptr(Finding) moved = world_find("trip", "how=8");
    g_autoptr(Finding) removed = world_find("sum", "len=900");
    g_autoptr(Finding) excluded = world_find("trip", "how=7");
    world_set_key("trip", "require", "how != 7");
    world_set_key("trip", "fuzz", "mode, spare");
    world_set_key("trip", "require", "mode != 7");
    world_edit("sed -i 's/use_freed/read_late/; s/how/mode/g; s/data\\[len\\]/1/; s/sum(/total(/;"
               " s/^        abort();$/assert(0);/; 1i /* Moved. */' crashes.[ch] host.c");
    assert_verdict(renamed, "same-crash");
    assert_state(renamed, "open");
    assert_verdict(repaired, "clean");
    assert_state(repaired, "fixed");
    assert_verdict(moved, "other-crash");
    assert_state(moved, "fixed");
    assert_verdict(removed, "untestable");
    assert_state(removed, "open");
    g_autoptr(GPtrArray) findings = findings_list(world.store, NULL, NULL);
    g_assert_cmpuint(findings->len, ==, 6);
    assert_state(excluded, "excluded");

    world_restore("*.[ch]");
    world_edit("true");
    assert_state(repaired, "open");
    assert_state(renamed, "open");
}

int main(int argc, char **argv)
{
    static const WorldCase cases[] = {
        {"/triage/the-most-serious-kind-is-listed-first",
         test_the_most_serious_kind_is_listed_first},
        {"/triage/one-finding-across-points-and-floods", test_one_finding_across_points_and_floods},
        {"/triage/what-does-not-reproduce", test_what_does_not_reproduce},
        {"/triage/crash-every-other-time", test_crash_every_other_time},
        {"/triage/constraints-exclude-and-reopen", test_constraints_exclude_and_reopen},
        {"/triage/crash-within-a-new-bound-stays-open", test_crash_within_a_new_bound_stays_open},
        {"/triage/verdicts-last", test_verdicts_last},
        {"/triage/misuse-gets-a-suggested-constraint", test_misuse_gets_a_suggested_constraint},
        {"/triage/the-text-gives-evidence-and-no-like-inputs",
         test_the_text_gives_evidence_and_no_like_inputs},
        {"/triage/host-misuses-a-result", test_host_misuses_a_result},
        {"/triage/minimising-shrinks-buffers-and-scalars",
         test_minimising_shrinks_buffers_and_scalars},
        {"/triage/exports-as-a-program-or-a-patch", test_exports_as_a_program_or_a_patch},
        {"/triage/crash-in-arena-alone", test_crash_in_arena_alone},
        {"/triage/merging-twice-adds-once", test_merging_twice_adds_once},
        {"/triage/states-follow-changes-to-the-source", test_states_follow_changes_to_the_source},
    };
    g_test_init(&argc, &argv, NULL);
    g_autoptr(Scratch) outside = scratch_new();
    g_autofree char *tally = scratch_path(outside, "tally");
    g_setenv("CRASHES_TALLY", tally, true);
    return world_run("crashes", cases, G_N_ELEMENTS(cases));
}
