#include "plugins/cc/gcc_options.h"

#include <string.h>

static const char tuning[] = "-f* -m* -g* --param=* -specs=* --specs=*";

/* Nearly every command has some of these. They spare it the run of clang. */
static const char well_known[] =
    "-g -g0 -g1 -g2 -g3 -ggdb -ggdb3 -m32 -m64 -march=native -msse* -mavx -mavx2 -fPIC -fpic -fPIE "
    "-fpie -fvisibility* -fstrict-aliasing -fno-strict-aliasing -fwrapv -fcommon -fno-common "
    "-fomit-frame-pointer -fno-omit-frame-pointer -fstack-protector -fstack-protector-strong "
    "-fstack-protector-all -ffunction-sections -fdata-sections -fexceptions -fno-exceptions "
    "-fno-rtti -funroll-loops -ffast-math -fno-builtin* -fcolor-diagnostics -fdiagnostics-color=*";

static const char changing_meaning[] =
    "-fsso-struct* -fplan9-extensions -fcall-used-* -fcall-saved-* -ffixed-* -fexec-charset=* "
    "-fwide-exec-charset=* -finput-charset=* -fleading-underscore -funsigned-bitfields -mabi=*";

static bool is_candidate(const Command *command, unsigned index)
{
    const Word *words = (const Word *)command->words->data;
    const char *text = words[index].text;
    bool is_value = index > 0 && command_word_matches("-X* -mllvm", words[index - 1].text);
    return words[index].role == WORD_GENERAL && !is_value && command_word_matches(tuning, text) &&
           !command_word_matches(well_known, text) && !command_word_matches(changing_meaning, text);
}

static bool has_candidates(const Command *command)
{
    for (unsigned i = 0; i < command->words->len; i++) {
        if (is_candidate(command, i))
            return true;
    }
    return false;
}

/* The errors that clang prints when it gets the command's options and an empty source. */
static GStrv ask_clang(const Toolchain *toolchain, const Command *command)
{
    bool is_cxx =
        command_has_prefix(command, "-std=c++") || command_has_prefix(command, "-std=gnu++");
    g_autoptr(GPtrArray) argv = toolchain_argv(toolchain);
    command_add_words(argv, command, WORD_GENERAL);
    toolchain_add(argv, "-w", "-fno-color-diagnostics", "-E", is_cxx ? "-xc++" : "-xc", "/dev/null",
                  NULL);
    g_autoptr(GBytes) errors = NULL;
    int output = toolchain_scratch_new(NULL);
    toolchain_run(argv, -1, output, &errors);
    g_bytes_unref(toolchain_scratch_take(output));
    g_autofree char *text = toolchain_text(errors);
    return g_strsplit(text, "\n", -1);
}

static bool quotes(const char *line, const char *text)
{
    g_autofree char *quoted = g_strconcat("'", text, "'", NULL);
    return strstr(line, quoted) != NULL;
}

/* clang names the whole option, or only the value that it does not know. */
static bool line_refuses(const char *line, const char *option)
{
    g_autofree char *complaint = g_strndup(line, strcspn(line, ";")); /* "; did you mean" */
    if (!g_regex_match_simple("error: .*(unknown|unsupported|invalid value|not support)", complaint,
                              G_REGEX_RAW, 0))
        return false;
    const char *equals = strchr(option, '=');
    return quotes(complaint, option) || (equals && quotes(complaint, equals + 1));
}

static bool any_line_refuses(char *const *lines, const char *option)
{
    for (; *lines; lines++) {
        if (line_refuses(*lines, option))
            return true;
    }
    return false;
}

GPtrArray *gcc_options_drop(const Toolchain *toolchain, Command *command)
{
    GPtrArray *dropped = g_ptr_array_new_with_free_func(g_free);
    /* clang looks at values only once it knows all the options, so it may take several rounds. */
    while (has_candidates(command)) {
        unsigned n_dropped_before = dropped->len;
        g_auto(GStrv) errors = ask_clang(toolchain, command);
        for (unsigned i = 0; i < command->words->len;) {
            const char *text = g_array_index(command->words, Word, i).text;
            if (is_candidate(command, i) && any_line_refuses(errors, text)) {
                g_ptr_array_add(dropped, g_strdup(text));
                g_array_remove_index(command->words, i);
            } else {
                i++;
            }
        }
        if (dropped->len == n_dropped_before)
            break;
    }
    return dropped;
}
