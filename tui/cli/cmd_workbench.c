#include "core/fleet/machine.h"
#include "tui/cli/cli.h"
#include "tui/cli/fuzz_options.h"
#include "tui/events.h"

static gboolean no_fuzz;
static char *jobs;
static char *machines;

static const GOptionEntry options[] = {
    {"no-fuzz", 0, 0, G_OPTION_ARG_NONE, &no_fuzz, "only browse: do not start a campaign", NULL},
    {"jobs", 'j', 0, G_OPTION_ARG_STRING, &jobs, "fuzz on this many cores", "N"},
    {"on", 0, 0, G_OPTION_ARG_STRING, &machines, "fuzz on these machines too, over ssh",
     "HOST,..."},
    {0},
};

/* They are checked here, since the campaign could complain only in its log. */
static GStrv campaign_arguments(GError **error)
{
    uint64_t count;
    if (!fuzz_option_number("jobs", jobs, 1, FUZZ_JOBS_MAX, &count, error))
        return NULL;
    g_auto(GStrv) logins = machines_parse(machines ? machines : "", error);
    if (!logins)
        return NULL;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (jobs)
        g_strv_builder_add_many(words, "--jobs", jobs, NULL);
    if (machines)
        g_strv_builder_add_many(words, "--on", machines, NULL);
    return g_strv_builder_end(words);
}

static bool run(Invocation *call, GError **error)
{
    g_auto(GStrv) arguments = campaign_arguments(error);
    if (!arguments)
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const Command *const *command = cli_commands(); *command; command++) {
        if (!(*command)->hidden && (*command)->run != run)
            g_strv_builder_add(builder, (*command)->name);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    return events_run(!no_fuzz, (const char *const *)names, (const char *const *)arguments,
                      call->task, error);
}

const Command command_workbench = {
    .name = "workbench",
    .usage = "[--no-fuzz] [--jobs N] [--on HOST,...]",
    .summary = "browse, tag and watch in the terminal; `vivo` alone does this",
    .details = "Builds the project, then starts a campaign or attaches to the one that is\n"
               "running. In a folder without vivo.conf it asks how to build and run the project.\n"
               "--jobs and --on are for the campaigns that it starts. Press ? for the keys.",
    .options = options,
    .projectless = true,
    .run = run,
};
