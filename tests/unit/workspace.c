#include "core/project/workspace.h"

#include "core/base/error.h"
#include "core/project/guess/guess.h"
#include "tests/support/scratch.h"

/* It knows nothing of headers, and insists on gcc. */
#define MAKEFILE "CC = gcc\nshow: $(patsubst %.c,%.o,$(wildcard *.c))\n"
#define SHOW "#include <stdio.h>\n#include \"outer.h\"\nint main(void) { printf(\"%d\", VALUE); }\n"
#define IS_INSTRUMENTED(program) "grep -q __vivo_enter " program

typedef struct {
    Scratch *scratch;
    char *root;
    Project *project;
    Workspace *workspace;
    WorkspaceRecipe recipe;
    const char *tree;
} Fixture;

static void open_project(Fixture *f, const char *name)
{
    f->root = scratch_path(f->scratch, name);
    scratch_write(f->root, CONFIG_FILE_NAME, "");
    f->project = project_open(f->root, NULL);
    f->workspace = workspace_new(f->project, WORKSPACE_MAIN, NULL);
    f->recipe.source = f->root;
    f->tree = workspace_tree(f->workspace);
}

static void close_project(Fixture *f)
{
    workspace_free(f->workspace);
    project_unref(f->project);
    g_free(f->root);
}

static void set_up(Fixture *f, const void *name)
{
    f->scratch = scratch_new();
    f->recipe = (WorkspaceRecipe){.build = "make", .sanitizers = "none"};
    open_project(f, name);
    scratch_write(f->root, "Makefile", MAKEFILE);
    scratch_write(f->root, "show.c", SHOW);
    scratch_write(f->root, "other.c", "int other;\n");
    scratch_write(f->root, "outer.h", "# include \"sub/inner.h\"\n");
    scratch_write(f->root, "sub/inner.h", "#define VALUE 1\n");
}

static void tear_down(Fixture *f, G_GNUC_UNUSED const void *name)
{
    close_project(f);
    scratch_free(f->scratch);
}

/* Returns whether it built. */
static bool update(Fixture *f)
{
    g_autoptr(GError) error = NULL;
    uint64_t stamp = workspace_stamp(f->workspace);
    bool current = workspace_is_current(f->workspace, &f->recipe);
    workspace_update(f->workspace, &f->recipe, NULL, &error);
    g_assert_no_error(error);
    g_assert_true(workspace_is_current(f->workspace, &f->recipe));
    g_assert_cmpint(workspace_stamp(f->workspace) == stamp, ==, current);
    return !current;
}

static void expect_compiled(const Fixture *f, const char *units)
{
    scratch_expect(f->tree, "grep -o '[a-z]*\\.c$' ../build.log | sort | xargs", units);
}

static void test_only_what_changed_is_rebuilt(Fixture *f, G_GNUC_UNUSED const void *name)
{
    g_assert_true(update(f));
    scratch_expect(f->tree, IS_INSTRUMENTED("show") " && ./show && touch ../records/old", "1");
    scratch_run(f->root, "touch show.c && echo '# edited' >vivo.conf && touch .show.c.swp");
    g_assert_false(update(f));

    scratch_run(f->root, "echo '#define VALUE 2' >sub/inner.h && touch -d 2001-01-01 sub/inner.h");
    g_assert_true(update(f));
    scratch_expect(f->tree, "./show; ls ../records", "2");
    expect_compiled(f, "show.c");

    scratch_run(f->root, "rm other.c");
    g_assert_true(update(f));
    scratch_run(f->tree, "test ! -e other.c && test ! -e other.o");

    scratch_run(f->root, "echo 'CPPFLAGS = -include sub/forced.h' >>Makefile && : >sub/inner.h && "
                         "echo '#define VALUE 3' >sub/forced.h");
    g_assert_true(update(f));
    scratch_write(f->root, "sub/forced.h", "#define VALUE 4\n");
    g_assert_true(update(f));
    scratch_expect(f->tree, "./show", "4");
    scratch_expect(f->root, "ls | xargs", "Makefile outer.h show.c sub vivo.conf");
}

