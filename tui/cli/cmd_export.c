#include "core/actions/findings.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static void print_json(const ExportResult *result, const char *folder)
{
    output_json(json_pack("{s:o, s:s, s:o, s:b}", "folder", output_json_text(folder), "form",
                          export_form_name(result->form), "files",
                          output_json_texts((char *const *)result->files), "proven",
                          result->proven));
}

static void print_result(const ExportResult *result, const char *folder)
{
    g_autofree char *files = export_list_files(result);
    bool has_script = g_strv_contains(result->files, "run.sh");
    output_line("wrote %s to %s%s", files, folder,
                has_script ? "; run.sh was seen to give the crash" : "");
    if (result->proven)
        output_line("the unchanged host crashes on input; report.md has the command");
}

static bool run_export(Invocation *call, GError **error)
{
    const char *folder = call->argv[1];
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    ExportResult result;
    if (!action_export(context, call->argv[0], folder, &result, error))
        return false;
    if (call->json)
        print_json(&result, folder);
    else
        print_result(&result, folder);
    return true;
}

const Command command_export = {
    .name = "export",
    .usage = "ID DIR",
    .summary = "write a report and a reproducer that need no vivo",
    .details = "The reproducer is plain C where the arguments can be built alone, and otherwise\n"
               "a patch of the host's call. It is built and run before it is written.\n"
               "DIR/input gets the raw bytes; for a proven finding, the file on which the\n"
               "unchanged host crashes.",
    .min_args = 2,
    .max_args = 2,
    .json = true,
    .run = run_export,
};
