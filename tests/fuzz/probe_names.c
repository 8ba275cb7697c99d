/* Any text is the name of a function, which matches itself, and a shell command, whose words lie in
 * order within their commands. */
#include "core/base/function_name.h"
#include "core/findings/proof/shell_words.h"
#include "tests/fuzz/probes.h"

static void read_as_name(const char *text)
{
    g_autoptr(FunctionName) name = function_name_parse(text);
    g_assert_true(name->parts[0] && function_name_ends_with(name, name));
    g_assert_cmpuint(function_name_length(text), <=, strlen(text));
    g_free(function_name_base(text));
    g_free(function_name_tidy_types(name->params, true));
    g_free(function_name_types_key(name->params));
}

static void read_as_command(const char *text)
{
    g_autoptr(GArray) words = shell_words(text);
    size_t previous_end = 0;
    for (guint i = 0; i < words->len; i++) {
        const ShellWord *word = &g_array_index(words, ShellWord, i);
        g_assert_true(previous_end <= word->start && word->start < word->end);
        g_assert_true(word->pipeline_start <= word->command_start &&
                      word->command_start <= word->start);
        g_assert_true(word->end <= word->command_end && word->command_end <= strlen(text));
        previous_end = word->end;
    }
}

void probe_names(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    read_as_name(text);
    read_as_command(text);
}
