#include "core/project/config.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/project/config_edit.h"
#include "core/project/config_keys.h"
#include "core/project/project.h"
#include "tests/support/scratch.h"

#define MINIMAL "[project]\nbuild = make\n"

static const char whole[] = "# A comment\n"
                            "[project]\n"
                            "build = CFLAGS='-O1' make # as typed\n"
                            "sanitizers = leak, address\n"
                            "record_time = 2m\n"
                            "[host \"a b\"]\n"
                            "run = ./tool x\n"
                            "input = x\n"
                            "[point \"f.c:f\"]\n"
                            "require = a == 1\n"
                            "until = 5ms\n"
                            "require = b <= 2\n"
                            "[revisions \"v1..v2\"]\n"
                            "run = ./old\n"
                            "run.a b = ./older\n";

static void check_whole(const char *text, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_parse(text, size, &error);
    g_assert_no_error(error);
    const ConfigProject *project = config_project(config);
    g_assert_cmpstr(project->build.text, ==, "CFLAGS='-O1' make # as typed");
    g_assert_null(project->tests.text);
    g_assert_cmpstr(project->sanitizers, ==, "address,leak");
    g_assert_cmpint(project->record_time_us, ==, 120000000);
    g_assert_cmpuint(project->memory_bytes, ==, 1 << 30);
    g_assert_cmpstr(config_find_host(config, "a b")->inputs.items[0].text, ==, "x");
    const ConfigPoint *point = config_find_point(config, "f.c:f");
    g_assert_cmpuint(point->line, ==, 9);
    g_assert_cmpuint(point->require.count, ==, 2);
    g_assert_cmpstr(point->require.items[1].text, ==, "b <= 2");
    g_assert_cmpuint(point->require.items[1].line, ==, 12);
    g_assert_true(point->until.kind == CONFIG_UNTIL_TIME && point->until.time_us == 5000);
    g_assert_cmpint(point->timeout_us, ==, 1000000);
    g_assert_cmpstr(config_revisions_run(config_revisions(config, 0), "a b"), ==, "./older");
    g_assert_cmpstr(config_revisions_run(config_revisions(config, 0), "other"), ==, "./old");
}

