/* What packaging/vivo.bash asks of vivo, so that it repeats nothing of the table of commands. */
#include <string.h>

#include "core/project/workspace.h"
#include "tui/cli/cli.h"
#include "tui/cli/help.h"
#include "tui/cli/output.h"

/* Listing functions would otherwise start a build, and the Tab key must not. */
static bool is_built(void)
{
    g_autoptr(Project) project = project_open(NULL, NULL);
    g_autoptr(Config) config = project ? project_load_config(project, NULL) : NULL;
    g_autoptr(Workspace) workspace = config ? workspace_new(project, WORKSPACE_MAIN, NULL) : NULL;
    if (!workspace)
        return false;
    WorkspaceRecipe recipe = workspace_recipe(project, config);
    return workspace_is_current(workspace, &recipe);
}

/* The word at `position` in the usage, such as "FUNC" or "calls|cfg", up to the first option. */
static char *argument_at(const Command *command, unsigned position)
{
    g_auto(GStrv) words = g_strsplit(command->usage ? command->usage : "", " ", -1);
    for (char **word = words; *word; word++, position--) {
        const char *name = *word + strspn(*word, "[");
        if (*name == '-')
            break;
        if (position == 0 || g_str_has_suffix(name, "..."))
            return g_strndup(name, strcspn(name, "]."));
    }
    return g_strdup("");
}

/* What should follow `words`: an option's value or the next argument. */
static char *expected_after(const GArray *options, const Command *command, char **words)
{
    unsigned position = 0;
    for (; *words; words++) {
        position += **words != '-';
        for (guint i = 0; i < options->len && g_str_has_prefix(*words, "--"); i++) {
            const GOptionEntry *option = &g_array_index(options, GOptionEntry, i);
            if (!option->arg_description || !g_str_equal(*words + 2, option->long_name))
                continue;
            if (!*++words)
                return g_strdup(option->arg_description);
            break;
        }
    }
    return argument_at(command, position);
}

static void print_choices(const Command *command, char **words)
{
    g_autoptr(GArray) options = help_options(command);
    g_autofree char *expected = expected_after(options, command, words);
    bool needs_build = g_str_equal(expected, "FUNC") || g_str_equal(expected, "ID");
    output_line("%s", !needs_build || is_built() ? expected : "");
    for (guint i = 0; i < options->len; i++)
        output_line("--%s", g_array_index(options, GOptionEntry, i).long_name);
}

static bool run_completions(Invocation *call, GError **error)
{
    if (call->argc == 0) {
        for (const Command *const *command = cli_commands(); *command; command++) {
            if (!(*command)->hidden)
                output_line("%s", (*command)->name);
        }
        return true;
    }
    const Command *command = cli_find_command(call->argv[0], error);
    if (command)
        print_choices(command, call->argv + 1);
    return command != NULL;
}

const Command command_completions = {
    .name = "completions",
    .usage = "[-- COMMAND [WORD]...]",
    .summary = "list the commands; or what may follow these words, then the command's options",
    .max_args = COMMAND_ANY_ARGS,
    .projectless = true,
    .hidden = true,
    .run = run_completions,
};
