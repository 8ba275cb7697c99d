/* One finding for each cause, and the verdict on it, in real hosts. */
#include "core/base/error.h"
#include "core/findings/record/category.h"
#include "core/findings/record/finding_write.h"
#include "core/findings/record/paths.h"
#include "core/findings/record/regroup.h"
#include "core/store/connection.h"
#include "tests/support/triage_world.h"

static guint count_findings(void)
{
    g_autoptr(GPtrArray) findings = findings_list(world.store, NULL, NULL);
    return findings->len;
}

static guint count_paths(const char *id)
{
    g_autoptr(Finding) finding = world_load(id);
    g_autoptr(GPtrArray) paths = finding_paths(finding);
    return paths->len;
}

static void assert_leads_to(const char *id, const char *expected)
{
    g_autoptr(Finding) finding = world_load(id);
    g_assert_cmpstr(finding->id, ==, expected);
}

static void assert_signatures_differ(const Finding *a, const Finding *b)
{
    g_auto(GStrv) left = finding_signatures(a), right = finding_signatures(b);
    g_assert_cmpstr(left[0], !=, right[0]);
}

static void test_two_bugs_behind_one_helper(void)
{
    g_autoptr(Finding) header = world_find("read_record", "data:H,len=1");
    g_assert_true(finding_mark(world.store, header->id, "false-positive", NULL, NULL));
    g_autoptr(Finding) body = world_find("read_record", "data:B,len=1");
    g_assert_cmpstr(header->id, !=, body->id);
    assert_signatures_differ(header, body);
    assert_state(body, "open");

    g_autoptr(GPtrArray) rows = findings_list_apart(world.store, NULL, NULL);
    g_assert_true(g_str_has_prefix(((Finding *)rows->pdata[0])->caller, "read_body:"));
    g_assert_true(g_str_has_prefix(((Finding *)rows->pdata[1])->caller, "read_header:"));
}

static void test_one_bug_with_three_callers_is_split_and_joined(void)
{
    g_autoptr(Finding) key = world_find("read_line", "data:k,len=1");
    g_autoptr(Finding) table = world_find("read_line", "data:[,len=1");
    g_autoptr(Finding) value = world_find("read_line", "data:=,len=1");
    g_assert_cmpuint(count_findings(), ==, 1);
    g_assert_cmpuint(count_paths(key->id), ==, 3);

    g_autoptr(GPtrArray) parts =
        finding_split_as_asked(world.store, key->id, (const char *[]){"2", NULL}, NULL);
    const Finding *part = parts->pdata[1];
    g_assert_cmpuint(count_paths(key->id), ==, 2);
    g_assert_cmpstr(world_take("read_line", "data:[a,len=2", OUTCOME_CRASHED).id, ==, part->id);
    g_assert_cmpstr(world_take("read_line", "data:=a,len=2", OUTCOME_CRASHED).id, ==, key->id);

    g_autoptr(GError) error = NULL;
    g_assert_true(finding_mark(world.store, part->id, "false-positive", "meant", NULL));
    g_assert_true(finding_mark(world.store, key->id, "open", NULL, NULL));
    g_assert_false(finding_join(world.store, key->id, part->id, REGROUP_SETTLED, &error));
    assert_error_mentions(error, VIVO_ERROR_USAGE, "mark them alike");
    g_assert_true(finding_mark(world.store, key->id, "auto", NULL, NULL));
    g_assert_true(finding_join(world.store, key->id, part->id, REGROUP_SETTLED, NULL));
    g_autoptr(Finding) joined = world_load(part->id);
    g_assert_cmpstr(joined->id, ==, key->id);
    g_assert_cmpint(joined->state, ==, FINDING_FALSE_POSITIVE);
    g_assert_cmpstr(joined->note, ==, "meant");
}

static void test_a_peek_is_one_bug(void)
{
    g_autoptr(Finding) first = world_find("read_item", "data:,len=0");
    g_autoptr(Finding) tag = world_find("read_item", "data:T,len=1");
    g_assert_cmpstr(first->id, ==, tag->id);
    g_assert_cmpuint(count_paths(first->id), ==, 2);
}

static void test_two_bugs_in_one_function(void)
{
    g_autoptr(Finding) first_digit = world_find("read_escapes", "data:x,len=1");
    g_autoptr(Finding) second_digit = world_find("read_escapes", "data:x1,len=2");
    g_autoptr(Finding) control = world_find("read_escapes", "data:c,len=1");
    g_assert_cmpstr(first_digit->id, ==, second_digit->id);
    g_assert_cmpstr(first_digit->id, !=, control->id);
    assert_signatures_differ(first_digit, control);
}

static void test_reads_behind_a_string_are_one_bug(void)
{
    g_autoptr(Finding) in_branch = world_find("count_units", "text:W");
    g_autoptr(Finding) in_loop = world_find("count_units", "text:WaW");
    g_assert_cmpstr(in_branch->id, ==, in_loop->id);
    g_assert_cmpuint(count_paths(in_branch->id), ==, 2);
}

static void assert_category(const Finding *finding, const char *category)
{
    g_assert_cmpstr(category_name(finding->category), ==, category);
}

