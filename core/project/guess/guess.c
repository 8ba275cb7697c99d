/* For each build file there are up to three guesses: one with the options that suit fuzzing, and
 * then, in case something is not installed, one with the project's defaults and one without tests.
 */
#include <string.h>

#include "core/base/files.h"
#include "core/base/syntax.h"
#include "core/project/c_sources.h"
#include "core/project/guess/internal.h"
#include "core/project/names.h"

enum {
    DEPTH_MAX = 2,          /* of a folder with a build file */
    MANY_SOURCES = 40,      /* with headers */
    MANY_BYTES = 100 << 10, /* without headers */
    SUBFOLDERS_MAX = 3,     /* that are guessed for */
};

/* A folder that may hold build files. */
typedef struct {
    GPtrArray *guesses;
    const char *relative;
    char *path;
    char *word; /* `relative`, for the shell */
    bool is_root;
} Place;

/* The build is `prepare`, then `compile`. `keep_going` is the latter's option to pass over errors.
 */
static void add_guess(const Place *place, const char *system, const char *prepare,
                      const char *compile, const char *keep_going, GStrv tests)
{
    BuildGuess *guess = g_new(BuildGuess, 1);
    *guess = (BuildGuess){
        .system = system,
        .folder = g_strdup(place->relative),
        .build = g_strconcat(prepare, compile, NULL),
        .tolerant = g_strdup_printf("%s{ %s %s || true; }", prepare, compile, keep_going),
        .tests = g_strdupv(tests),
    };
    g_ptr_array_add(place->guesses, guess);
}

/* Than those that were guessed first, and than the defaults. */
static bool are_other_options(const char *options, const char *first)
{
    return *options && !g_str_equal(options, first);
}

static char *make_command(const Place *place)
{
    return place->is_root ? g_strdup("make") : g_strconcat("make -C ", place->word, NULL);
}

/* Automake's rules are safe to run in parallel. Hand-written ones often are not, which is worth
 * risking only for a large project: a second, serial run makes up for a missing dependency. */
static char *parallel_make(const Place *place, const char *make)
{
    if (build_file_exists(place->path, "Makefile.am"))
        return g_strconcat(make, " " GUESS_JOBS, NULL);
    g_autoptr(GPtrArray) sources = c_sources_scan(place->path);
    size_t bytes = 0;
    for (unsigned i = 0; i < sources->len; i++) {
        const CSource *source = sources->pdata[i];
        if (source->role != C_SOURCE_HEADER)
            bytes += source->size;
    }
    if (sources->len < MANY_SOURCES && bytes < MANY_BYTES)
        return g_strdup(make);
    return g_strconcat("{ ", make, " " GUESS_JOBS " || true; } && ", make, NULL);
}

/* The command that writes a missing `configure`. */
static char *generate_command(const Place *place)
{
    /* Nobody has asked for a download. */
    g_autofree char *text = build_file_text(place->path, "autogen.sh");
    if (!*text || build_text_mentions(text, "^[^#\\n]*\\b(wget|curl|git (clone|submodule))\\b"))
        return g_strdup("autoreconf -fi");
    g_autofree char *script = build_file_script_command(place->path, "autogen.sh");
    return g_strconcat("NOCONFIGURE=1 ", script, NULL);
}

static void add_configure(const Place *place, const char *system, const char *configure,
                          const char *options)
{
    g_autofree char *enter =
        place->is_root ? g_strdup("") : g_strconcat("cd ", place->word, " && ", NULL);
    g_autofree char *prepare = g_strconcat(enter, configure, options, " && ", NULL);
    g_autofree char *compile = parallel_make(place, "make");
    g_autofree char *make = make_command(place);
    g_auto(GStrv) tests = test_commands_for_make(place->path, make, NULL);
    add_guess(place, system, prepare, compile, "-k", tests);
}

static bool has_autoconf(const Place *place)
{
    return build_file_exists(place->path, "configure.ac") ||
           build_file_exists(place->path, "configure.in");
}

/* NULL if it has none, or has yet to generate it. */
static const char *find_configure_script(const char *folder)
{
    if (build_file_exists(folder, "configure"))
        return "configure";
    /* Elsewhere a script of that name is someone's shorthand for the real build. */
    if (build_file_exists(folder, "configure.sh") && build_file_exists(folder, "Makefile.in") &&
        !build_file_exists(folder, "Makefile.am"))
        return "configure.sh";
    return NULL;
}

