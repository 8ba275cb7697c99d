/* Reading a repository: revisions, exports, diffs, recipes and the hosts' inputs. */
#include "core/base/error.h"
#include "core/history/changed_lines.h"
#include "core/history/checkout.h"
#include "core/history/commit.h"
#include "core/history/diff.h"
#include "core/history/inputs.h"
#include "core/history/outline.h"
#include "core/history/recipes.h"
#include "core/host/host.h"
#include "tests/support/scratch.h"
#include "tests/support/sketch.h"

#include <string.h>

/* In every script `save NAME` commits all, and tags that. */
#define PRELUDE "set -e; save() { git add -A; git commit -q --allow-empty -m $1; git tag $1; }; "

typedef struct {
    Scratch *top;
    Project *project;
    Repo *repo;
} Fixture;

static void fixture_clear(Fixture *fixture)
{
    repo_free(fixture->repo);
    g_clear_pointer(&fixture->project, project_unref);
    scratch_free(fixture->top);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fixture, fixture_clear)

/* Runs the script in the new repository "r", and opens the project in `folder`. */
static Fixture fixture_try(const char *script, const char *folder, GError **error)
{
    Fixture fixture = {.top = scratch_new()};
    g_autofree char *command = g_strconcat(PRELUDE "git init -q -b main r; cd r; ", script, NULL);
    scratch_run(fixture.top, command);
    g_autofree char *root = scratch_path(fixture.top, folder);
    scratch_write(root, CONFIG_FILE_NAME, "[project]\nbuild = make\n");
    fixture.project = project_open(root, NULL);
    fixture.repo = repo_open(fixture.project, error);
    return fixture;
}

static Fixture fixture_new(const char *script, const char *folder)
{
    g_autoptr(GError) error = NULL;
    Fixture fixture = fixture_try(script, folder, &error);
    g_assert_no_error(error);
    return fixture;
}

static char *resolve(const Fixture *fixture, const char *revision)
{
    g_autoptr(GError) error = NULL;
    char *hash = repo_resolve(fixture->repo, revision, &error);
    g_assert_no_error(error);
    return hash;
}

static Checkout *check_out(const Fixture *fixture, const char *revision, GError **error)
{
    g_autofree char *hash = resolve(fixture, revision);
    g_autofree char *folder = scratch_path(fixture->top, "out");
    return checkout_new(fixture->repo, hash, folder, NULL, error);
}

static void expect_checkout(const Fixture *fixture, const char *revision, const char *command,
                            const char *expected)
{
    g_autoptr(Checkout) checkout = check_out(fixture, revision, NULL);
    scratch_expect(checkout->root, command, expected);
}

static void expect_subjects(const Fixture *fixture, const char *range, const char *expected)
{
    g_auto(GStrv) hashes = commit_expand(fixture->repo, range, NULL, NULL);
    g_autoptr(GString) subjects = g_string_new(NULL);
    for (char **hash = hashes; *hash; hash++) {
        g_autoptr(Commit) commit = commit_load(fixture->repo, *hash, NULL);
        g_string_append(subjects, commit->subject);
    }
    g_assert_cmpstr(subjects->str, ==, expected);
}

#define MERGED_HISTORY                                                      \
    "save a; git checkout -qb side; save b; git checkout -q main; save c; " \
    "git merge -q --no-ff -m d side; git tag -am note v1; "

