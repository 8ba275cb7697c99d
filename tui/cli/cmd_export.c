#include "core/actions/findings.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static bool run_export(Invocation *call, GError **error)
{
    const char *folder = call->argv[1];
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    ExportForm form;
    if (!action_export(context, call->argv[0], folder, &form, error))
        return false;
    const char *file = export_reproducer_name(form);
    if (call->json)
        output_json(json_pack("{s:o, s:s, s:[s, s, s]}", "folder", output_json_text(folder), "form",
                              form == EXPORT_PROGRAM ? "program" : "patch", "files", "report.md",
                              file, "run.sh"));
    else
        output_line("wrote report.md, %s and run.sh to %s; run.sh was seen to give the crash", file,
                    folder);
    return true;
}

const Command command_export = {
    .name = "export",
    .usage = "ID DIR",
    .summary = "write a report and a reproducer that need no vivo",
    .details = "The reproducer is plain C where the arguments can be built alone, and otherwise\n"
               "a patch of the host's call. It is built and run before it is written.",
    .min_args = 2,
    .max_args = 2,
    .json = true,
    .run = run_export,
};
