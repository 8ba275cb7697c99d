#include "core/project/names.h"

#include <fnmatch.h>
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