static void test_revisions_resolve_as_in_git(void)
{
    g_auto(Fixture) fixture = fixture_new(MERGED_HISTORY, "r");
    static const char *const cases[][2] = {
        {"v1", "d"},    {"HEAD^2", "b"},   {"@~2", "a"},   {"@", "d"},         {":/^c", "c"},
        {"@{-1}", "b"}, {"main@{1}", "c"}, {"a..", "cbd"}, {"side..v1", "cd"}, {"..c", "ac"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_subjects(&fixture, cases[i][0], cases[i][1]);
    static const char *const refused[][2] = {{"nope", "unknown revision \"nope\""},
                                             {"", "unknown revision"},
                                             {"HEAD~9", "unknown revision"},
                                             {"HEAD^{tree}", "is a tree"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(repo_resolve(fixture.repo, refused[i][0], &error));
        assert_error_mentions(error, VIVO_ERROR_USAGE, refused[i][1]);
    }
}

static void test_the_log_has_refs_and_dates(void)
{
    g_auto(Fixture) fixture =
        fixture_new("export GIT_AUTHOR_DATE='2020-01-02 03:04:05 -0330'; " MERGED_HISTORY, "r");
    g_autoptr(GPtrArray) log = commit_log(fixture.repo, 3, NULL, NULL);
    g_assert_cmpuint(log->len, ==, 3);
    const Commit *merge = log->pdata[0];
    g_autofree char *refs = g_strjoinv(" ", merge->refs);
    g_autofree char *date = commit_format_date(merge);
    g_assert_cmpuint(g_strv_length(merge->parents), ==, 2);
    g_assert_cmpstr(refs, ==, "HEAD main v1");
    g_assert_cmpstr(date, ==, "2020-01-02 03:04:05 -0330");
}

static void test_a_missing_history_is_explained(void)
{
    static const char *const cases[][3] = {{"true", "elsewhere", "is not in a git repository"},
                                           {"true", "r", "has no commits yet"},
                                           {"save a", "r/new", "is not committed in"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_auto(Fixture) fixture = fixture_try(cases[i][0], cases[i][1], &error);
        g_assert_null(fixture.repo);
        assert_error_mentions(error, VIVO_ERROR_USAGE, cases[i][2]);
    }
}

#define TWO_VERSIONS "echo 1 >f; save a; echo 2 >f; save b; "

static void test_a_shallow_clone_is_explained(void)
{
    g_auto(Fixture) fixture =
        fixture_new(TWO_VERSIONS "git clone -q --depth 1 \"file://$PWD\" ../clone", "clone");
    g_autoptr(GError) error = NULL;
    expect_subjects(&fixture, "..HEAD", "b");
    g_assert_null(repo_resolve(fixture.repo, "HEAD~1", &error));
    assert_error_mentions(error, VIVO_ERROR_USAGE, "git fetch --unshallow");
}

static void test_a_partial_clone_is_explained(void)
{
    g_auto(Fixture) fixture =
        fixture_new(TWO_VERSIONS "git config uploadpack.allowfilter true; unset GIT_NO_LAZY_FETCH; "
                                 "git clone -q --filter=blob:none \"file://$PWD\" ../clone; "
                                 "git -C ../clone config extensions.partialclone origin",
                    "clone");
    g_autoptr(GError) error = NULL;
    expect_checkout(&fixture, "b", "cat f", "2");
    g_assert_null(check_out(&fixture, "a", &error));
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "partial clone");
}

static void test_checkout_as_git_does(void)
{
    g_auto(Fixture) fixture = fixture_new(
        "mkdir 'a b'; echo x >'a b/é'; echo true >run; chmod +x run; ln -s 'a b/é' link; : >empty; "
        "echo '*.bat eol=crlf' >.gitattributes; echo y >w.bat; save a; git clone -q . ../clone; "
        "git rm -qr .; echo z >other; save b",
        "r");
    expect_checkout(&fixture, "b", "ls", "other");
    expect_checkout(&fixture, "a",
                    "diff -r --no-dereference -x .git . ../clone && find . -type f -perm -u+x",
                    "./run");
}

static void test_a_subfolder_ignores_changes_outside(void)
{
    g_auto(Fixture) fixture = fixture_new(
        "echo 1 >shared; save a; mkdir -p lib/p; echo 1 >lib/p/f; save b; echo 2 >shared; save c; "
        "ln -s ../../shared lib/p/link; save d; git worktree add -q ../linked",
        "linked/lib/p");
    g_autoptr(Checkout) early = check_out(&fixture, "a", NULL);
    g_assert_null(early->root);
    expect_checkout(&fixture, "c", "ls . ../.. | xargs", ".: f ../..: lib");
    expect_checkout(&fixture, "d", "cat link", "2");
    g_autofree char *b = resolve(&fixture, "b"), *c = resolve(&fixture, "c");
    g_autofree char *of_b = checkout_identify(fixture.repo, b, NULL);
    g_autofree char *of_c = checkout_identify(fixture.repo, c, NULL);
    g_assert_cmpstr(of_b, ==, of_c);
    scratch_run(fixture.top, "echo 3 >linked/shared");
    g_assert_false(repo_is_dirty(fixture.repo));
    scratch_run(fixture.top, "touch linked/lib/p/new.c");
    g_assert_true(repo_is_dirty(fixture.repo));
}

/* Each hunk as "FILE:FUNCTION,FUNCTION ". */
static void expect_diff(const Fixture *fixture, const char *revision, const char *expected)
{
    g_autofree char *hash = revision ? resolve(fixture, revision) : g_strdup(COMMIT_UNCOMMITTED);
    g_autoptr(GPtrArray) hunks = diff_commit(fixture->repo, hash, NULL, NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < hunks->len; i++) {
        const Hunk *hunk = hunks->pdata[i];
        g_autofree char *functions = g_strjoinv(",", hunk->functions);
        g_string_append_printf(text, "%s:%s ", hunk->file, functions);
    }
    g_assert_cmpstr(g_strchomp(text->str), ==, expected);
}

#define WITH_SUBMODULES                                                                          \
    "cd ..; git init -q inner; git init -q outer; cd inner; echo deep >f; save i; cd ../outer; " \
    "git submodule -q add ../inner inner; echo 'int f() { 1; }' >o.c; save o; cd ../r; "         \
    "git submodule -q add ../outer sub; git submodule -q update --init --recursive; save a; "    \
    "(cd sub; echo 'int f() { 2; }' >o.c; save p); save b; "

static void test_submodules_are_at_their_pinned_commits(void)
{
    g_auto(Fixture) fixture = fixture_new(WITH_SUBMODULES "echo 'int g() {}' >>sub/o.c", "r");
    expect_checkout(&fixture, "a", "cat sub/o.c sub/inner/f", "int f() { 1; }\ndeep");
    expect_diff(&fixture, "b", "sub/o.c:f");
    expect_diff(&fixture, NULL, "sub/o.c:g");

    g_auto(Fixture) removed = fixture_new(WITH_SUBMODULES "git rm -qf sub; save c", "r");
    expect_checkout(&removed, "b", "cat sub/o.c", "int f() { 2; }");

    g_auto(Fixture) unfetched = fixture_new(WITH_SUBMODULES "git clone -q . ../clone", "clone");
    g_autoptr(Checkout) checkout = check_out(&unfetched, "a", NULL);
    g_assert_cmpstr(checkout->missing, ==, "sub");
}

#define FOUR_FUNCTIONS                                                                            \
    "mkdir p; for f in a b c d; do printf 'int %s(void)\\n{\\n %s1;\\n %s2;\\n}\\n\\n\\n\\n\\n' " \
    "$f $f $f; done >p/lib.c; save one; "

static void test_hunks_name_their_functions(void)
{
    g_auto(Fixture) fixture =
        fixture_new(FOUR_FUNCTIONS "sed -i '/a1/d; s/d2/x/' p/lib.c; echo x >outside.c; save two; "
                                   "git mv p/lib.c p/moved.c; save three; echo 'e() {}' >p/new.c",
                    "r/p");
    expect_diff(&fixture, "one", "lib.c:a,b,c,d");
    expect_diff(&fixture, "two", "lib.c:a lib.c:d");
    expect_diff(&fixture, "three", "moved.c:");
    expect_diff(&fixture, NULL, "new.c:e");
}

static void test_diff_with_any_index(void)
{
    static const char *const setups[] = {"git update-index --split-index",
                                         "git sparse-checkout set --cone p",
                                         "git sparse-checkout set --cone --sparse-index p"};
    for (size_t i = 0; i < G_N_ELEMENTS(setups); i++) {
        g_autofree char *script =
            g_strconcat(FOUR_FUNCTIONS "mkdir q; cp p/lib.c q; save two; ", setups[i], NULL);
        g_auto(Fixture) fixture = fixture_new(script, "r");
        g_assert_false(repo_is_dirty(fixture.repo));
        scratch_run(fixture.top, "cd r; sed -i s/b1/x/ p/lib.c; git add p; sed -i s/d2/x/ p/lib.c");
        expect_diff(&fixture, NULL, "p/lib.c:b p/lib.c:d");
    }
}

static void test_formats_that_libgit2_lacks(void)
{
    static const char *const cases[][2] = {
        {"rm -rf .git; git init -q --object-format=sha256; save a", "uses SHA-256"},
        /* Only git 2.45 and later can make a real one. */
        {"save a; git config core.repositoryformatversion 1; "
         "git config extensions.refStorage reftable",
         "--ref-format=files"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_auto(Fixture) fixture = fixture_try(cases[i][0], "r", &error);
        assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, cases[i][1]);
    }
}

/* The sketch has a block on each line of a statement. */
static void test_changed_lines_are_found(void)
{
    g_auto(Fixture) fixture =
        fixture_new("mkdir p; printf 'a() {\\n a1;\\n gone;\\n a2; }\\nb() {\\n b1;\\n b2; }\\n' "
                    ">p/lib.c; save one; "
                    "sed -i /gone/d p/lib.c; save two; sed -i s/b1/x/ p/lib.c; save three; "
                    "sed -i 's|b2;|b2; /* why */|' p/lib.c",
                    "r/p");
    g_autoptr(Program) program = sketch_program("function a\n a1\n a2\nfunction b\n b1\n b2\n");
    static const char *const cases[][2] = {{"one", "3 5 6 "}, {"two", "5 6 "}, {"HEAD", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GArray) changed =
            changed_lines_find(fixture.project, program, cases[i][0], NULL, NULL);
        g_autoptr(GString) lines = g_string_new(NULL);
        for (guint j = 0; j < changed->len; j++)
            g_string_append_printf(lines, "%u ", g_array_index(changed, SourceLine, j).line);
        g_assert_cmpstr(lines->str, ==, cases[i][1]);
    }
}

static const char awkward_source[] = "extern \"C\" {\n"
                                     "int declared(int); /* int no(void) { */\n"
                                     "#define NO(x) do { \\\n } while (0) /* {\n */\n"
                                     "static struct s { int (*f)(void); } v = {0};\n"
                                     "API(char *)\nwrapped(void) { return \"}\\\"\" + '}'; }\n"
                                     "int old(a, b) int a; char *b;\n{\n"
                                     "#if A\n if (a) {\n#else\n if (b) {\n#endif\n }\n}\n"
                                     "int API(named)(int x) // {\n{ }\n"
                                     "}\n";

static void test_awkward_definitions_are_found(void)
{
    g_autoptr(GArray) outline = outline_new(awkward_source, strlen(awkward_source));
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < outline->len; i++) {
        const Definition *found = &g_array_index(outline, Definition, i);
        g_string_append_printf(text, "%s %u-%u, ", found->name, found->first_line,
                               found->last_line);
    }
    g_assert_cmpstr(text->str, ==, "wrapped 7-8, old 9-17, named 18-19, ");
    g_assert_cmpstr(outline_function_at(outline, 12), ==, "old");
    g_assert_null(outline_function_at(outline, 6));
}

static void test_outline_of_any_text(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const int whole = sizeof awkward_source - 1;
    for (int round = 0; round < 5000; round++) {
        int size = g_rand_int_range(random, 1, whole);
        g_autofree char *text = g_memdup2(awkward_source, size);
        for (int i = 0; i < 10; i++)
            text[g_rand_int_range(random, 0, size)] = "\\\r\n#/*\"'{}()"[g_rand_int(random) % 13];
        g_autoptr(GArray) outline = outline_new(text, size);
        for (guint i = 0; i < outline->len; i++) {
            const Definition *found = &g_array_index(outline, Definition, i);
            g_assert_cmpuint(found->first_line, <=, found->last_line);
        }
    }
}

static Config *parse_config(const char *sections)
{
    g_autofree char *text = g_strconcat("[project]\nbuild = new\n", sections, NULL);
    Config *config = config_parse(text, strlen(text), NULL);
    g_assert_nonnull(config);
    return config;
}

static void test_ranges_override_the_commands(void)
{
    g_auto(Fixture) fixture = fixture_new("save a; save b; save c; save d; git checkout -q c", "r");
    g_autoptr(Config) config =
        parse_config("[host \"h\"]\nrun = host\n[revisions \"..b\"]\nbuild = old\nrun = any\n"
                     "[revisions \"a..b\"]\nrun.h = own\n[revisions \"c\"]\ntests = one\n"
                     "[revisions \"c..\"]\nbuild = next\n");
    g_autoptr(Recipes) recipes = recipes_new(fixture.repo, config, NULL);
    static const char *const cases[][2] = {
        {"a", "old,,any"}, {"b", "old,,own"}, {"c", "new,one,host"}, {"d", "next,,host"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *hash = resolve(&fixture, cases[i][0]);
        g_autoptr(Recipe) recipe = recipes_find(recipes, hash);
        g_autofree char *text = g_strjoin(",", recipe->build, recipe->tests,
                                          ((Host *)recipe->hosts->pdata[0])->command, NULL);
        g_assert_cmpstr(text, ==, cases[i][1]);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) wrong = parse_config("[revisions \"a..z\"]\nbuild = x\n");
    g_assert_null(recipes_new(fixture.repo, wrong, &error));
    assert_error_mentions(error, VIVO_ERROR_USAGE, "vivo.conf:3: unknown revision \"z\"");
}

static uint64_t hash_of_recipe(const Fixture *fixture, const char *settings)
{
    g_autoptr(Config) config = parse_config(settings);
    g_autoptr(Recipes) recipes = recipes_new(fixture->repo, config, NULL);
    g_autofree char *head = resolve(fixture, "HEAD");
    g_autoptr(Recipe) recipe = recipes_find(recipes, head);
    return recipe->hash;
}

static void test_settings_of_the_build_change_the_hash(void)
{
    g_auto(Fixture) fixture = fixture_new("save a", "r");
    uint64_t plain = hash_of_recipe(&fixture, "");
    g_assert_cmpuint(hash_of_recipe(&fixture, "cflags = -fcommon\n"), !=, plain);
    g_assert_cmpuint(hash_of_recipe(&fixture, "sanitizers = undefined\n"), !=, plain);
    g_assert_cmpuint(hash_of_recipe(&fixture, "ban = parse\n"), ==, plain);
}

static void test_inputs_are_carried_to_old_revisions(void)
{
    g_auto(Fixture) fixture = fixture_new(
        "mkdir ../away; echo old >kept; ln -s ../away linked; save a; rm linked; "
        "mkdir linked data src own; echo new >kept; cp /bin/sh tool; echo true >run.sh; "
        "chmod +x run.sh; touch 'a b' 1.in1 2.in1 unnamed linked/f data/d src/x.c src/y own/z.c",
        "r");
    g_autoptr(Config) config = parse_config("[host \"h\"]\nrun = ./run.sh ./tool 'a b' --in=kept "
                                            "*.in1 data src <linked/f\ninput = own\n");
    g_autoptr(HostInputs) inputs = host_inputs_new(fixture.project, fixture.repo, config, NULL);
    g_autoptr(Checkout) checkout = check_out(&fixture, "a", NULL);
    g_assert_true(host_inputs_carry(inputs, checkout->root, NULL));
    scratch_expect(checkout->root, "find . ../away -type f | LC_ALL=C sort | xargs; cat kept",
                   "./1.in1 ./2.in1 ./a b ./data/d ./kept ./own/z.c ./run.sh\nold");

    scratch_run(fixture.top, "echo changed >r/data/d");
    g_autoptr(HostInputs) changed = host_inputs_new(fixture.project, fixture.repo, config, NULL);
    g_assert_cmpuint(host_inputs_hash(changed), !=, host_inputs_hash(inputs));

    g_autoptr(GError) error = NULL;
    g_autoptr(Config) wrong = parse_config("[host \"h\"]\nrun = x\ninput = gone\n");
    g_assert_null(host_inputs_new(fixture.project, fixture.repo, wrong, &error));
    assert_error_mentions(error, VIVO_ERROR_USAGE, "vivo.conf:5: the input \"gone\"");
}

int main(int argc, char **argv)
{
    static const char *const environment[][2] = {
        {"GIT_CONFIG_GLOBAL", "/dev/null"}, {"GIT_CONFIG_NOSYSTEM", "1"},
        {"GIT_AUTHOR_NAME", "test"},        {"GIT_COMMITTER_NAME", "test"},
        {"EMAIL", "test@example.invalid"},  {"GIT_ALLOW_PROTOCOL", "file"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(environment); i++)
        g_setenv(environment[i][0], environment[i][1], true);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/repo/revisions-resolve-as-in-git", test_revisions_resolve_as_in_git);
    g_test_add_func("/repo/the-log-has-refs-and-dates", test_the_log_has_refs_and_dates);
    g_test_add_func("/repo/a-missing-history-is-explained", test_a_missing_history_is_explained);
    g_test_add_func("/repo/a-shallow-clone-is-explained", test_a_shallow_clone_is_explained);
    g_test_add_func("/repo/a-partial-clone-is-explained", test_a_partial_clone_is_explained);
    g_test_add_func("/checkout/as-git-does", test_checkout_as_git_does);
    g_test_add_func("/checkout/a-subfolder-ignores-changes-outside",
                    test_a_subfolder_ignores_changes_outside);
    g_test_add_func("/checkout/submodules-are-at-their-pinned-commits",
                    test_submodules_are_at_their_pinned_commits);
    g_test_add_func("/diff/hunks-name-their-functions", test_hunks_name_their_functions);
    g_test_add_func("/diff/any-index", test_diff_with_any_index);
    g_test_add_func("/repo/formats-that-libgit2-lacks", test_formats_that_libgit2_lacks);
    g_test_add_func("/diff/changed-lines-are-found", test_changed_lines_are_found);
    g_test_add_func("/outline/awkward-definitions-are-found", test_awkward_definitions_are_found);
    g_test_add_func("/outline/any-text", test_outline_of_any_text);
    g_test_add_func("/recipes/ranges-override-the-commands", test_ranges_override_the_commands);
    g_test_add_func("/recipes/settings-of-the-build-change-the-hash",
                    test_settings_of_the_build_change_the_hash);
    g_test_add_func("/inputs/are-carried-to-old-revisions",
                    test_inputs_are_carried_to_old_revisions);
    return g_test_run();
}