static void test_an_overrun_of_the_hosts_buffer(void)
{
    g_autoptr(Finding) untold =
        world_find("copy_word", "data:0123456789012345678901234567890123,len=34");
    assert_category(untold, "misuse");
    g_autoptr(Analysis) analysis =
        analysis_new(world.store, untold, world.target, world.config, NULL, NULL);
    g_assert_cmpuint(analysis->suggestions->len, ==, 0);
    g_autoptr(Finding) told = world_find("copy_bounded", "data:012345678901,len=12");
    assert_category(told, "bug");
    assert_analysis(told, LEANING_BUG, NULL);
}

static void test_a_crash_in_a_later_call_is_a_bug(void)
{
    g_autoptr(Finding) finding = world_find("list_parse", "data:5,len=1");
    g_assert_true(finding->after_return);
    assert_category(finding, "bug");
}

static void test_a_missing_terminator(void)
{
    g_autoptr(Finding) finding = world_find("count_entities", "str:a&,len=2");
    assert_analysis(finding, LEANING_MISUSE, "string(str)");
}

/* The release went by three frames, and its reports name no cause. */
static void store_as_the_release_did(void)
{
    g_assert_true(store_run_script(world.store,
                                   "UPDATE finding_inputs SET evidence = NULL, leaning = 0,"
                                   " build = 1, report = replace(report, 'NOTE: vivo', '');"
                                   "UPDATE findings SET regrouped = 0, build = 1",
                                   NULL));
}

static void test_findings_of_the_release_are_regrouped(void)
{
    g_autoptr(Finding) header = world_find("read_record", "data:H,len=1");
    g_autoptr(Finding) body = world_find("read_record", "data:B,len=1");
    g_assert_true(finding_join(world.store, header->id, body->id, REGROUP_SETTLED, NULL));
    g_assert_true(store_run_script(world.store, "DELETE FROM finding_aliases", NULL));
    g_assert_true(finding_mark(world.store, header->id, "false-positive", NULL, NULL));
    g_autoptr(Finding) key = world_find("read_line", "data:k,len=1");
    g_autoptr(Finding) table = world_find("read_line", "data:[,len=1");
    g_autoptr(GPtrArray) parts =
        finding_split_as_asked(world.store, key->id, (const char *[]){NULL}, NULL);
    store_as_the_release_did();

    g_assert_true(triage_recheck(world.store, world.config, world.target, NULL, NULL));
    g_assert_cmpuint(count_findings(), ==, 3);
    assert_state(header, "false-positive");
    assert_state(body, "open");
    g_autoptr(Finding) joined = world_load(key->id);
    assert_leads_to(((Finding *)parts->pdata[1])->id, joined->id);
    assert_category(joined, "bug");
}

/* It changes the source, so it comes last. */
static void test_an_edit_shows_what_belongs_together(void)
{
    g_autoptr(Finding) hex = world_find("read_escapes", "data:xc,len=2");
    g_autoptr(Finding) letters = world_find("widen", "data:abcd,len=4");
    g_autoptr(Finding) digits = world_find("widen", "data:0123,len=4");
    g_autoptr(Finding) key = world_find("read_line", "data:k,len=1");
    g_autoptr(Finding) table = world_find("read_line", "data:[,len=1");
    g_assert_cmpuint(count_findings(), ==, 4);
    world_edit("sed -i \"s/^        case 'x':/&\\nif (at + 2 >= len)\\nbreak;/;"
               " s/calloc(1, len + 2)/calloc(2, len + 1)/;"
               " s/return skip_word(data, len) + 2/return 2/\" causes.c");

    /* Its input now runs into the function's other bug. */
    assert_verdict(hex, "other-crash");
    assert_state(hex, "fixed");
    g_autoptr(Finding) control = world_find("read_escapes", "data:c,len=1");
    g_assert_cmpint(control->state, ==, FINDING_OPEN);
    g_assert_cmpuint(control->count, ==, 2);

    g_autoptr(Finding) block = world_load(letters->id);
    assert_leads_to(digits->id, block->id);
    assert_state(block, "fixed");

    assert_state(key, "open");
    g_assert_cmpuint(count_paths(key->id), ==, 1);
    g_assert_cmpuint(count_findings(), ==, 5);
}

int main(int argc, char **argv)
{
    static const WorldCase cases[] = {
        {"/causes/two-bugs-behind-one-helper", test_two_bugs_behind_one_helper},
        {"/causes/one-bug-with-three-callers-is-split-and-joined",
         test_one_bug_with_three_callers_is_split_and_joined},
        {"/causes/a-peek-is-one-bug", test_a_peek_is_one_bug},
        {"/causes/two-bugs-in-one-function", test_two_bugs_in_one_function},
        {"/causes/reads-behind-a-string-are-one-bug", test_reads_behind_a_string_are_one_bug},
        {"/causes/an-overrun-of-the-hosts-buffer", test_an_overrun_of_the_hosts_buffer},
        {"/causes/a-crash-in-a-later-call-is-a-bug", test_a_crash_in_a_later_call_is_a_bug},
        {"/causes/a-missing-terminator", test_a_missing_terminator},
        {"/causes/findings-of-the-release-are-regrouped",
         test_findings_of_the_release_are_regrouped},
        {"/causes/an-edit-shows-what-belongs-together", test_an_edit_shows_what_belongs_together},
    };
    g_test_init(&argc, &argv, NULL);
    return world_run("causes", cases, G_N_ELEMENTS(cases));
}