static void guess_configure(const Place *place)
{
    const char *system = has_autoconf(place) ? "autotools" : "configure";
    g_autofree char *options = options_for_configure(place->path, WITH_TESTS);
    g_autofree char *generate = generate_command(place);
    const char *script = find_configure_script(place->path);
    g_autofree char *configure =
        script ? build_file_script_command(place->path, script)
               : g_strconcat("(test -f configure || ", generate, ") && ./configure", NULL);
    add_configure(place, system, configure, options);
    /* A checkout may lack its submodules, and a distribution's source what it has packaged. */
    g_autofree char *installed = options_for_installed_parts(place->path);
    g_autofree char *with_installed = g_strconcat(options, installed, NULL);
    if (*installed)
        add_configure(place, system, configure, with_installed);
    /* What is there may want another version of the autotools. */
    if (has_autoconf(place) && !strstr(configure, "autoreconf"))
        add_configure(place, system, "autoreconf -fi && ./configure", options);
    if (*options)
        add_configure(place, system, configure, "");
    g_autofree char *without_tests = options_for_configure(place->path, WITHOUT_TESTS);
    if (are_other_options(without_tests, options))
        add_configure(place, system, configure, without_tests);
}

static void add_cmake(const Place *place, const char *options)
{
    /* The generator is named, as the environment's may put programs elsewhere. */
    g_autofree char *prepare = g_strdup_printf(
        "cmake -S %s -B " GUESS_BUILD_FOLDER " -G 'Unix Makefiles'%s && ", place->word, options);
    g_auto(GStrv) tests = test_commands_for_cmake(place->path, GUESS_BUILD_FOLDER);
    add_guess(place, "CMake", prepare, "cmake --build " GUESS_BUILD_FOLDER " " GUESS_JOBS, "-- -k",
              tests);
}

static void guess_cmake(const Place *place)
{
    g_autofree char *text = build_file_text(place->path, "CMakeLists.txt");
    /* Without that it is a part of the project above, if there is one. */
    if (place->guesses->len > 0 && !place->is_root &&
        !build_text_mentions(text, "(?i)^\\s*project\\s*\\("))
        return;
    g_autofree char *options = options_for_cmake(place->path, WITH_TESTS);
    add_cmake(place, options);
    if (*options)
        add_cmake(place, "");
    g_autofree char *without_tests = options_for_cmake(place->path, WITHOUT_TESTS);
    if (are_other_options(without_tests, options))
        add_cmake(place, without_tests);
}

static void add_meson(const Place *place, const char *options)
{
    g_autofree char *prepare =
        g_strdup_printf("(test -f " GUESS_BUILD_FOLDER "/build.ninja || meson setup "
                        "-Doptimization=1%s " GUESS_BUILD_FOLDER " %s) && ",
                        options, place->word);
    g_auto(GStrv) tests = test_commands_for_meson(place->path, GUESS_BUILD_FOLDER);
    add_guess(place, "Meson", prepare, "meson compile -C " GUESS_BUILD_FOLDER, "--ninja-args=-k0",
              tests);
}

static void guess_meson(const Place *place)
{
    g_autofree char *text = build_file_text(place->path, "meson.build");
    if (!place->is_root && !build_text_mentions(text, "^\\s*project\\s*\\("))
        return;
    g_autofree char *options = options_for_meson(place->path, WITH_TESTS);
    add_meson(place, options);
    if (*options)
        add_meson(place, "");
    g_autofree char *without_tests = options_for_meson(place->path, WITHOUT_TESTS);
    if (are_other_options(without_tests, options))
        add_meson(place, without_tests);
}

/* The targets for programs that the default one may leave out, each after a space. */
static char *program_targets(const char *makefile)
{
    static const char *const wanted[] = {"all",      "tools",    "utils",
                                         "programs", "examples", "samples"};
    g_auto(GStrv) targets = build_text_targets(makefile);
    GString *found = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++) {
        if (*targets && g_strv_contains((const char *const *)targets + 1, wanted[i]))
            g_string_append_printf(found, " %s", wanted[i]);
    }
    return g_string_free(found, false);
}

/* As in `default: test`. Tests may take hours, and have a step of their own. */
static bool only_tests_by_default(const char *makefile)
{
    g_auto(GStrv) targets = build_text_targets(makefile);
    if (!*targets || !g_strv_contains((const char *const *)targets + 1, "all"))
        return false;
    g_autofree char *first = g_regex_escape_string(*targets, -1);
    g_autofree char *leads_to_tests =
        g_strdup_printf("^%s[ \\t]*:[ \\t]*(test|check)[ \\t]*\\r?$", first);
    return g_str_equal(*targets, "test") || g_str_equal(*targets, "check") ||
           build_text_mentions(makefile, leads_to_tests);
}

