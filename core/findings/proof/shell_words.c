#include "core/findings/proof/shell_words.h"

#include <stdbool.h>
#include <string.h>

#define SEPARATORS "|&;()\n"
#define WORD_ENDS SEPARATORS "<> \t"

static void shell_word_clear(void *word)
{
    g_free(((ShellWord *)word)->text);
}

static size_t find_word_end(const char *command, size_t at)
{
    char quote = '\0';
    for (; command[at] && (quote || !strchr(WORD_ENDS, command[at])); at++) {
        if (command[at] == '\\' && quote != '\'' && command[at + 1])
            at++;
        else if (command[at] == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", command[at]))
            quote = command[at];
    }
    return at;
}

static ShellWord read_word(const char *command, size_t start)
{
    ShellWord word = {.start = start, .end = find_word_end(command, start)};
    g_autofree char *quoted = g_strndup(command + start, word.end - start);
    word.text = g_shell_unquote(quoted, NULL);
    if (!word.text)
        word.text = g_steal_pointer(&quoted);
    return word;
}

/* The ampersand of `2>&1` ends nothing. */
static bool ends_command(const char *command, size_t at)
{
    if (command[at] == '&' && at > 0 && strchr("<>", command[at - 1]))
        return false;
    return strchr(SEPARATORS, command[at]) != NULL;
}

static bool is_pipe(const char *command, size_t at)
{
    return command[at] == '|' && command[at + 1] != '|' && (at == 0 || command[at - 1] != '|');
}

/* The words from `first` on make a simple command, and those from `pipeline` on a pipeline. */
static void end_command(GArray *words, guint first, guint pipeline)
{
    for (guint i = first; i < words->len; i++) {
        ShellWord *word = &g_array_index(words, ShellWord, i);
        word->command_start = g_array_index(words, ShellWord, first).start;
        word->command_end = g_array_index(words, ShellWord, words->len - 1).end;
        word->pipeline_start = g_array_index(words, ShellWord, pipeline).start;
    }
}

GArray *shell_words(const char *command)
{
    GArray *words = g_array_new(false, false, sizeof(ShellWord));
    g_array_set_clear_func(words, shell_word_clear);
    guint first = 0;
    guint pipeline = 0;
    for (size_t at = 0; command[at];) {
        if (!strchr(WORD_ENDS, command[at])) {
            ShellWord word = read_word(command, at);
            g_array_append_val(words, word);
            at = word.end;
            continue;
        }
        if (ends_command(command, at)) {
            end_command(words, first, pipeline);
            first = words->len;
            if (!is_pipe(command, at))
                pipeline = first;
        }
        at++;
    }
    end_command(words, first, pipeline);
    return words;
}
