#include "tui/cli/cli.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/discovery/discovery.h"
#include "tui/cli/help.h"
#include "tui/cli/option_words.h"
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

/* Takes the command's name and `--` out of `words`. */
static void take_arguments(char **words, Invocation *call)
{
    call->argv = g_new0(char *, g_strv_length(words));
    bool literal = false;
    for (char **word = words + 1; *word; word++) {
        if (!literal && g_str_equal(*word, "--"))
            literal = true;
        else
            call->argv[call->argc++] = g_strdup(*word);
    }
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
    g_auto(GStrv) typed = *words;
    *words = option_words_normalize(command, common, typed, error);
    if (!*words)
        return false;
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

Target *cli_open_target(const Invocation *call, GError **error)
{
    g_autoptr(Config) config = discovery_load_config(call->project, call->task, error);
    return config ? target_open(call->project, config, call->task, error) : NULL;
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
    take_arguments(words, call);
    return check_arguments(command, call, error) && invoke(command, call, error);
}

/* Follows the -C and --directory that come before the command, and moves past them. */
static bool change_folders(char ***words, GError **error)
{
    static const char joined[] = "--directory=";
    for (char **argv = *words; *argv; *words = ++argv) {
        const char *folder;
        if (g_str_equal(*argv, "-C") || g_str_equal(*argv, "--directory"))
            folder = *++argv;
        else if (g_str_has_prefix(*argv, joined))
            folder = *argv + strlen(joined);
        else if (g_str_has_prefix(*argv, "-C"))
            folder = *argv + strlen("-C");
        else
            break;
        if (!change_folder(folder, error))
            return false;
    }
    return true;
}

static bool run_line(char **argv, Invocation *call, GError **error)
{
    if (!change_folders(&argv, error))
        return false;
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