static void guess_make(const Place *place, const char *makefile)
{
    g_autofree char *text = build_file_text(place->path, makefile);
    g_autofree char *start = make_command(place);
    g_autoptr(GString) make = g_string_new(start);
    if (strchr(makefile, '.'))
        g_string_append_printf(make, " -f %s", makefile);
    /* No shim can stand in for a compiler that is named by its path. */
    if (build_text_mentions(text, "^\\s*CC\\s*:?=\\s*/"))
        g_string_append(make, " CC=\"$CC\"");
    g_auto(GStrv) tests = test_commands_for_make(place->path, make->str, makefile);
    g_autofree char *targets = program_targets(text);
    if (only_tests_by_default(text)) {
        g_autofree char *only_programs = g_strconcat(make->str, targets, NULL);
        add_guess(place, "make", "", only_programs, "-k", tests);
    }
    g_autofree char *compile = parallel_make(place, make->str);
    if (*targets) {
        g_autofree char *first = g_strconcat(compile, " && ", NULL);
        g_autofree char *more = g_strconcat(make->str, targets, NULL);
        add_guess(place, "make", first, more, "-k", tests);
    }
    add_guess(place, "make", "", compile, "-k", tests);
}

static void guess_in(GPtrArray *guesses, const char *root, const char *relative)
{
    g_autofree char *path = g_build_filename(root, relative, NULL);
    g_autofree char *word = syntax_shell_word(relative);
    Place place = {guesses, relative, path, word, g_str_equal(relative, ".")};
    bool has_configure = find_configure_script(path) != NULL;
    const char *makefile = build_file_own_makefile(path);
    if (has_configure)
        guess_configure(&place);
    if (build_file_exists(path, "CMakeLists.txt"))
        guess_cmake(&place);
    if (build_file_exists(path, "meson.build"))
        guess_meson(&place);
    if (!has_configure && has_autoconf(&place))
        guess_configure(&place);
    if (makefile)
        guess_make(&place, makefile);
}

static FilesVerdict list_folder(const FilesEntry *entry, void *data, G_GNUC_UNUSED GError **error)
{
    static const char *const no_c[] = {"doc",      "docs", "man", "po",  "python", "java",
                                       "bindings", "go",   "js",  "lua", "rust",   NULL};
    if (!S_ISDIR(entry->status.st_mode))
        return FILES_CONTINUE;
    if (name_is_foreign_folder(entry->name) || name_is_for_other_system(entry->name) ||
        path_has_word(entry->name, no_c) || !name_fits_a_command(entry->relative))
        return FILES_SKIP;
    g_ptr_array_add(data, g_strdup(entry->relative));
    return name_depth(entry->relative) < DEPTH_MAX ? FILES_CONTINUE : FILES_SKIP;
}

/* The library's own folder comes first, then that of its tests, and then the examples'. */
static int rank_folder(const char *relative)
{
    static const char *const tests[] = {"test", "tests", NULL};
    int kind = 0;
    if (name_is_beside_library(relative))
        kind = path_has_word(relative, tests) ? 1 : 2;
    return kind * DEPTH_MAX + name_depth(relative);
}

static int compare_folders(const void *a, const void *b)
{
    return rank_folder(*(char *const *)a) - rank_folder(*(char *const *)b);
}

GPtrArray *guess_all(const char *root)
{
    GPtrArray *guesses = g_ptr_array_new_with_free_func((GDestroyNotify)guess_free);
    guess_in(guesses, root, ".");
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    files_walk(root, list_folder, folders, NULL);
    g_ptr_array_sort(folders, compare_folders);
    for (unsigned i = 0, n_used = 0; i < folders->len && n_used < SUBFOLDERS_MAX; i++) {
        unsigned before = guesses->len;
        guess_in(guesses, root, folders->pdata[i]);
        n_used += guesses->len > before;
    }
    BuildGuess *last = guess_without_build_file(root);
    if (last)
        g_ptr_array_add(guesses, last);
    return guesses;
}

BuildGuess *guess_new(const char *root, const char *build)
{
    g_autoptr(GPtrArray) guesses = build ? NULL : guess_all(root);
    if (guesses && guesses->len > 0)
        return g_ptr_array_steal_index(guesses, 0);
    BuildGuess *guess = g_new(BuildGuess, 1);
    *guess =
        (BuildGuess){.folder = g_strdup("."),
                     .build = g_strdup(build),
                     .tests = build ? test_commands_for_build(root, build) : g_new0(char *, 1)};
    return guess;
}

void guess_free(BuildGuess *guess)
{
    if (!guess)
        return;
    g_free(guess->folder);
    g_free(guess->build);
    g_free(guess->tolerant);
    g_strfreev(guess->tests);
    g_free(guess);
}
