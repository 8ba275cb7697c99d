/* Parsing crash reports, and telling which are one bug. */
#include "core/findings/record/group.h"

#include <string.h>

#define READ_OVERFLOW                                                                \
    "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000018\n" \
    "READ of size 1 at 0x602000000018 thread T0\n"
#define WRITE_OVERFLOW                                                               \
    "==7==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x602000000018\n" \
    "WRITE of size 1 at 0x602000000018 thread T0\n"
#define WILD_READ                                                            \
    "==7==ERROR: AddressSanitizer: SEGV on unknown address 0x6021ffff0000\n" \
    "==7==The signal is caused by a READ memory access.\n"
#define ABORT "==7==ERROR: vivo: ABRT\n"
#define RECURSION "==7==ERROR: vivo: stack-overflow\n"
#define HANG "==7==ERROR: vivo: timeout\n"

static Report *parse(const char *text)
{
    return report_parse(text, strlen(text));
}

/* `frames` is "name:line ...", innermost first; main is the host's. */
static Report *crash(const char *heading, const char *frames)
{
    g_autoptr(GString) text = g_string_new(heading);
    g_auto(GStrv) words = g_strsplit(frames, " ", -1);
    for (int i = 0; words[i]; i++) {
        g_auto(GStrv) parts = g_strsplit(words[i], ":", 2);
        g_string_append_printf(text, "    #%d in %s at a.c:%s%s\n", i, parts[0], parts[1],
                               g_str_has_prefix(parts[0], "main") ? " [host]" : "");
    }
    return parse(text->str);
}

static const Frame *frame_at(const GPtrArray *stack, guint index)
{
    g_assert_cmpuint(index, <, stack->len);
    return stack->pdata[index];
}

static void test_all_stacks_are_parsed(void)
{
    g_autoptr(Report) report =
        parse("    #0 is what the program printed\n"
              "==7==ERROR: AddressSanitizer: attempting double-free on 0x602000000010\n"
              "    #0 0x5f7eb2  (/a dir/tool+0xa3eb2) (BuildId: 4e6b)\n"
              "    #1 in drop at src/a b.c:12:5\n"
              "    #2 in main at tool.c:3 [host]\n\n"
              "0x602000000010 is located 0 bytes inside of 8-byte region\n"
              "freed by thread T0 here:\n    #0 in first_drop at a.c:7\n\n"
              "previously allocated by thread T0 here:\n    #0 in make at a.c:2\n\n"
              "Thread T1 created by T0 here:\n    #0 in spawn at a.c:9\n"
              "SUMMARY: AddressSanitizer: double-free (/a dir/tool+0xa3eb2)\n");
    g_assert_cmpstr(report->kind, ==, "double-free");
    g_assert_cmpuint(report->stack->len, ==, 3);
    g_assert_cmpstr(frame_at(report->stack, 0)->module, ==, "/a dir/tool");
    g_assert_cmphex(frame_at(report->stack, 0)->offset, ==, 0xa3eb2);
    g_assert_cmpint(frame_at(report->stack, 2)->owner, ==, FRAME_HOST);
    g_assert_cmpstr(report_place(report)->file, ==, "src/a b.c");
    g_assert_cmpuint(report_place(report)->line, ==, 12);
    g_assert_cmpuint(report_place(report)->column, ==, 5);
    g_assert_cmpstr(frame_at(report->freed, 0)->function, ==, "first_drop");
    g_assert_cmpuint(report->allocated->len, ==, 1);
}

static void test_each_kind_gets_its_class(void)
{
    static const struct {
        const char *text, *kind;
        CrashClass class;
    } cases[] = {
        {READ_OVERFLOW, "heap-buffer-overflow", CRASH_MEMORY},
        {WILD_READ, "SEGV", CRASH_MEMORY},
        {"==7==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000008\n", "SEGV",
         CRASH_SIGNAL},
        {ABORT, "ABRT", CRASH_SIGNAL},
        {"t: t.c:9: int f(int): Assertion `c > 5' failed.\n" ABORT, "assertion-failure",
         CRASH_ASSERTION},
        {"t.c:1:2: runtime error: shift exponent 80 is too large\n"
         "SUMMARY: UndefinedBehaviorSanitizer: invalid-shift-exponent t.c:1:2 in\n",
         "invalid-shift-exponent", CRASH_UNDEFINED},
        {"==7==ERROR: LeakSanitizer: detected memory leaks\n"
         "SUMMARY: AddressSanitizer: 102 byte(s) leaked in 2 allocation(s).\n",
         "memory-leak", CRASH_LEAK},
        {"==7==ERROR: AddressSanitizer: requested allocation size 0x4000000000000 exceeds\n"
         "SUMMARY: AddressSanitizer: allocation-size-too-big\n",
         "allocation-size-too-big", CRASH_EXHAUSTION},
        {RECURSION, "stack-overflow", CRASH_RECURSION},
        {HANG, "timeout", CRASH_HANG},
        {"", "unknown", CRASH_UNKNOWN},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Report) report = parse(cases[i].text);
        g_assert_cmpstr(report->kind, ==, cases[i].kind);
        g_assert_cmpint(report->class, ==, cases[i].class);
    }
}

static void test_a_huge_report_is_cut_to_the_limits(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    while (text->len < 4 * REPORT_MAX_TEXT)
        g_string_append_len(text, "noise\0", 6);
    g_string_append(text, "\n" RECURSION);
    for (int i = 0; i < 2 * REPORT_MAX_FRAMES; i++)
        g_string_append(text, "    #1 in f at a.c:1\n");
    g_autoptr(Report) report = report_parse(text->str, text->len);
    g_assert_cmpint(report->class, ==, CRASH_RECURSION);
    g_assert_cmpuint(report->stack->len, ==, REPORT_MAX_FRAMES);
    g_assert_cmpuint(strlen(report->text), ==, REPORT_MAX_TEXT);
}