static void test_as_people_save_it(void)
{
    static const char *const changes[][2] = {
        {"\n", "\n"},
        {"\n", "\r\n"},
        {"\n", "\r"},
        {"\n", "\r\r\n"},
        {"\n", " \t\n\t"},
        {"\n", "\u00a0\n"},
        {" = ", "\t=\t"},
        {" = ", "="},
        {"# A", "\ufeff# A"},
        {"older\n", "older"},
        {"require", "REQUIRE"},
        {"[point ", "[ Point\t"},
        {"\"f.c:f\"", "\u201cf.c:f\u201d"},
        {"\"f.c:f\"", "f.c:f"},
        {"record_time", "Record-Time"},
        {"leak, address", "Address Leak"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++) {
        g_autoptr(GString) text = g_string_new(whole);
        g_assert_cmpuint(g_string_replace(text, changes[i][0], changes[i][1], 0), >, 0);
        check_whole(text->str, text->len);
    }
    size_t size;
    g_autofree char *wide = g_convert(whole, -1, "UTF-16", "UTF-8", NULL, &size, NULL);
    check_whole(wide, size);
}

static void expect_refusal(const char *text, size_t size, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(config_parse(text, size, &error));
    assert_error_mentions(error, VIVO_ERROR_USAGE, message);
}

static void test_mistakes_are_refused_with_their_line(void)
{
    static const char *const cases[][2] = {
        {"", "vivo.conf:1: there is no [project]"},
        {"build = make", ":1: \"build\" is outside any section"},
        {"[project]\nbuild =\n", ":1: this [project] section has no build"},
        {"[project]\nbiuld = make", ":2: no key \"biuld\" in [project]; did you mean \"build\"?"},
        {MINIMAL "colour = red", "there are: build, tests"},
        {MINIMAL "fuzz = buf", "it belongs in a [point] section"},
        {MINIMAL "build = ninja", ":3: build is already set on line 2"},
        {MINIMAL "[piont \"f\"]", "did you mean \"point\"?"},
        {MINIMAL "[point]", ":3: this section needs a name"},
        {MINIMAL "[point \"f]", ":3: expected [section]"},
        {MINIMAL "[point \"f\"]\n[point \"f\"]", ":4: this section is already on line 3"},
        {MINIMAL "[host \"h\"]\n[point \"f\"]", ":3: this [host] section has no run"},
        {MINIMAL "[point \"f\"]\nuntil = retrun", "did you mean \"return\"?"},
        {MINIMAL "sanitizers = adress", "did you mean \"address\"?"},
        {MINIMAL "sanitizers = none, leak", "either"},
        {MINIMAL "timeout = 1s # long", "a comment needs a line of its own"},
        {MINIMAL "timeout = \"1s\"", "a value takes no quotes"},
        {MINIMAL "timeout = 0", "more than zero"},
        {MINIMAL "memory = 512", "give a unit"},
        {MINIMAL "[revisions \"a..b\"]\nrun.tol = x\n[host \"tool\"]\nrun = y",
         ":4: there is no [host \"tol\"]; did"},
        {MINIMAL "<<<<<<< HEAD", ":3: expected [section]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_refusal(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    expect_refusal(MINIMAL, sizeof MINIMAL, "NUL bytes");
    expect_refusal("\xff\xfe\x11\x22\x11\x22\x11\x22\x11\x22\x11", 11, "damaged UTF-16");
    g_autofree char *huge = g_strnfill(5 << 20, '#');
    expect_refusal(huge, 5 << 20, "limit of 4 MiB");
    expect_refusal(huge, 1 << 20, ":1: this line is longer than the limit of 64 KiB");
    expect_refusal(memset(huge, '\n', 1 << 20), 1 << 20, ":100001: the file is past the limit");
    g_autoptr(GString) many = g_string_new(MINIMAL);
    for (int i = 0; i <= 5000; i++)
        g_string_append_printf(many, "[point \"f%d\"]\n", i);
    expect_refusal(many->str, many->len, ":5003: the file is past the limit of 5000 [point]");
}

static void test_damaged_files_parse_or_name_a_line(void)
{
    static const char marks[] = "\n\r []\"=.#\t\xff\xfe";
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 5000; round++) {
        g_autofree char *text = g_memdup2(whole, sizeof whole);
        for (int i = 0; i <= round % 4; i++)
            text[g_rand_int_range(random, 0, sizeof whole)] =
                marks[g_rand_int_range(random, 0, sizeof marks)];
        g_autoptr(GError) error = NULL;
        g_autoptr(Config) config =
            config_parse(text, g_rand_int_range(random, 0, sizeof whole), &error);
        if (config)
            g_assert_nonnull(config_project(config)->build.text);
        else
            assert_error_mentions(error, VIVO_ERROR_USAGE, "vivo.conf:");
    }
}

static void test_every_key_parses_and_is_in_the_manual(void)
{
    g_autofree char *path = source_path("docs/configuration.md");
    g_autofree char *manual = files_read(path, NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (const ConfigSection *section = config_sections; section < config_sections + SECTION_COUNT;
         section++) {
        g_string_append_printf(text, "[%s %s]\n", section->kind,
                               section->name ? section->name : "");
        for (const ConfigKey *key = section->keys; key->name; key++) {
            g_string_append_printf(text, "%s = %s\n", key->name, key->example);
            g_autofree char *row = g_strdup_printf("| `%s` |", key->name);
            g_assert_nonnull(strstr(manual, row));
        }
    }
    g_autoptr(GError) error = NULL;
    config_unref(config_parse(text->str, text->len, &error));
    g_assert_no_error(error);
}

static void test_an_edit_keeps_comments_and_line_endings(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *path = scratch_path(folder, CONFIG_FILE_NAME);
    scratch_write(
        folder, CONFIG_FILE_NAME,
        "\ufeff[project]\r\nBUILD=make\r\n\r\n[point \"old\"]\r\nfuzz = x\r\n\r\n# about f\r\n"
        "[point \"f\"]\r\n\trequire = a\r\n\t# why\r\n\tFuzz = a\r\n\tseeds = 1\r\n\tseeds = 2");
    g_autoptr(ConfigEdit) edit = config_edit_new(path, NULL);
    config_edit_set(edit, "project", NULL, "build", "make");
    config_edit_set(edit, "point", "f", "fuzz", "a, b");
    config_edit_set(edit, "point", "f", "seeds", NULL);
    config_edit_set(edit, "point", "absent", "fuzz", NULL);
    config_edit_append(edit, "point", "f", "require", "a");
    config_edit_append(edit, "point", "f", "require", "b");
    config_edit_set(edit, "point", "g", "until", "exit");
    g_assert_true(config_edit_remove_section(edit, "point", "old"));
    g_assert_false(config_edit_remove_section(edit, "point", "old"));
    g_assert_true(config_edit_commit(edit, NULL));
    g_autofree char *text = files_read(path, NULL, NULL);
    g_assert_cmpstr(
        text, ==,
        "\ufeff[project]\r\nBUILD=make\r\n\r\n# about f\r\n[point \"f\"]\r\n\trequire = a\r\n"
        "\trequire = b\r\n\t# why\r\n\tfuzz = a, b\r\n\r\n[point \"g\"]\r\nuntil = exit\r\n");
}

static void test_a_refused_edit_changes_nothing(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *path = scratch_path(folder, CONFIG_FILE_NAME);
    scratch_write(folder, CONFIG_FILE_NAME, MINIMAL);
    static const char *const cases[][2] = {{"exit\n[host \"h\"]\nrun = x", "one line"},
                                           {"never", "until is"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(ConfigEdit) edit = config_edit_new(path, NULL);
        config_edit_set(edit, "point", "f", "until", cases[i][0]);
        g_assert_false(config_edit_commit(edit, &error));
        assert_error_mentions(error, VIVO_ERROR_USAGE, cases[i][1]);
    }
    scratch_expect(folder, "cat vivo.conf; ls -A", MINIMAL CONFIG_FILE_NAME);
}

static void *add_points(void *path)
{
    for (int i = 0; i < 10; i++) {
        g_autofree char *name = g_strdup_printf("f%p_%d", (void *)g_thread_self(), i);
        g_autoptr(ConfigEdit) edit = config_edit_new(path, NULL);
        config_edit_set(edit, "point", name, "fuzz", "x");
        g_assert_true(config_edit_commit(edit, NULL));
    }
    return NULL;
}

static void test_concurrent_edits_are_all_kept(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *path = scratch_path(folder, CONFIG_FILE_NAME);
    scratch_write(folder, CONFIG_FILE_NAME, MINIMAL);
    GThread *other = g_thread_new("editor", add_points, path);
    add_points(path);
    g_thread_join(other);
    g_autoptr(Config) config = config_load(path, NULL);
    g_assert_cmpuint(config_point_count(config), ==, 20);
}

static void test_the_project_is_found_and_a_newer_one_refused(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *below = scratch_path(folder, "a/b");
    g_autoptr(GError) error = NULL;
    scratch_run(folder, "mkdir -p a/b");
    g_assert_null(project_open(below, &error));
    assert_error_mentions(error, VIVO_ERROR_USAGE, "vivo init");
    g_clear_error(&error);

    scratch_write(folder, CONFIG_FILE_NAME, MINIMAL);
    g_autoptr(Project) project = project_open(below, NULL);
    g_assert_cmpstr(project_root(project), ==, folder);
    scratch_expect(folder, "git init -q -b main && git status --short", "?? vivo.conf");

    scratch_write(folder, ".vivo/version", "99\n");
    g_assert_null(project_open(folder, &error));
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "newer vivo");
    scratch_expect(folder, "cat .vivo/version", "99");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/config/as-people-save-it", test_as_people_save_it);
    g_test_add_func("/config/mistakes-are-refused-with-their-line",
                    test_mistakes_are_refused_with_their_line);
    g_test_add_func("/config/damaged-files-parse-or-name-a-line",
                    test_damaged_files_parse_or_name_a_line);
    g_test_add_func("/config/every-key-parses-and-is-in-the-manual",
                    test_every_key_parses_and_is_in_the_manual);
    g_test_add_func("/config/an-edit-keeps-comments-and-line-endings",
                    test_an_edit_keeps_comments_and_line_endings);
    g_test_add_func("/config/a-refused-edit-changes-nothing", test_a_refused_edit_changes_nothing);
    g_test_add_func("/config/concurrent-edits-are-all-kept", test_concurrent_edits_are_all_kept);
    g_test_add_func("/config/the-project-is-found-and-a-newer-one-refused",
                    test_the_project_is_found_and_a_newer_one_refused);
    return g_test_run();
}
