/* Reading build files. They are searched with regular expressions, which is enough for a guess. */
#include <string.h>
#include <unistd.h>

#include "core/base/files.h"
#include "core/base/strings.h"
#include "core/project/guess/internal.h"
#include "core/project/names.h"

bool build_file_exists(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

char *build_file_text(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = build_file_exists(folder, name) ? files_read(path, NULL, NULL) : NULL;
    return text ? text : g_strdup("");
}

typedef struct {
    const char *const *patterns;
    GString *text;
} Gathering;

static FilesVerdict gather_file(const FilesEntry *entry, void *data, G_GNUC_UNUSED GError **error)
{
    Gathering *gathering = data;
    if (S_ISREG(entry->status.st_mode) && name_matches(entry->name, gathering->patterns)) {
        g_autofree char *text = files_read(entry->path, NULL, NULL);
        g_string_append_printf(gathering->text, "%s\n", text ? text : "");
    }
    return name_is_foreign_folder(entry->name) ? FILES_SKIP : FILES_CONTINUE;
}

char *build_files_text(const char *folder, const char *const *patterns)
{
    Gathering gathering = {patterns, g_string_new(NULL)};
    files_walk(folder, gather_file, &gathering, NULL);
    return g_string_free(gathering.text, false);
}

bool build_text_mentions(const char *text, const char *pattern)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0);
}

const char *build_file_own_makefile(const char *folder)
{
    static const char *const names[] = {
        "GNUmakefile",   "makefile",      "Makefile",     "Makefile.linux", "makefile.linux",
        "Makefile.unix", "makefile.unix", "Makefile.gcc", "makefile.gcc",   "Makefile.gnu"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *text = build_file_text(folder, names[i]);
        if (*text && !strstr(text, "CMAKE generated file") && !strstr(text, "by automake"))
            return names[i];
    }
    return NULL;
}

GStrv build_text_targets(const char *makefile)
{
    g_auto(GStrv) rules = strings_find(makefile, "^(\\w[\\w. -]*)[ \\t]*:(?!:?=)");
    g_autoptr(GStrvBuilder) targets = g_strv_builder_new();
    for (char **rule = rules; *rule; rule++) {
        g_auto(GStrv) names = strings_find(*rule, "(?<!\\S)(\\w\\S*)");
        g_strv_builder_addv(targets, (const char **)names);
    }
    return g_strv_builder_end(targets);
}

char *build_file_script_command(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_strconcat(access(path, X_OK) == 0 ? "./" : "sh ./", name, NULL);
}
