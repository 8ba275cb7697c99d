#include "core/program/install_rules.h"

#include <fnmatch.h>
#include <string.h>

#include "core/base/strings.h"
#include "core/project/names.h"

static const char *const makefiles[] = {"[Mm]akefile", "GNUmakefile", "[Mm]akefile.inc",
                                        "*.mk",        "*.mak",       NULL};
static const char *const lists[] = {"cmake_install.cmake", "intro-installed.json", NULL};

#define WORD_SEPARATORS " \t\r\n\"'`;:,=(){}[]<>|&\\"

struct InstallRules {
    GString *text; /* of the rules and the lists */
    /* Of GString by name: all the values that any Makefile gives it, under any condition. */
    GHashTable *variables;
    GRegex *continuation, *assignment, *rule, *unknown_part;
};

static GRegex *compile(const char *pattern)
{
    return g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
}

static void free_value(void *value)
{
    g_string_free(value, true);
}

InstallRules *install_rules_new(void)
{
    InstallRules *self = g_new0(InstallRules, 1);
    self->text = g_string_new(NULL);
    self->variables = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
    self->continuation = compile("\\\\\r?\n");
    self->assignment = compile("^\\s*(?:export\\s+|override\\s+)?([\\w.-]+)\\s*[:+?!]*=(.*)");
    self->rule = compile("^([^\t#=:][^#=:]*):");
    self->unknown_part = compile("\\$+(\\([\\w.-]+\\)|\\{[\\w.-]+\\}|\\w+)|%");
    return self;
}

void install_rules_free(InstallRules *self)
{
    g_string_free(self->text, true);
    g_hash_table_unref(self->variables);
    g_regex_unref(self->continuation);
    g_regex_unref(self->assignment);
    g_regex_unref(self->rule);
    g_regex_unref(self->unknown_part);
    g_free(self);
}

bool install_rules_may_be_in(const char *path)
{
    return name_matches(path, makefiles) || name_matches(path, lists);
}

static bool read_assignment(InstallRules *self, const char *line)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(self->assignment, line, 0, &match))
        return false;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *value = g_match_info_fetch(match, 2);
    GString *values = g_hash_table_lookup(self->variables, name);
    if (!values) {
        values = g_string_new(NULL);
        g_hash_table_insert(self->variables, g_steal_pointer(&name), values);
    }
    g_string_append_printf(values, "%s\n", value);
    return true;
}

/* If the line begins a rule, says whether that installs. Any other leaves `installs` as it is. */
static void read_targets(const InstallRules *self, const char *line, bool *installs)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(self->rule, line, 0, &match))
        return;
    g_autofree char *targets = g_match_info_fetch(match, 1);
    *installs = strstr(targets, "install") && !strstr(targets, "uninstall");
}

static void read_makefile(InstallRules *self, const char *text)
{
    g_autofree char *joined =
        g_regex_replace_literal(self->continuation, text, -1, 0, " ", 0, NULL);
    g_auto(GStrv) lines = g_strsplit_set(joined, "\n", -1);
    bool installs = false;
    for (char **line = lines; *line; line++) {
        bool is_command = installs && **line == '\t';
        if (**line == '#' || (!is_command && read_assignment(self, *line)))
            continue;
        read_targets(self, *line, &installs);
        if (installs)
            g_string_append_printf(self->text, "%s\n", *line);
    }
}

void install_rules_add(InstallRules *self, const char *path, const char *text)
{
    if (name_matches(path, makefiles))
        read_makefile(self, text);
    else
        g_string_append_printf(self->text, "%s\n", text);
}

/* Adds to `texts` the values of the variables that `text` uses, unless they are there. */
static void add_used_values(const InstallRules *self, const char *text, GPtrArray *texts)
{
    g_auto(GStrv) names = strings_find(text, "\\$[({]([\\w.-]+)");
    for (char **name = names; *name; name++) {
        const GString *values = g_hash_table_lookup(self->variables, *name);
        if (values && !g_ptr_array_find(texts, values->str, NULL))
            g_ptr_array_add(texts, values->str);
    }
}

/* A header may be copied or made in another folder, so the folder counts only before a wildcard. */
static char *make_pattern(const char *word)
{
    g_autofree char *name = g_path_get_basename(word);
    /* A suffix, as in $(SOURCES:.c=.h). */
    if (name[0] == '.')
        return g_strconcat("*", name, NULL);
    g_autofree char *path = g_path_get_dirname(word);
    g_autofree char *folder = g_path_get_basename(path);
    if (!strchr(name, '*') || strchr("./", folder[0]))
        return g_strconcat("*/", name, NULL);
    return g_strconcat("*/", folder, "/", name, NULL);
}

static void add_patterns(const InstallRules *self, const char *text, GPtrArray *patterns)
{
    g_autofree char *known = g_regex_replace_literal(self->unknown_part, text, -1, 0, "*", 0, NULL);
    g_auto(GStrv) words = g_strsplit_set(known, WORD_SEPARATORS, -1);
    for (char **word = words; *word; word++) {
        if (name_is_header(*word))
            strings_add_once(patterns, make_pattern(*word));
    }
}

GStrv install_rules_patterns(const InstallRules *self)
{
    GPtrArray *patterns = g_ptr_array_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_ptr_array_add(texts, self->text->str);
    for (guint i = 0; i < texts->len; i++) {
        add_used_values(self, texts->pdata[i], texts);
        add_patterns(self, texts->pdata[i], patterns);
    }
    return strings_end(patterns);
}

bool install_patterns_match(char *const *patterns, const char *header)
{
    /* A folder that is not known may be the root. */
    g_autofree char *path = g_strconcat("/./", header, NULL);
    for (; patterns && *patterns; patterns++) {
        if (fnmatch(*patterns, path, 0) == 0)
            return true;
    }
    return false;
}
