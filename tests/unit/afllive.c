/* Reading AFLLive's configuration, and saying it in vivo's words. */
#include "core/base/error.h"
#include "core/tagging/afllive_point.h"
#include "tests/support/c_types.h"
#include "tests/support/scratch.h"

static void note_warning(G_GNUC_UNUSED TaskEvent event, const char *text, void *warnings)
{
    g_string_append_printf(warnings, "%s\n", text);
}

/* With ' for ", to spare the escapes. */
static AflLive *parse(const char *text, Task *task, GError **error)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return afllive_parse("a.json", json, strlen(json), task, error);
}

/* `point` is "FUZZ: REQUIRE" of the one target, or NULL if that is left out. */
static void expect(const Signature *signature, const char *text, const char *point,
                   const char *warning)
{
    g_autoptr(GString) warnings = g_string_new(NULL), fuzz = g_string_new(NULL),
                       require = g_string_new(NULL);
    g_autoptr(Task) task = task_new(note_warning, warnings);
    g_autoptr(GError) error = NULL;
    g_autoptr(AflLive) file = parse(text, task, &error);
    g_assert_no_error(error);
    g_assert_cmpuint(file->targets->len, ==, point != NULL);
    if (point) {
        g_assert_true(afllive_translate(file->targets->pdata[0], signature, fuzz, require, task));
        g_string_append_printf(fuzz, ": %s", require->str);
        g_assert_cmpstr(fuzz->str, ==, point);
    }
    if (!warning || !strstr(warnings->str, warning))
        g_assert_cmpstr(warnings->str, ==, warning ? warning : "");
}

static const Signature *signature(void)
{
    return c_signature("f", "s", c_pointer(&c_char), "v", c_pointer(&c_unsigned), "n", &c_size,
                       NULL);
}

#define SKIPPING(skip, constraints) \
    "{'targets': ['f'], 'skip': {'f': " skip "}, 'constraints': {'f': [" constraints "]}}"

static void test_published_forms_become_points(void)
{
    static const char *const cases[][3] = {
        {"\ufeff{'root': '/opt/afllive', 'typeinfo_file': 't.json', 'fork_on_init': true,"
         " 'targets': ['f', 'f'], 'skip': null}",
         "s, v, n: "},
        {SKIPPING("[1, 2]", "{'lhs': 0, 'rel': 'eq', 'is_file': true}"), "s: is_file(s)"},
        {SKIPPING("[0.0]", "{'lhs': 0, 'rel': 'eq', 'rhs': 1.0}"), "v, n: count(v) == n"},
        {SKIPPING("[0, 1]", "{'lhs': 0, 'rel': 'le', 'rhs': {'constant': 18446744073709551614}}"),
         "n: n <= 18446744073709551614"},
        {"{'targets': ['f'], 'skip': {'src/a.c:f': [0, 1]}}", "n: "},
        {"{'targets': ['b.c:f'], 'skip': {'a.c:f': [0]}}",
         "s, v, n: ", "a.c:f: ignored its \"skip\""},
        {"{'targets': ['f'], 'skips': {}}", "s, v, n: ", "did you mean \"skip\"?"},
        {SKIPPING("['0']", ""), NULL, "other than a position"},
        {SKIPPING("[1, 2]", "{'lhs': 0, 'rel': 'eq', 'rhs': 'file'}"),
         "s: ", "left out constraint 1"},
        {SKIPPING("[1, 2]", "{'lhs': 0, 'rel': 'eq', 'rhs': 1}"), "s: ", "its \"rhs\" is none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect(signature(), cases[i][0], cases[i][1], cases[i][2]);
}

#define ELEMENTS_UP_TO_9 "{'lhs': 0, 'rel': 'le', 'rhs': {'constant': 9}, 'deref': true}"

static void test_deref_constrains_the_elements(void)
{
    expect(signature(), SKIPPING("[0, 2]", ELEMENTS_UP_TO_9), "v: count(v) == 1 && *v <= 9", NULL);
    expect(signature(),
           SKIPPING("[0, 2]", "{'lhs': 0, 'rel': 'eq', 'rhs': {'constant': 1}}, " ELEMENTS_UP_TO_9),
           "v: count(v) == 1 && *v <= 9", NULL);
    expect(signature(), SKIPPING("[0]", "{'lhs': 0, 'rel': 'eq', 'rhs': 1}, " ELEMENTS_UP_TO_9),
           "v, n: count(v) == n && v[*] <= 9", NULL);
}

/* It has a position in "skip", but no number in a constraint. */
static void test_a_large_result_shifts_only_skip(void)
{
    Signature large = *signature();
    large.result = c_record(TYPE_STRUCT, "Large", 24, (Field[]){{0}});
    expect(&large, SKIPPING("[1]", "{'lhs': 0, 'rel': 'eq', 'rhs': 1}"), "v, n: count(v) == n",
           NULL);
}

static void expect_refusal(const char *text, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(parse(text, NULL, &error));
    assert_error_mentions(error, VIVO_ERROR_USAGE, message);
}

static void test_malformed_files_are_refused(void)
{
    expect_refusal("", "a.json:1: not JSON");
    expect_refusal("[]", "no list of \"targets\"");
    expect_refusal("{'targets': [], 'skip': [0]}", "\"skip\" is not like");
    expect_refusal("{'targets': [], 'skip': {'f': 0}}", "must be a list");
    expect_refusal("{'targets': [], 'max_millis': '5'}", "\"max_millis\" must be");
    expect_refusal("{'targets': [], 'max_millis': 9000000000000000000}", "\"max_millis\" must be");
    expect_refusal("{'targets': [], 'exit_on_ret': 'yes'}", "true or false");
}

static void expect_list_refused(const char *start, unsigned count, const char *end,
                                const char *message)
{
    g_autoptr(GString) text = g_string_new(start);
    for (unsigned i = 1; i < count; i++)
        g_string_append(text, "0,");
    expect_refusal(g_string_append(text, end)->str, message);
}

static void test_files_past_a_limit_are_refused(void)
{
    expect_list_refused("{'targets': [", AFLLIVE_MAX_TARGETS + 1, "0]}", "limit of 2000 targets");
    expect_list_refused("{'targets': [], 'constraints': {'f': [", AFLLIVE_MAX_LIST + 1, "0]}}",
                        "at most 256");
    g_autofree char *deep = g_strnfill(AFLLIVE_MAX_SIZE, '[');
    expect_refusal(deep, "depth");
    g_autoptr(GError) error = NULL;
    g_assert_null(afllive_load("/dev/zero", NULL, &error));
    assert_error_mentions(error, VIVO_ERROR_USAGE, "limit of 1 MiB");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/afllive/published-forms-become-points", test_published_forms_become_points);
    g_test_add_func("/afllive/deref-constrains-the-elements", test_deref_constrains_the_elements);
    g_test_add_func("/afllive/a-large-result-shifts-only-skip",
                    test_a_large_result_shifts_only_skip);
    g_test_add_func("/afllive/malformed-files-are-refused", test_malformed_files_are_refused);
    g_test_add_func("/afllive/files-past-a-limit-are-refused", test_files_past_a_limit_are_refused);
    return g_test_run();
}
