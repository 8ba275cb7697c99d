/* What plain clang's AddressSanitizer reports, vivo reports. Each test builds a program of
 * tests/fixtures/sanitized in both ways, and compares. */

#include <string.h>

#include "core/args/lang/spec.h"
#include "core/args/lang/values.h"
#include "core/engine/runner.h"
#include "core/findings/record/group.h"
#include "tests/support/scratch.h"

#define LAYOUTS 200
#define LAYOUTS_THOROUGH 5000 /* with `-m thorough` */

static struct {
    Scratch *plain;
    Scratch *folder;
    Config *config;
    Target *target;
} world;

static void set_up(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *fixture = source_path("tests/fixtures/sanitized");
    world.plain = scratch_new();
    world.folder = scratch_new();
    g_assert_true(files_copy(fixture, world.plain, NULL));
    g_assert_true(files_copy(fixture, world.folder, NULL));
    scratch_run(world.plain, "make CC='" VIVO_LLVM_BINDIR "/clang -fsanitize=address'");
    g_autoptr(Project) project = project_open(world.folder, &error);
    g_assert_no_error(error);
    world.config = project_load_config(project, &error);
    g_assert_no_error(error);
    world.target = target_open(project, world.config, NULL, &error);
    g_assert_no_error(error);
}

static char *run_plain(const char *options, const char *program, const char *argument)
{
    g_autofree char *command = g_strdup_printf(
        "ASAN_OPTIONS=symbolize=0:%s setarch -R ./%s %s 2>&1; true", options, program, argument);
    return scratch_output(world.plain, command);
}

static Report *report_of(const char *text)
{
    return report_parse(text, strlen(text));
}

static Point *make_point(const char *name, PointUntil until)
{
    g_autoptr(GError) error = NULL;
    const Program *program = target_program(world.target);
    const Function *function = program_find(program, name, &error);
    g_assert_no_error(error);
    g_autoptr(ArgSpec) spec =
        arg_spec_compile_text(program_signature(program, function), "data, size",
                              (const char *[]){"count(data) == size", NULL}, &error);
    g_assert_no_error(error);
    return point_new_from_spec(world.target, world.config, name, function->index, spec, until, 0);
}

static Recording *record(const Point *point)
{
    g_autoptr(GError) error = NULL;
    Recording *recording = recording_new(point, NULL, NULL, &error);
    g_assert_no_error(error);
    return recording;
}

static Runner *freeze(Point *point, const HostCall *call)
{
    g_autoptr(GError) error = NULL;
    Runner *runner = runner_new(point, call, ENGINE_AUTO, NULL, &error);
    g_assert_no_error(error);
    return runner;
}

static Outcome run_frozen(Runner *runner, const char *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ExecResult) result = runner_run_input(runner, input, strlen(input), &error);
    g_assert_no_error(error);
    return result->outcome;
}

/* As a campaign checks each new seed. */
static bool crashes_when_checked(Runner *runner, const Point *point, const HostCall *call,
                                 const char *input)
{
    g_autoptr(ArgValues) values =
        arg_values_decode(point->spec, host_call_values(call), input, strlen(input));
    RunnerCheck check;
    g_assert_true(runner_check(runner, values, &check, NULL));
    return check.verdict == RUNNER_CRASHED;
}

static Report *run_fresh(const Point *point, const HostCall *call, const char *input, Heap heap)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(ArgValues) values =
        arg_values_decode(point->spec, host_call_values(call), input, strlen(input));
    g_autoptr(ExecResult) result = shadow_run_on_heap(point, call, values, heap, NULL, &error);
    g_assert_no_error(error);
    Report *report = report_symbolize(result->report, target_program(world.target),
                                      target_symbolizer(world.target));
    g_assert_cmpint(outcome_is_failure(result->outcome), ==, report->class != CRASH_UNKNOWN);
    return report;
}

static void test_reads_beside_blocks(void)
{
    unsigned layouts = g_test_thorough() ? LAYOUTS_THOROUGH : LAYOUTS;
    g_autofree char *count = g_strdup_printf("%u", layouts);
    g_autofree char *output = run_plain("detect_leaks=0", "layouts", count);
    g_auto(GStrv) reported = g_strsplit(g_strchomp(output), "\n", -1);
    g_assert_cmpuint(g_strv_length(reported), >, layouts * 20);

    g_autoptr(Point) point = make_point("read_beside", POINT_UNTIL_RETURN);
    g_autoptr(Recording) recording = record(point);
    g_autoptr(Runner) runner = freeze(point, recording->calls->pdata[0]);
    for (char **line = reported; *line; line++) {
        if (run_frozen(runner, *line) != OUTCOME_CRASHED)
            g_test_fail_printf("the arena misses the read at seed and offset %s", *line);
    }
    for (unsigned seed = 0; seed < layouts; seed++) {
        g_autofree char *inside = g_strdup_printf("%u 0", seed);
        g_assert_cmpint(run_frozen(runner, inside), ==, OUTCOME_FINISHED);
    }
    g_test_message("%u reads", g_strv_length(reported));
}

static void assert_same_report(const Report *plain, const Report *seen)
{
    g_assert_cmpstr(seen->kind, ==, plain->kind);
    g_assert_cmpstr(seen->access, ==, plain->access);
    g_assert_cmpint(report_place(seen) != NULL, ==, plain->stack->len > 0);
    if (!g_str_has_prefix(plain->kind, "heap-") && !g_str_has_suffix(plain->kind, "-free"))
        return;
    g_assert_cmpint(seen->allocated->len > 0, ==, plain->allocated->len > 0);
    g_assert_cmpint(seen->freed->len > 0, ==, plain->freed->len > 0);
}