static void test_another_recipe_starts_from_nothing(Fixture *f, G_GNUC_UNUSED const void *name)
{
    f->recipe.build = "mkdir once && echo $VIVO_SANITIZERS >>built";
    update(f);
    scratch_write(f->root, "other.c", "int changed;\n");
    g_assert_true(update(f)); /* which fails at first, as `once` is there */
    f->recipe.build = "echo $VIVO_SANITIZERS >>built";
    g_assert_true(update(f));
    f->recipe.sanitizers = "leak";
    g_assert_true(update(f));
    scratch_expect(f->tree, "cat built", "leak");

    close_project(f);
    scratch_run(f->scratch, "mv * moved");
    open_project(f, "moved");
    g_assert_true(update(f));
    scratch_expect(f->tree, "cat built", "leak");
}

static void test_mends_the_tree(Fixture *f, G_GNUC_UNUSED const void *name)
{
    scratch_write(f->root, "notes", "");
    f->recipe.build = "echo made >outer.h";
    update(f);
    g_autofree char *time = scratch_output(f->tree, "stat -c %y show.c");
    scratch_run(f->tree, "rm -r sub && echo spoilt >show.c");
    g_assert_false(update(f));
    scratch_expect(f->tree, "stat -c %y show.c", g_strchomp(time));
    scratch_expect(f->tree, "cmp show.c ../../../../show.c && cat sub/inner.h outer.h",
                   "#define VALUE 1\nmade");

    scratch_run(f->root, "rm -r sub notes && echo file >sub && mkdir notes && chmod +x other.c");
    g_assert_true(update(f));
    scratch_run(f->tree, "test -f sub && test -d notes && test -x other.c");
    scratch_run(f->scratch, "rm -r */.vivo/work/main/tree");
    g_assert_true(workspace_update(f->workspace, &f->recipe, NULL, NULL));
    scratch_run(f->tree, "test -f sub");
}

static void test_built_checkout(Fixture *f, G_GNUC_UNUSED const void *name)
{
    scratch_run(f->root,
                "make -s && ar rc libx.a other.o && ln -s libx.a liby.a && mkdir fixtures && "
                "cp show fixtures/elf && echo 'not an object' >notes.o");
    f->recipe.build = "ls . fixtures | xargs >../seen && make";
    update(f);
    scratch_expect(f->tree, IS_INSTRUMENTED("show") " && cat ../seen",
                   ".: Makefile fixtures notes.o other.c outer.h show.c sub fixtures: elf");

    scratch_run(f->root, "git init -q && git add -f show libx.a *.o && echo outer.h >.gitignore");
    f->recipe.build = "make && ! git status";
    update(f);
    scratch_run(f->tree, IS_INSTRUMENTED("show") " && test -f libx.a && test ! -e .git");
    expect_compiled(f, "other.c show.c");
}

static void test_keeps_tracked_binaries(Fixture *f, G_GNUC_UNUSED const void *name)
{
    static const char *const setups[] = {
        "git init -q && git add . && git update-index --split-index",
        "git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid "
        "commit -qm one && git sparse-checkout set --cone --sparse-index tools",
        "git init -q --object-format=sha256 && git add ."};
    scratch_run(f->root, "mkdir tools && cp /bin/true 'tools/\"é'");
    for (size_t i = 0; i < G_N_ELEMENTS(setups); i++) {
        scratch_run(f->root, "rm -rf .git untracked");
        scratch_run(f->root, setups[i]);
        scratch_run(f->root, "cp /bin/true untracked");
        f->recipe.build = "tools/?é* && test ! -e untracked";
        update(f);
    }
}

static void test_keeps_time_order(Fixture *f, G_GNUC_UNUSED const void *name)
{
    scratch_run(f->root,
                "touch -d 2099-01-01 a && touch -d 2002-01-01 b c && touch -d 2001-01-01 d");
    f->recipe.build =
        "touch now && find a b c d now -newer b | xargs >order && test b -nt d && test now -nt a";
    update(f);
    scratch_expect(f->tree, "cat order", "a now");
}

