#include "core/project/guess.h"

#include <string.h>
#include <unistd.h>

#include "core/base/files.h"

#define JOBS "-j\"$(nproc)\""
#define BUILD_FOLDER "_build"

static bool has(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static char *read_text(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = has(folder, name) ? files_read(path, NULL, NULL) : NULL;
    return text ? text : g_strdup("");
}

/* The pattern's first group, as a new string; or NULL. */
static char *find(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

static bool mentions(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

/* One that a tool wrote belongs to that tool's system. */
static const char *own_makefile(const char *folder)
{
    static const char *const names[] = {"GNUmakefile", "makefile", "Makefile"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *text = read_text(folder, names[i]);
        if (*text && !strstr(text, "CMAKE generated file"))
            return names[i];
    }
    return NULL;
}

static char *script_command(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_strconcat(access(path, X_OK) == 0 ? "./" : "sh ./", name, NULL);
}

static char *configure_command(const char *folder)
{
    g_autofree char *configure = script_command(folder, "configure");
    /* Automake's rules are safe to run in parallel; hand-written ones often are not. */
    const char *make = has(folder, "Makefile.am") ? "make " JOBS : "make";
    if (has(folder, "configure"))
        return g_strdup_printf("%s && %s", configure, make);
    g_autofree char *autogen =
        has(folder, "autogen.sh") ? script_command(folder, "autogen.sh") : NULL;
    return g_strdup_printf("(test -f configure || %s%s) && ./configure && %s",
                           autogen ? "NOCONFIGURE=1 " : "", autogen ? autogen : "autoreconf -fi",
                           make);
}

static void guess_build(BuildGuess *guess, const char *folder)
{
    bool autotools = has(folder, "configure.ac") || has(folder, "configure.in");
    if (has(folder, "configure")) {
        guess->system = autotools ? "autotools" : "configure";
        guess->build = configure_command(folder);
    } else if (has(folder, "CMakeLists.txt")) {
        guess->system = "CMake";
        guess->build =
            g_strdup("cmake -S . -B " BUILD_FOLDER " && cmake --build " BUILD_FOLDER " " JOBS);
    } else if (has(folder, "meson.build")) {
        guess->system = "Meson";
        guess->build = g_strdup("(test -f " BUILD_FOLDER "/build.ninja || meson setup " BUILD_FOLDER
                                ") && meson compile -C " BUILD_FOLDER);
    } else if (autotools) {
        guess->system = "autotools";
        guess->build = configure_command(folder);
    } else if (own_makefile(folder)) {
        guess->system = "make";
        guess->build = g_strdup("make");
    }
}

typedef struct {
    const char *name;
    const char *pattern;
    bool found;
} Search;

static FilesVerdict search_file(const FilesEntry *entry, void *data, G_GNUC_UNUSED GError **error)
{
    Search *search = data;
    if (S_ISREG(entry->status.st_mode) && g_str_equal(entry->name, search->name)) {
        g_autofree char *text = files_read(entry->path, NULL, NULL);
        search->found |= text && mentions(search->pattern, text);
    }
    return search->found || *entry->name == '.' ? FILES_SKIP : FILES_CONTINUE;
}

static bool any_file_mentions(const char *folder, const char *name, const char *pattern)
{
    Search search = {name, pattern, false};
    files_walk(folder, search_file, &search, NULL);
    return search.found;
}

static char *make_tests(const char *folder)
{
    static const char *const targets[] = {"check", "test", "tests", "tst"};
    if (has(folder, "Makefile.am"))
        return any_file_mentions(folder, "Makefile.am",
                                 "^\\s*(TESTS|check_PROGRAMS|check-local)\\b")
                   ? g_strdup("make check")
                   : NULL;
    const char *makefile = has(folder, "Makefile.in") ? "Makefile.in" : own_makefile(folder);
    g_autofree char *text = makefile ? read_text(folder, makefile) : g_strdup("");
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autofree char *rule =
            g_strdup_printf("^([\\w.-]+ +)*%s( +[\\w.-]+)*[ \\t]*:(?!=)", targets[i]);
        if (mentions(rule, text))
            return g_strconcat("make ", targets[i], NULL);
    }
    return NULL;
}

static char *guess_tests(const char *folder, const char *build)
{
    if (mentions("\\bcmake\\b", build)) {
        g_autofree char *place = find("(?:-B ?|--build |\\bcd )([^\\s;&|)]+)", build);
        return any_file_mentions(folder, "CMakeLists.txt",
                                 "(?i)\\b(add_test|enable_testing)\\s*\\(|\\(CTest\\)")
                   ? g_strconcat("ctest --test-dir ", place ? place : ".", NULL)
                   : NULL;
    }
    if (mentions("\\bmeson\\b", build)) {
        g_autofree char *place = find("(?:-C ?|\\bsetup (?!-))([^\\s;&|)]+)", build);
        return place && any_file_mentions(folder, "meson.build", "\\btest\\s*\\(")
                   ? g_strconcat("meson test -C ", place, NULL)
                   : NULL;
    }
    /* Elsewhere, or with another Makefile, the root's targets mean nothing. */
    bool plain =
        mentions("\\bmake\\b", build) && !mentions("\\bcd |\\bmake\\b[^;&|]* -[Cf]", build);
    return plain ? make_tests(folder) : NULL;
}

BuildGuess *guess_new(const char *folder, const char *build)
{
    BuildGuess *guess = g_new0(BuildGuess, 1);
    guess_build(guess, folder);
    if (build) {
        g_free(guess->build);
        guess->build = g_strdup(build);
    }
    guess->tests = guess->build ? guess_tests(folder, guess->build) : NULL;
    return guess;
}

void guess_free(BuildGuess *guess)
{
    if (!guess)
        return;
    g_free(guess->build);
    g_free(guess->tests);
    g_free(guess);
}