static void test_kinds_of_error(void)
{
    g_autofree char *listing = run_plain("detect_leaks=0", "errors", "");
    g_auto(GStrv) names = g_strsplit(g_strchomp(listing), "\n", -1);
    g_autoptr(Point) point = make_point("commit_error", POINT_UNTIL_RETURN);
    g_autoptr(Recording) recording = record(point);
    const HostCall *call = recording->calls->pdata[0];
    g_autoptr(Runner) runner = freeze(point, call);
    for (char **name = names; *name; name++) {
        g_autofree char *output =
            run_plain("detect_leaks=0:detect_stack_use_after_return=1", "errors", *name);
        g_autoptr(Report) plain = report_of(output);
        g_test_message("%s: %s", *name, plain->kind);
        bool correct = g_str_has_prefix(*name, "no_");
        g_assert_cmpint(plain->class == CRASH_UNKNOWN, ==, correct);

        g_autoptr(Report) fresh = run_fresh(point, call, *name, HEAP_SANITIZER);
        assert_same_report(plain, fresh);
        g_assert_cmpint(crashes_when_checked(runner, point, call, *name), ==, !correct);
        /* A rewound execution does not look for this. */
        if (g_str_equal(plain->kind, "stack-use-after-return"))
            continue;

        /* Twice, since the first may leave poison behind. */
        for (int i = 0; i < 2; i++)
            g_assert_cmpint(run_frozen(runner, *name), ==,
                            correct ? OUTCOME_FINISHED : OUTCOME_CRASHED);
        g_autoptr(Report) in_arena = run_fresh(point, call, *name, HEAP_ARENA);
        assert_same_report(plain, in_arena);
        g_assert_true(group_same_bug(fresh, in_arena));
    }
}

static void compare_leaks(const Point *point, const HostCall *call, const char *letter)
{
    g_test_message("%s in %s with %s", point->name, call->host, letter);
    g_autofree char *output = run_plain("detect_leaks=1", call->host, letter);
    g_autoptr(Report) plain = report_of(output);
    g_assert_cmpint(plain->class, ==, g_ascii_isupper(*letter) ? CRASH_LEAK : CRASH_UNKNOWN);
    g_autoptr(Report) seen = run_fresh(point, call, letter, HEAP_SANITIZER);
    g_assert_cmpstr(seen->kind, ==, plain->kind);
}

/* In the hosts of both levels of optimisation. `leaking` is the letter that makes it leak, or NULL.
 */
static void compare_leaks_of(const char *function, PointUntil until, const char *leaking)
{
    g_autoptr(Point) point = make_point(function, until);
    point->check_leaks = true;
    g_autoptr(Recording) recording = record(point);
    g_assert_cmpuint(recording->calls->len, ==, 2);
    for (unsigned i = 0; i < recording->calls->len; i++) {
        compare_leaks(point, recording->calls->pdata[i], "x");
        if (leaking)
            compare_leaks(point, recording->calls->pdata[i], leaking);
    }
}

static void test_leaks_of_the_point_itself(void)
{
    compare_leaks_of("lose_from_variable", POINT_UNTIL_RETURN, "V");
    compare_leaks_of("lose_from_struct", POINT_UNTIL_RETURN, "S");
    compare_leaks_of("return_one_of_two", POINT_UNTIL_RETURN, "R");
}

static void test_what_the_caller_gets_is_no_leak(void)
{
    compare_leaks_of("return_pair", POINT_UNTIL_RETURN, NULL);
    compare_leaks_of("fill_callers_struct", POINT_UNTIL_RETURN, NULL);
    compare_leaks_of("fill_when_inlined", POINT_UNTIL_RETURN, NULL);
    compare_leaks_of("fill_and_jump", POINT_UNTIL_RETURN, NULL);
}

static void test_leaks_after_the_return(void)
{
    compare_leaks_of("pair_new", POINT_UNTIL_EXIT, "M");
    compare_leaks_of("pair_new", POINT_UNTIL_LAST_USE, "M");
}

static void test_giving_up_is_no_leak(void)
{
    g_autoptr(Point) point = make_point("pair_new", POINT_UNTIL_EXIT);
    point->check_leaks = true;
    g_autoptr(Recording) recording = record(point);
    g_autoptr(Report) report = run_fresh(point, recording->calls->pdata[0], "q", HEAP_SANITIZER);
    g_assert_cmpint(report->class, ==, CRASH_UNKNOWN);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    set_up();
    g_test_add_func("/sanitized-hosts/reads-beside-blocks", test_reads_beside_blocks);
    g_test_add_func("/sanitized-hosts/kinds-of-error", test_kinds_of_error);
    g_test_add_func("/sanitized-hosts/leaks-of-the-point-itself", test_leaks_of_the_point_itself);
    g_test_add_func("/sanitized-hosts/what-the-caller-gets-is-no-leak",
                    test_what_the_caller_gets_is_no_leak);
    g_test_add_func("/sanitized-hosts/leaks-after-the-return", test_leaks_after_the_return);
    g_test_add_func("/sanitized-hosts/giving-up-is-no-leak", test_giving_up_is_no_leak);
    int status = g_test_run();
    target_unref(world.target);
    config_unref(world.config);
    scratch_free(world.plain);
    scratch_free(world.folder);
    return status;
}
