#include "core/actions/import.h"
#include "core/base/error.h"
#include "tui/cli/cli.h"
#include "tui/cli/finding_json.h"
#include "tui/cli/output.h"

static char *point_name;

static const char *result_name(const ImportedFile *file)
{
    static const char *const names[] = {
        [TRIAGE_NOTHING] = "no-crash",
        [TRIAGE_KNOWN] = "known",
        [TRIAGE_NEW] = "new",
        [TRIAGE_REOPENED] = "reopened",
    };
    return file->problem ? "not-run" : names[file->triage.news];
}

/* `finding` may be NULL, also in the next one. */
static json_t *file_to_json(const ImportedFile *file, const Finding *finding)
{
    return json_pack("{s:o, s:s, s:o, s:o}", "file", output_json_text(file->path), "result",
                     result_name(file), "problem", output_json_text(file->problem), "finding",
                     finding ? finding_to_json(finding) : json_null());
}

static void print_file(const ImportedFile *file, const Finding *finding)
{
    if (!finding) {
        output_line("%s: %s", file->path, file->problem ? file->problem : "no crash");
        return;
    }
    g_autofree char *title = finding_title(finding);
    output_line("%s: %s finding %s, %s, from %s", file->path, result_name(file), finding->id, title,
                finding->point);
    if (finding->state != FINDING_OPEN)
        output_line("  it is %s%s%s", finding_state_name(finding->state),
                    finding->excluded_by ? " by " : "",
                    finding->excluded_by ? finding->excluded_by : "");
}

static bool print_files(const Invocation *call, Store *store, const GArray *files, GError **error)
{
    json_auto_t *list = json_array();
    for (guint i = 0; i < files->len; i++) {
        const ImportedFile *file = &g_array_index(files, ImportedFile, i);
        g_autoptr(Finding) finding = NULL;
        if (file->triage.news != TRIAGE_NOTHING) {
            finding = finding_load(store, file->triage.id, error);
            if (!finding)
                return false;
        }
        if (call->json)
            json_array_append_new(list, file_to_json(file, finding));
        else
            print_file(file, finding);
    }
    if (call->json)
        output_json(json_incref(list));
    return true;
}

static bool explain_no_crash(const ImportResult *result, GError **error)
{
    if (result->points->len == 0)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "there is no point to give a file to; tag the function that takes it "
                         "with `vivo tag FUNC`");
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < result->points->len; i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", (char *)result->points->pdata[i]);
    return error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "nothing crashed at %s\n"
                     "If the file is for another function, name that with --point. If it needs a "
                     "tool's options,\nadd a [host] that runs the tool with them to vivo.conf. If "
                     "the bug may be fixed, check out a\nrevision that has it, import the file "
                     "there, and run `vivo bisect --fix`.",
                     names->str);
}

static const char *first_finding(const GArray *files)
{
    for (guint i = 0; i < files->len; i++) {
        const TriageResult *triage = &g_array_index(files, ImportedFile, i).triage;
        if (triage->news != TRIAGE_NOTHING)
            return triage->id;
    }
    return NULL;
}

static bool run_import(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    g_autoptr(ImportResult) result =
        action_import(context, (const char *const *)call->argv, point_name, error);
    if (!result || !print_files(call, context->store, result->files, error))
        return false;
    const char *id = first_finding(result->files);
    if (!id)
        return explain_no_crash(result, error);
    if (!call->json)
        output_line("next: `vivo show %s`, `vivo minimize %s`, `vivo bisect %s`", id, id, id);
    return true;
}

static const GOptionEntry options[] = {
    {"point", 0, 0, G_OPTION_ARG_STRING, &point_name,
     "try only this function, which need not be tagged", "FUNC"},
    {0},
};

const Command command_import = {
    .name = "import",
    .usage = "FILE... [--point FUNC]",
    .summary = "make a finding of a crash file from a bug report, AFL++ or OSS-Fuzz",
    .details = "Each file is tried at the points of vivo.conf, and then at those that vivo would\n"
               "propose, until it crashes. FILE may be a folder, such as AFL++'s output. The\n"
               "exit status is 3 if no file crashes.",
    .options = options,
    .min_args = 1,
    .max_args = COMMAND_ANY_ARGS,
    .json = true,
    .run = run_import,
};
