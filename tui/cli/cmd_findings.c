#include "core/actions/context.h"
#include "core/base/files.h"
#include "core/findings/export/sarif.h"
#include "core/findings/record/category.h"
#include "core/findings/record/paths.h"
#include "core/tagging/tag.h"
#include "tui/cli/cli.h"
#include "tui/cli/finding_json.h"
#include "tui/cli/output.h"

static char *sarif_path;
static char *point_name;

static const GOptionEntry options[] = {
    {"point", 0, 0, G_OPTION_ARG_STRING, &point_name, "list only the findings of this point",
     "FUNC"},
    {"sarif", 0, 0, G_OPTION_ARG_FILENAME, &sarif_path,
     "also write the open and flaky ones as SARIF 2.1.0; - for standard output alone", "FILE"},
    {0},
};

static bool write_sarif(const ActionContext *context, GError **error)
{
    json_t *log = sarif_log(context->store, project_root(context->project), error);
    if (!log)
        return false;
    if (g_str_equal(sarif_path, "-")) {
        output_json(log);
        return true;
    }
    g_autofree char *text = json_dumps(log, JSON_INDENT(2));
    json_decref(log);
    return files_write(sarif_path, text, -1, error);
}

static bool print_json(Store *store, const GPtrArray *findings, GError **error)
{
    json_t *list = json_array();
    for (guint i = 0; i < findings->len; i++) {
        const Finding *summary = findings->pdata[i];
        g_autoptr(Finding) finding = finding_load(store, summary->id, error);
        if (!finding) {
            json_decref(list);
            return false;
        }
        json_array_append_new(list, finding_to_json(finding));
    }
    output_json(list);
    return true;
}

static void print_table(const GPtrArray *findings)
{
    g_autoptr(Table) table =
        table_new("ID", "STATE", "KIND", "PLACE", "POINT", ">COUNT", "VERDICT", "REMARKS", NULL);
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        g_autofree char *remarks = finding_remarks(finding);
        table_cell(table, "%s", finding->id);
        table_cell(table, "%s", finding_state_name(finding->state));
        table_cell(table, "%s", finding->kind);
        if (finding->function)
            table_cell(table, "%s %s:%u", finding->function, finding->file, finding->line);
        else
            table_cell(table, "-");
        table_cell(table, "%s", finding->point);
        table_cell(table, "%" G_GUINT64_FORMAT, finding->count);
        table_cell(table, "%s", category_name(finding->category));
        if (finding->caller)
            table_cell(table, "from %s%s%s", finding->caller, *remarks ? ", " : "", remarks);
        else
            table_cell(table, "%s", remarks);
    }
    table_print(table);
}

/* A point that was untagged keeps its findings, so its name need not be in vivo.conf. */
static GPtrArray *list_findings(const ActionContext *context, GError **error)
{
    g_autoptr(GPtrArray) findings = findings_list_apart(context->store, point_name, error);
    if (!findings || findings->len || !point_name)
        return g_steal_pointer(&findings);
    const ConfigPoint *point = tag_find_point(context->project, context->config, point_name, error);
    return point ? findings_list_apart(context->store, point->name, error) : NULL;
}

static bool run_findings(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context || !action_refresh(context, error))
        return false;
    if (sarif_path && !write_sarif(context, error))
        return false;
    if (g_strcmp0(sarif_path, "-") == 0)
        return true;
    g_autoptr(GPtrArray) findings = list_findings(context, error);
    if (!findings)
        return false;
    if (call->json)
        return print_json(context->store, findings, error);
    if (findings->len)
        print_table(findings);
    else
        task_report(call->task, TASK_NOTE, "no findings so far; `vivo fuzz` looks for them");
    return true;
}

const Command command_findings = {
    .name = "findings",
    .usage = "[--point FUNC] [--sarif FILE]",
    .summary = "list the findings, the most serious first",
    .options = options,
    .json = true,
    .run = run_findings,
};
