/* The commands that may run a project's test suite. */
#include <string.h>

#include "core/base/strings.h"
#include "core/project/guess/internal.h"

enum {
    TARGETS_MAX = 4 /* of one Makefile */
};

static const char *const usual_targets[] = {"check", "test", "tests", "tst", NULL};

static bool is_other_test_target(const char *target)
{
    return !g_strv_contains(usual_targets, target) && !strchr(target, '.') &&
           build_text_mentions(target, "(?i)test|check|regress|verify|^run$|^unit") &&
           !build_text_mentions(
               target,
               "(?i)clean|install|dist|valgrind|^val_?(test|check)|mem|cov|format|lint|style|"
               "spell|fuzz|bench|san$|doc|cppcheck|latest|update|upload|"
               "release|abi|qemu|cross|win|32");
}

/* Returns how many it added. */
static unsigned add_targets(GStrvBuilder *commands, const char *make, const char *makefile)
{
    g_auto(GStrv) targets = build_text_targets(makefile);
    g_autoptr(GPtrArray) chosen = g_ptr_array_new();
    for (const char *const *usual = usual_targets; *usual; usual++) {
        if (g_strv_contains((const char *const *)targets, *usual))
            g_ptr_array_add(chosen, (char *)*usual);
    }
    for (char **target = targets; *target && chosen->len < TARGETS_MAX; target++) {
        if (is_other_test_target(*target) && !strings_contain(chosen, *target))
            g_ptr_array_add(chosen, *target);
    }
    for (unsigned i = 0; i < chosen->len; i++)
        strings_add_format(commands, "%s %s", make, (const char *)chosen->pdata[i]);
    return chosen->len;
}

static void add_test_folders(GStrvBuilder *commands, const char *folder, const char *make)
{
    static const char *const names[] = {"tests", "test", "testsuite", "t"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *below = g_build_filename(folder, names[i], NULL);
        g_autofree char *text = build_file_text(below, "Makefile");
        g_autofree char *make_there = g_strconcat(make, " -C ", names[i], NULL);
        if (*text && !add_targets(commands, make_there, text))
            g_strv_builder_add(commands, make_there);
    }
}

GStrv test_commands_for_make(const char *folder, const char *make, const char *makefile)
{
    g_autoptr(GStrvBuilder) commands = g_strv_builder_new();
    if (build_file_exists(folder, "Makefile.am")) {
        g_autofree char *all = build_files_text(folder, (const char *[]){"*.am", NULL});
        g_autofree char *own = build_file_text(folder, "Makefile.am");
        if (build_text_mentions(all, "^\\s*(TESTS|check_PROGRAMS|check-local)\\b"))
            strings_add_format(commands, "%s check", make);
        else
            add_targets(commands, make, own);
        return g_strv_builder_end(commands);
    }
    if (!makefile && !build_file_exists(folder, "Makefile.in"))
        makefile = build_file_own_makefile(folder);
    g_autofree char *text = build_file_text(folder, makefile ? makefile : "Makefile.in");
    add_targets(commands, make, text);
    add_test_folders(commands, folder, make);
    return g_strv_builder_end(commands);
}

static GStrv cmake_commands(const char *folder, const char *place, const char *ctest_options)
{
    g_autofree char *text =
        build_files_text(folder, (const char *[]){"CMakeLists.txt", "*.cmake", NULL});
    g_autoptr(GStrvBuilder) commands = g_strv_builder_new();
    if (build_text_mentions(text, "(?i)\\b(add_test|enable_testing)\\s*\\(|\\(CTest\\)"))
        strings_add_format(commands, "ctest --test-dir %s%s", place, ctest_options);
    /* Tests that are not part of the default build have a target of their own. */
    g_auto(GStrv) targets =
        strings_find(text, "(?i)\\badd_custom_target\\s*\\(\\s*(check|tests|run[_-]?tests?)[\\s)]");
    if (*targets)
        strings_add_format(commands, "cmake --build %s --target %s", place, *targets);
    return g_strv_builder_end(commands);
}

GStrv test_commands_for_cmake(const char *folder, const char *place)
{
    return cmake_commands(folder, place, "");
}

GStrv test_commands_for_meson(const char *folder, const char *place)
{
    g_autofree char *text = build_files_text(folder, (const char *[]){"meson.build", NULL});
    GStrv commands = g_new0(char *, 2);
    if (build_text_mentions(text, "\\btest\\s*\\("))
        commands[0] = g_strconcat("meson test -C ", place, NULL);
    return commands;
}

/* With a generator for several configurations, ctest must be told which one was built. */
static char *ctest_options(const char *build)
{
    g_auto(GStrv) named = strings_find(build, "--config[ =](\\w+)");
    const char *generator = g_getenv("CMAKE_GENERATOR");
    if (!generator || strstr(build, " -G"))
        generator = build;
    if (!strstr(generator, "Multi-Config"))
        return g_strdup("");
    return g_strconcat(" -C ", *named ? *named : "Debug", NULL);
}

GStrv test_commands_for_build(const char *root, const char *build)
{
    if (build_text_mentions(build, "\\bcmake\\b")) {
        g_auto(GStrv) places = strings_find(build, "(?:-B ?|--build |\\bcd )([^\\s;&|)]+)");
        g_autofree char *options = ctest_options(build);
        return cmake_commands(root, *places ? *places : ".", options);
    }
    if (build_text_mentions(build, "\\bmeson\\b")) {
        g_auto(GStrv) places = strings_find(build, "(?:-C ?|\\bsetup (?!-))([^\\s;&|)]+)");
        return *places ? test_commands_for_meson(root, *places) : g_new0(char *, 1);
    }
    /* Elsewhere, or with another Makefile, the root's targets mean nothing. */
    if (!build_text_mentions(build, "\\bmake\\b") ||
        build_text_mentions(build, "\\bcd |\\bmake\\b[^;&|]* -[Cf]"))
        return g_new0(char *, 1);
    return test_commands_for_make(root, "make", NULL);
}
