#include "tui/cli/cli.h"
#include "tui/events.h"

static gboolean no_fuzz;

static const GOptionEntry options[] = {
    {"no-fuzz", 0, 0, G_OPTION_ARG_NONE, &no_fuzz, "only browse: do not start a campaign", NULL},
    {0},
};

static bool run(Invocation *call, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const Command *const *command = cli_commands(); *command; command++) {
        if (!(*command)->hidden && (*command)->run != run)
            g_strv_builder_add(builder, (*command)->name);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return events_run(!no_fuzz, (const char *const *)names, call->task, error);
}

const Command command_workbench = {
    .name = "workbench",
    .usage = "[--no-fuzz]",
    .summary = "browse, tag and watch in the terminal; `vivo` alone does this",
    .details = "Builds the project, then starts a campaign or attaches to the one that is\n"
               "running. In a folder without vivo.conf it asks how to build and run the project.\n"
               "Press ? for the keys.",
    .options = options,
    .projectless = true,
    .run = run,
};