static void test_links_never_lead_out_of_the_copy(Fixture *f, G_GNUC_UNUSED const void *name)
{
    scratch_write(f->scratch, "shared/x", "outside\n");
    scratch_run(f->root, "ln -s sub near && ln -s \"$PWD/sub\" absolute && ln -s ../shared far && "
                         "ln -s nothing dangling && ln -s .. loop && mkfifo pipe");
    f->recipe.build = "touch near/1 absolute/2 far/3";
    update(f);
    scratch_expect(f->tree, "ls sub | xargs; cat far/x; readlink near dangling",
                   "1 2 inner.h\noutside\nsub\nnothing");
    scratch_expect(f->root, "ls sub ../shared | xargs", "../shared: x sub: inner.h");
    scratch_write(f->scratch, "shared/x", "changed\n");
    g_assert_true(update(f));
}

static void test_another_source_folder_builds_incrementally(Fixture *f,
                                                            G_GNUC_UNUSED const void *name)
{
    scratch_run(
        f->root,
        "mkdir ../1 ../2 && cp -R * ../1 && cp -R * ../2 && echo '#define VALUE 7' >../2/outer.h");
    g_autofree char *first = scratch_path(f->scratch, "1");
    g_autofree char *second = scratch_path(f->scratch, "2");
    f->recipe.pristine = true;
    const char *const steps[][3] = {
        {first, "1", "other.c show.c"}, {second, "7", "show.c"}, {first, "1", "show.c"}};
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        f->recipe.source = steps[i][0];
        g_assert_true(update(f));
        scratch_expect(f->tree, "./show", steps[i][1]);
        expect_compiled(f, steps[i][2]);
    }
}

static void test_a_failed_build_is_explained(Fixture *f, G_GNUC_UNUSED const void *name)
{
    g_autoptr(GError) error = NULL;
    scratch_write(f->root, "other.c", "int broken = ;\n");
    g_assert_false(workspace_update(f->workspace, &f->recipe, NULL, &error));
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "`make` exited with status 2");
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "| other.c:1:14: error");
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, workspace_log_path(f->workspace));
    g_assert_true(workspace_build_failed(f->workspace));
    g_assert_cmpuint(workspace_stamp(f->workspace), ==, 0);
    scratch_write(f->root, "other.c", "int mended;\n");
    g_assert_true(update(f));

    g_clear_error(&error);
    f->recipe.build = "\"make all\"";
    g_assert_false(workspace_update(f->workspace, &f->recipe, NULL, &error));
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "without quotes");
}

static void cancel_when_waiting(TaskEvent event, const char *text, void *task)
{
    if (event == TASK_STEP && g_str_has_prefix(text, "waiting"))
        task_cancel(*(Task **)task);
}

static void test_a_workspace_in_use_is_left_alone(Fixture *f, G_GNUC_UNUSED const void *name)
{
    f->recipe.build = "true";
    update(f);
    g_autoptr(Workspace) other = workspace_new(f->project, WORKSPACE_MAIN, NULL);
    g_autoptr(Task) task = task_new(cancel_when_waiting, &task);
    g_assert_false(workspace_try_lock(other, FILE_LOCK_EXCLUSIVE));
    g_assert_false(workspace_remove(f->project, WORKSPACE_MAIN, NULL));
    scratch_write(f->root, "report.txt", "no code\n");
    g_assert_true(workspace_update(other, &f->recipe, task, NULL));

    g_autoptr(GError) error = NULL;
    scratch_write(f->root, "other.c", "int changed;\n");
    g_assert_false(workspace_update(other, &f->recipe, task, &error));
    g_assert_error(error, VIVO_ERROR, VIVO_ERROR_CANCELLED);

    workspace_unlock(f->workspace);
    g_assert_true(workspace_remove(f->project, WORKSPACE_MAIN, NULL));
    g_auto(GStrv) names = workspace_list(f->project);
    g_assert_null(*names);
}

