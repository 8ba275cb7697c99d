#include "core/project/names.h"

#include <fnmatch.h>
#include <glib.h>
#include <string.h>

bool name_matches(const char *path, const char *const *patterns)
{
    const char *slash = strrchr(path, '/');
    for (; *patterns; patterns++) {
        if (fnmatch(*patterns, slash ? slash + 1 : path, 0) == 0)
            return true;
    }
    return false;
}

bool name_is_unit(const char *path)
{
    static const char *const units[] = {"*.[cCsS]", "*.cc", "*.cpp", "*.cxx", NULL};
    return name_matches(path, units);
}

bool name_is_header(const char *path)
{
    static const char *const headers[] = {"*.[hH]", "*.hh",  "*.hpp", "*.hxx", "*.inc",
                                          "*.inl",  "*.def", "*.tcc", NULL};
    return name_matches(path, headers);
}

bool name_is_code(const char *path)
{
    return name_is_unit(path) || name_is_header(path);
}

bool name_is_recipe(const char *path)
{
    static const char *const recipes[] = {"*[Mm]akefile*",
                                          "*.mk",
                                          "*.mak",
                                          "*.make",
                                          "[Cc]onfigure*",
                                          "*.am",
                                          "*.ac",
                                          "*.in",
                                          "*.m4",
                                          "ltmain.sh",
                                          "CMakeLists.txt",
                                          "*.cmake",
                                          "meson.*",
                                          "meson_options.txt",
                                          "*.ninja",
                                          "SCons*",
                                          "Kconfig",
                                          ".config",
                                          NULL};
    return name_matches(path, recipes);
}

bool name_is_foreign_folder(const char *path)
{
    static const char *const folders[] = {
        ".?*",          "_build",     "CMakeFiles", "autom4te.cache", "debian", "[Tt]hird*[Pp]arty",
        "3rd*party",    "vendor",     "extern",     "external",       "deps",   "subprojects",
        "node_modules", "googletest", NULL};
    return name_matches(path, folders);
}

bool path_has_word(const char *path, const char *const *words)
{
    g_autofree char *lower = g_ascii_strdown(path, -1);
    g_auto(GStrv) parts = g_strsplit_set(lower, "/._-", -1);
    for (char **part = parts; *part; part++) {
        if (g_strv_contains(words, *part))
            return true;
    }
    return false;
}

bool path_has_tail(const char *path, const char *tail)
{
    size_t before = strlen(path) - strlen(tail);
    return g_str_has_suffix(path, tail) && (before == 0 || path[before - 1] == '/');
}

bool name_is_for_other_system(const char *path)
{
    static const char *const words[] = {
        "win", "win32", "win64", "windows", "msvc",  "mingw",   "dos", "msdos", "os2",     "os400",
        "vms", "amiga", "macos", "ios",     "xcode", "android", "jni", "wasm",  "arduino", NULL};
    return path_has_word(path, words);
}

bool name_is_beside_library(const char *path)
{
    static const char *const words[] = {
        "test",    "tests",     "testing",    "testsuite", "unittest", "unittests",
        "example", "examples",  "demo",       "demos",     "sample",   "samples",
        "bench",   "benchmark", "benchmarks", "fuzz",      "fuzzer",   "fuzzers",
        "fuzzing", "contrib",   "doc",        "docs",      NULL};
    return path_has_word(path, words);
}

bool name_fits_a_command(const char *path)
{
    for (const char *c = path; *c; c++) {
        if (g_ascii_iscntrl(*c))
            return false;
    }
    return *path != '-' && *path != '@' && g_utf8_validate(path, -1, NULL);
}

int name_depth(const char *path)
{
    int depth = strcmp(path, ".") != 0;
    for (; *path; path++)
        depth += *path == '/';
    return depth;
}
