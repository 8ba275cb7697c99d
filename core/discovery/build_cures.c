#include "core/discovery/build_cures.h"

#include <glib.h>
#include <string.h>

#include "core/base/files.h"
#include "core/project/c_sources.h"

#define MAKE_REPOSITORY                                                                            \
    "(test -e .git || (git init -q && git config user.name vivo && git config user.email vivo && " \
    "git commit -qnm empty --allow-empty --no-gpg-sign && git tag -am empty --no-sign v0.0.0)) "   \
    "&& "

/* Before C99, such a function could be called from other sources too. */
static bool misses_inline_function(const char *log, const char *root)
{
    g_autoptr(GRegex) missing =
        g_regex_new("undefined reference to .(\\w+)'", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(missing, log, 0, &match))
        return false;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *definition = g_strdup_printf("inline\\b[\\w\\s*]*\\b%s\\s*\\(", name);
    g_autoptr(GPtrArray) sources = c_sources_scan(root);
    for (unsigned i = 0; i < sources->len; i++) {
        g_autofree char *path = g_build_filename(root, ((CSource *)sources->pdata[i])->path, NULL);
        g_autofree char *text = files_read(path, NULL, NULL);
        if (text && g_regex_match_simple(definition, text, G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

char *build_cure_cflags(const char *log, const char *cflags, const char *root)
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
    if (!strstr(cured->str, "-fgnu89-inline") && misses_inline_function(log, root))
        g_string_append(cured, " -fgnu89-inline");
    return cured->len > length ? g_strstrip(g_strdup(cured->str)) : NULL;
}

char *build_cure_repository(const char *log, const char *build)
{
    if (g_str_has_prefix(build, MAKE_REPOSITORY) ||
        !g_regex_match_simple("not a git repository|from git\\b|git describe|\\.tarball-version|"
                              "AC_INIT should be called with package and version",
                              log, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return NULL;
    return g_strconcat(MAKE_REPOSITORY, build, NULL);
}

char *build_cure_macro_folder(const char *log, const char *build)
{
    g_autoptr(GRegex) missing = g_regex_new("^aclocal: .*couldn't open directory '(\\w[\\w./-]*)'",
                                            G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    bool is_fatal = strstr(log, "aclocal failed") || strstr(log, "aclocal: error: ");
    if (!is_fatal || !g_regex_match(missing, log, 0, &match))
        return NULL;
    g_autofree char *folder = g_match_info_fetch(match, 1);
    g_autofree char *command = g_strdup_printf("mkdir -p %s && ", folder);
    if (strstr(build, command) || strstr(folder, ".."))
        return NULL;
    return g_strconcat(command, build, NULL);
}

BuildStage build_failed_stage(const char *log)
{
    if (strstr(log, "autoreconf: error: "))
        return BUILD_STAGE_GENERATING;
    if (g_regex_match_simple("^configure: error: |^-- Configuring incomplete|"
                             "^A full log can be found at .*meson-log",
                             log, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
        return BUILD_STAGE_CONFIGURING;
    return BUILD_STAGE_COMPILING;
}
