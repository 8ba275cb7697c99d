#include "tui/cli/option_words.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/spelling.h"

typedef struct {
    const Command *command;
    GPtrArray *options; /* of GOptionEntry */
    char **next;        /* the words that are still to be read */
    GStrvBuilder *result;
} Reader;

static bool is_listed(const GOptionEntry *option)
{
    return !(option->flags & G_OPTION_FLAG_HIDDEN);
}

static bool refuse_unknown(const Reader *reader, const char *typed, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (unsigned i = 0; i < reader->options->len; i++) {
        const GOptionEntry *option = reader->options->pdata[i];
        g_autofree char *spelt = g_strconcat("--", option->long_name, NULL);
        if (is_listed(option))
            g_strv_builder_add(builder, spelt);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autofree char *hint = spelling_hint(typed, (const char *const *)names);
    const char *command = reader->command->name;
    if (*hint)
        return error_set(error, VIVO_ERROR_USAGE, "%s has no option %s%s", command, typed, hint);
    return error_set(error, VIVO_ERROR_USAGE, "%s has no option %s; see `vivo help %s`", command,
                     typed, command);
}

static const GOptionEntry *find_exact(const Reader *reader, const char *name)
{
    for (unsigned i = 0; i < reader->options->len; i++) {
        const GOptionEntry *option = reader->options->pdata[i];
        if (g_str_equal(option->long_name, name))
            return option;
    }
    return NULL;
}

/* `typed` begins with its two dashes. */
static const GOptionEntry *find_long(const Reader *reader, const char *typed, GError **error)
{
    const char *name = typed + 2;
    const GOptionEntry *found = find_exact(reader, name);
    if (found)
        return found;
    for (unsigned i = 0; *name && i < reader->options->len; i++) {
        const GOptionEntry *option = reader->options->pdata[i];
        if (!is_listed(option) || !g_str_has_prefix(option->long_name, name))
            continue;
        if (found) {
            error_set(error, VIVO_ERROR_USAGE, "%s may be --%s or --%s; write more of it", typed,
                      found->long_name, option->long_name);
            return NULL;
        }
        found = option;
    }
    if (!found)
        refuse_unknown(reader, typed, error);
    return found;
}

static const GOptionEntry *find_short(const Reader *reader, char letter)
{
    for (unsigned i = 0; i < reader->options->len; i++) {
        const GOptionEntry *option = reader->options->pdata[i];
        if (option->short_name == letter)
            return option;
    }
    return NULL;
}

/* `value` is what came within the option's own word, or NULL. */
static bool add_option(Reader *reader, const GOptionEntry *option, const char *value,
                       GError **error)
{
    bool takes_value = option->arg != G_OPTION_ARG_NONE;
    if (value && !takes_value)
        return error_set(error, VIVO_ERROR_USAGE, "--%s takes no value; see `vivo help %s`",
                         option->long_name, reader->command->name);
    if (takes_value && !value) {
        if (!*reader->next)
            return error_set(error, VIVO_ERROR_USAGE,
                             "missing argument for --%s; see `vivo help %s`", option->long_name,
                             reader->command->name);
        value = *reader->next++;
    }
    g_autofree char *word = g_strconcat("--", option->long_name, value ? "=" : "", value, NULL);
    g_strv_builder_add(reader->result, word);
    return true;
}

static bool read_long(Reader *reader, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    const GOptionEntry *option = find_long(reader, typed, error);
    return option && add_option(reader, option, equals ? equals + 1 : NULL, error);
}

static bool read_short(Reader *reader, const char *word, GError **error)
{
    /* Otherwise -json would ask for "son" jobs. */
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    if (find_exact(reader, typed + 1))
        return error_set(error, VIVO_ERROR_USAGE, "%s has no option %s; did you mean \"-%s\"?",
                         reader->command->name, typed, typed);
    for (const char *letter = word + 1; *letter; letter++) {
        const GOptionEntry *option = find_short(reader, *letter);
        if (!option)
            return refuse_unknown(reader, typed, error);
        if (option->arg != G_OPTION_ARG_NONE && letter[1])
            return add_option(reader, option, letter[1] == '=' ? letter + 2 : letter + 1, error);
        if (!add_option(reader, option, NULL, error))
            return false;
    }
    return true;
}

static bool read_word(Reader *reader, const char *word, GError **error)
{
    if (g_str_has_prefix(word, "--"))
        return read_long(reader, word, error);
    if (word[0] == '-' && word[1] && !g_ascii_isdigit(word[1]))
        return read_short(reader, word, error);
    g_strv_builder_add(reader->result, word);
    return true;
}

static void add_options(GPtrArray *options, const GOptionEntry *list)
{
    for (; list && list->long_name; list++)
        g_ptr_array_add(options, (void *)list);
}

GStrv option_words_normalize(const Command *command, const GOptionEntry *common, char **words,
                             GError **error)
{
    g_autoptr(GPtrArray) options = g_ptr_array_new();
    add_options(options, command->options);
    add_options(options, common);
    g_autoptr(GStrvBuilder) result = g_strv_builder_new();
    g_strv_builder_add(result, words[0]);
    Reader reader = {command, options, words + 1, result};
    while (*reader.next && !g_str_equal(*reader.next, "--")) {
        const char *word = *reader.next++;
        if (!read_word(&reader, word, error))
            return NULL;
    }
    g_strv_builder_addv(result, (const char **)reader.next);
    return g_strv_builder_end(result);
}