static void test_any_text_parses_the_same_twice(void)
{
    g_auto(GStrv) pieces = g_strsplit(READ_OVERFLOW "|" ABORT "|" RECURSION "|" HANG
                                                    "|    #1 |0x1f |in |f| at |a.c|:|12| [host]|"
                                                    "(|+0x|)|\n|\n|SUMMARY: |: |\xff|Assertion `|' "
                                                    "failed|freed by thread|    #2 in g at a.c:3\n",
                                      "|", -1);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = 0; i < 40; i++)
            g_string_append(text, pieces[g_rand_int_range(random, 0, g_strv_length(pieces))]);
        g_autoptr(Report) report = parse(text->str);
        g_autoptr(Report) again = parse(report->text);
        g_assert_true(group_same_crash(report, again, NULL));
    }
}

typedef struct {
    const char *heading, *frames, *other_heading, *other_frames;
    bool same_bug, same_crash;
} Pair;

static void test_crashes_of_one_bug_are_grouped(void)
{
    static const Pair pairs[] = {
        /* Lines and hosts do not matter. */
        {READ_OVERFLOW, "a:1 b:2 main:3", READ_OVERFLOW, "a:8 b:9 main2:3", true, true},
        {READ_OVERFLOW, "a:1 b:2 c:3 d:4", READ_OVERFLOW, "a:1 b:2 c:3 e:4", true, true},
        {READ_OVERFLOW, "a:1 main:3", READ_OVERFLOW, "a:1 wrapper:2 main:3", true, true},
        {READ_OVERFLOW, "a:1 b:2", WRITE_OVERFLOW, "a:5 b:2", false, false},
        {READ_OVERFLOW, "a:1 b:2", READ_OVERFLOW, "x:1 y:2", false, false},
        {READ_OVERFLOW, "a:1 b:2", ABORT, "a:1 b:2", false, false},
        /* One wild index, wherever it lands. */
        {READ_OVERFLOW, "a:1 b:2", WILD_READ, "a:1 b:2", true, true},
        {READ_OVERFLOW, "a:1 b:2", WILD_READ, "a:5 b:2", false, true},
        /* A recursive parser, at two depths. */
        {READ_OVERFLOW, "text:1 value:2 parse:3", READ_OVERFLOW,
         "text:1 value:2 array:4 value:5 parse:3", true, true},
        /* Renamed, and moved into a helper; but not further. */
        {READ_OVERFLOW, "a:1 b:2 c:3", READ_OVERFLOW, "renamed:1 b:2 c:3", false, true},
        {READ_OVERFLOW, "a__alias:1 b__alias:2", READ_OVERFLOW, "a:1 b:2", true, true},
        {READ_OVERFLOW, "a:1 b:2", READ_OVERFLOW, "helper:7 a:1 b:2", false, true},
        {READ_OVERFLOW, "a:1 b:2", READ_OVERFLOW, "x:6 y:7 a:1 b:2", false, false},
        {RECURSION, "leaf:1 a:2 b:3 a:2 b:3 a:2 b:3 a:2 b:3", RECURSION,
         "c:1 b:3 c:1 b:3 c:1 b:3 c:1 b:3", true, true},
        {RECURSION, "a:1 a:1 a:1 a:1", RECURSION, "b:1 b:1 b:1 b:1", false, false},
        {HANG, "step:1 loop:2 main:3", HANG, "loop:4 main:3", true, true},
        {"Assertion `n > 0' failed.\n" ABORT, "a:1", "Assertion `size > 0' failed.\n" ABORT, "a:2",
         false, true},
        {"Assertion `n > 0' failed.\n" ABORT, "a:1", "Assertion `p' failed.\n" ABORT, "a:2", false,
         false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        const Pair *pair = &pairs[i];
        g_test_message("%s against %s", pair->frames, pair->other_frames);
        g_autoptr(Report) a = crash(pair->heading, pair->frames);
        g_autoptr(Report) b = crash(pair->other_heading, pair->other_frames);
        g_assert_cmpint(group_same_bug(a, b), ==, pair->same_bug);
        g_assert_cmpint(group_same_bug(b, a), ==, pair->same_bug);
        g_assert_cmpint(group_same_crash(a, b, NULL), ==, pair->same_crash);
    }
}

static void test_id_is_the_same_at_every_point(void)
{
    g_autoptr(Report) report = crash(READ_OVERFLOW, "a:1 b:2 main:3");
    g_autofree char *inner = group_id(report, "a"), *outer = group_id(report, "b");
    g_assert_cmpstr(inner, ==, outer);
    g_assert_true(g_regex_match_simple("^[0-9a-f]{8}$", inner, 0, 0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/reports/all-stacks-are-parsed", test_all_stacks_are_parsed);
    g_test_add_func("/reports/each-kind-gets-its-class", test_each_kind_gets_its_class);
    g_test_add_func("/reports/a-huge-report-is-cut-to-the-limits",
                    test_a_huge_report_is_cut_to_the_limits);
    g_test_add_func("/reports/any-text-parses-the-same-twice", test_any_text_parses_the_same_twice);
    g_test_add_func("/reports/crashes-of-one-bug-are-grouped", test_crashes_of_one_bug_are_grouped);
    g_test_add_func("/reports/id-is-the-same-at-every-point", test_id_is_the_same_at_every_point);
    return g_test_run();
}
