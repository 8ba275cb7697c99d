#include "core/discovery/build_cures.h"

#include <glib.h>
#include <string.h>

#define MAKE_REPOSITORY                                                                            \
    "(test -e .git || (git init -q && git config user.name vivo && git config user.email vivo && " \
    "git commit -qnm empty --allow-empty --no-gpg-sign && git tag -am empty --no-sign v0.0.0)) "   \
    "&& "

char *build_cure_cflags(const char *log, const char *cflags)
{
    static const char *const cures[][2] = {
        {"multiple definition of", "-fcommon"},
        {"[-Wimplicit-function-declaration]", "-Wno-implicit-function-declaration"},
        {"[-Wimplicit-int]", "-Wno-implicit-int"},
        {"[-Wint-conversion]", "-Wno-int-conversion"},
        {"[-Wincompatible-function-pointer-types]", "-Wno-incompatible-function-pointer-types"},
    };
    g_autoptr(GString) cured = g_string_new(cflags);
    size_t length = cured->len;
    for (size_t i = 0; i < G_N_ELEMENTS(cures); i++) {
        if (strstr(log, cures[i][0]) && !strstr(cured->str, cures[i][1]))
            g_string_append_printf(cured, " %s", cures[i][1]);
    }
    return cured->len > length ? g_strstrip(g_strdup(cured->str)) : NULL;
}

char *build_cure_repository(const char *log, const char *build)
{
    if (g_str_has_prefix(build, MAKE_REPOSITORY) ||
        !g_regex_match_simple("not a git repository|from git\\b|git describe|\\.tarball-version",
                              log, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return NULL;
    return g_strconcat(MAKE_REPOSITORY, build, NULL);
}