/* The user has built it in the checkout, with the very command that vivo guesses. */
static void check_system(Fixture *f, const char *system, const char *program)
{
    g_autoptr(BuildGuess) guess = guess_new(f->root, NULL);
    g_assert_cmpstr(guess->system, ==, system);
    scratch_run(f->root, guess->build);
    f->recipe.build = guess->build;
    update(f);
    scratch_run(f->tree, guess->tests[0]);
    g_autofree char *command = g_strdup_printf(IS_INSTRUMENTED("%s") " && %s", program, program);
    scratch_expect(f->tree, command, "1");
    f->recipe.build = NULL;
}

static void test_cmake_is_guessed_and_builds(Fixture *f, G_GNUC_UNUSED const void *name)
{
    scratch_write(
        f->root, "CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.10)\nproject(show C)\nadd_executable(show show.c)\n"
        "enable_testing()\nadd_test(show show)\n");
    check_system(f, "CMake", "_build/show");
}

static void test_meson_is_guessed_and_builds(Fixture *f, G_GNUC_UNUSED const void *name)
{
    scratch_write(f->root, "meson.build",
                  "project('show', 'c')\ntest('show', executable('show', 'show.c'))\n");
    check_system(f, "Meson", "_build/show");
}

static void test_a_configured_checkout_builds_in_the_copy(Fixture *f,
                                                          G_GNUC_UNUSED const void *name)
{
    scratch_write(f->root, "configure.ac",
                  "AC_INIT([show], [1])\nAC_SUBST([here], "
                  "[$(pwd)])\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n");
    scratch_write(f->root, "Makefile.in", MAKEFILE "check:\n\ttouch @here@/checked\n");
    scratch_run(f->root, "autoconf && ./configure -q");
    f->recipe.build = "make check";
    update(f);
    scratch_run(f->tree, "test -e checked");
    scratch_run(f->root, "test ! -e checked");
    check_system(f, "autotools", "./show");
}

int main(int argc, char **argv)
{
    static const char awkward[] = "it's a \"café\": 1,2";
    static const struct {
        const char *path;
        const char *folder;
        void (*run)(Fixture *f, const void *name);
    } tests[] = {
        {"/workspace/only-what-changed-is-rebuilt", awkward, test_only_what_changed_is_rebuilt},
        {"/workspace/another-recipe-starts-from-nothing", awkward,
         test_another_recipe_starts_from_nothing},
        {"/workspace/mends-the-tree", awkward, test_mends_the_tree},
        {"/workspace/old-output-is-left-behind", "plain", test_built_checkout},
        {"/workspace/old-output-is-left-behind-in-an-awkward-folder", awkward, test_built_checkout},
        {"/workspace/keeps-tracked-binaries", awkward, test_keeps_tracked_binaries},
        {"/workspace/keeps-time-order", awkward, test_keeps_time_order},
        {"/workspace/links-never-lead-out-of-the-copy", awkward,
         test_links_never_lead_out_of_the_copy},
        {"/workspace/another-source-folder-builds-incrementally", awkward,
         test_another_source_folder_builds_incrementally},
        {"/workspace/a-failed-build-is-explained", awkward, test_a_failed_build_is_explained},
        {"/workspace/a-workspace-in-use-is-left-alone", awkward,
         test_a_workspace_in_use_is_left_alone},
        {"/workspace/cmake-is-guessed-and-builds", "with space", test_cmake_is_guessed_and_builds},
        {"/workspace/meson-is-guessed-and-builds", "with space", test_meson_is_guessed_and_builds},
        {"/workspace/a-configured-checkout-builds-in-the-copy", "plain",
         test_a_configured_checkout_builds_in_the_copy},
    };
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++)
        g_test_add(tests[i].path, Fixture, tests[i].folder, set_up, tests[i].run, tear_down);
    return g_test_run();
}
