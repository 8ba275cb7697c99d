#include "tui/cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/spelling.h"
#include "core/base/text.h"
#include "tui/cli/help.h"
#include "tui/cli/output.h"
#include "tui/cli/progress.h"

#define DEFAULT_COMMAND "workbench"

static bool change_folder(const char *folder, GError **error)
{
    if (!folder)
        return error_set(error, VIVO_ERROR_USAGE, "-C needs a folder");
    return !*folder || chdir(folder) == 0 ||
           error_set(error, VIVO_ERROR_USAGE, "cannot change to %s: %s", folder, g_strerror(errno));
}

static bool refuse_option(const Command *command, const char *typed, GError **error)
{
    g_autoptr(GArray) options = help_options(command);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < options->len; i++)
        g_ptr_array_add(names,
                        g_strconcat("--", g_array_index(options, GOptionEntry, i).long_name, NULL));
    g_ptr_array_add(names, NULL);
    g_autofree char *name = g_strndup(typed, strcspn(typed, "="));
    g_autofree char *hint = spelling_hint(name, (const char **)names->pdata);
    if (*hint)
        return error_set(error, VIVO_ERROR_USAGE, "%s has no option %s%s", command->name, name,
                         hint);
    return error_set(error, VIVO_ERROR_USAGE, "%s has no option %s; see `vivo help %s`",
                     command->name, name, command->name);
}

/* Takes the command's name and `--` out of `words`, and refuses what still looks like an option. */
static bool take_arguments(const Command *command, char **words, Invocation *call, GError **error)
{
    call->argv = g_new0(char *, g_strv_length(words));
    bool literal = false;
    for (char **word = words + 1; *word; word++) {
        if (!literal && g_str_equal(*word, "--"))
            literal = true;
        else if (!literal && **word == '-' && (*word)[1] && !g_ascii_isdigit((*word)[1]))
            return refuse_option(command, *word, error);
        else
            call->argv[call->argc++] = g_strdup(*word);
    }
    return true;
}

static bool check_arguments(const Command *command, const Invocation *call, GError **error)
{
    int most = MAX(command->min_args, command->max_args);
    const char *usage = command->usage ? command->usage : "";
    if (call->argc < command->min_args)
        return error_set(error, VIVO_ERROR_USAGE, "an argument is missing; usage: vivo %s %s",
                         command->name, usage);
    if (call->argc > most)
        return error_set(error, VIVO_ERROR_USAGE, "unexpected argument \"%s\"; usage: vivo %s %s",
                         call->argv[most], command->name, usage);
    return true;
}

static bool parse_options(const Command *command, char ***words, Invocation *call, bool *help,
                          GError **error)
{
    gboolean json = false;
    gboolean wants_help = false;
    g_autofree char *folder = NULL;
    const GOptionEntry common[] = {
        {"help", 'h', 0, G_OPTION_ARG_NONE, &wants_help, NULL, NULL},
        {"directory", 'C', 0, G_OPTION_ARG_FILENAME, &folder, NULL, NULL},
        {command->json ? "json" : NULL, 0, 0, G_OPTION_ARG_NONE, &json, NULL, NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_ignore_unknown_options(context, true);
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);
    g_option_context_add_main_entries(context, common, NULL);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, words, &cause))
        return error_set(error, VIVO_ERROR_USAGE, "%c%s; see `vivo help %s`",
                         g_ascii_tolower(*cause->message), cause->message + 1, command->name);
    call->json = json;
    *help = wants_help;
    return !folder || change_folder(folder, error);
}

static bool invoke(const Command *command, Invocation *call, GError **error)
{
    g_autoptr(Project) project = command->projectless ? NULL : project_open(NULL, error);
    if (!command->projectless && !project)
        return false;
    call->project = project;
    call->task = progress_begin();
    bool done = command->run(call, error);
    progress_end(g_steal_pointer(&call->task));
    call->project = NULL;
    return done;
}

/* `argv` begins with the command's name. */
static bool run_command(char **argv, Invocation *call, GError **error)
{
    const Command *command = cli_find_command(argv[0], error);
    g_auto(GStrv) words = g_strdupv(argv);
    bool help = false;
    if (!command || !parse_options(command, &words, call, &help, error))
        return false;
    if (help) {
        help_print_command(command);
        return true;
    }
    return take_arguments(command, words, call, error) && check_arguments(command, call, error) &&
           invoke(command, call, error);
}

static bool run_line(char **argv, Invocation *call, GError **error)
{
    for (; *argv && g_str_has_prefix(*argv, "-C"); argv++) {
        const char *folder = (*argv)[2] ? *argv + 2 : *++argv;
        if (!change_folder(folder, error))
            return false;
    }
    const char *word = *argv ? *argv : "-";
    if (g_str_equal(word, "--help") || g_str_equal(word, "-h")) {
        help_print_overview();
    } else if (g_str_equal(word, "--version") || g_str_equal(word, "-V")) {
        output_line("vivo " VIVO_VERSION);
    } else {
        g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
        if (*word == '-')
            g_strv_builder_add(builder, DEFAULT_COMMAND);
        g_strv_builder_addv(builder, (const char **)argv);
        g_auto(GStrv) words = g_strv_builder_end(builder);
        return run_command(words, call, error);
    }
    return true;
}

/* With one of them closed, the next file opened would receive what is printed. */
static void fill_standard_descriptors(void)
{
    int fd;
    while ((fd = open("/dev/null", O_RDWR)) >= 0 && fd <= STDERR_FILENO)
        continue;
    close(fd);
}

static void choose_locale(void)
{
    /* Only the character set is the user's: numbers and messages are read by scripts. In the C
     * locale GLib would refuse an argument with an accent, so it is told to pass UTF-8. */
    setlocale(LC_CTYPE, "");
    bool overridden = !g_getenv("CHARSET") && g_setenv("CHARSET", "UTF-8", true);
    g_get_charset(NULL);
    if (overridden)
        g_unsetenv("CHARSET");
}

int cli_main(int argc, char **argv)
{
    fill_standard_descriptors();
    choose_locale();
    Invocation call = {0};
    g_autoptr(GError) error = NULL;
    bool done = run_line(argv + (argc > 0), &call, &error);
    g_strfreev(call.argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && done)
        done = error_set(&error, VIVO_ERROR_ENVIRONMENT, "cannot write to standard output");
    if (done)
        return call.status;
    g_autofree char *message = text_escape_lines(error ? error->message : "the command failed");
    fprintf(stderr, "vivo: %s\n", message);
    if (call.status)
        return call.status;
    return error && error->domain == VIVO_ERROR ? error->code : VIVO_ERROR_ENVIRONMENT;
}
