#include "core/tagging/undo.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static gboolean redo;

static const GOptionEntry options[] = {
    {"redo", 0, 0, G_OPTION_ARG_NONE, &redo, "make the edit that was last taken back again", NULL},
    {0},
};

static bool run(Invocation *call, GError **error)
{
    g_autofree char *what = undo_step(call->project, redo, error);
    if (what)
        output_line("%s: %s", redo ? "redone" : "undone", what);
    return what != NULL;
}

const Command command_undo = {
    .name = "undo",
    .usage = "[--redo]",
    .summary = "take back the last tag, untag or change of constraints",
    .details = "It refuses if vivo.conf has been edited by hand since.",
    .options = options,
    .run = run,
};
