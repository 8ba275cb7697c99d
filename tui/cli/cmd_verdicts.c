#include "core/actions/verdicts.h"
#include "core/findings/record/finding.h"
#include "core/findings/record/verdict_file.h"
#include "core/findings/record/verdict_match.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static gboolean save;

/* Of Finding, with their inputs. */
static GPtrArray *load_findings(Store *store, GError **error)
{
    g_autoptr(GPtrArray) rows = findings_list(store, NULL, error);
    if (!rows)
        return NULL;
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    for (guint i = 0; i < rows->len; i++) {
        Finding *finding = finding_load(store, ((const Finding *)rows->pdata[i])->id, error);
        if (!finding)
            return NULL;
        g_ptr_array_add(findings, finding);
    }
    return g_steal_pointer(&findings);
}

/* The ids of the findings that an entry decides. */
static GStrv list_decided(const GPtrArray *list, const ListedVerdict *entry,
                          const GPtrArray *findings)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        if (verdict_list_find(list, finding) == entry)
            g_strv_builder_add(ids, finding->id);
    }
    return g_strv_builder_end(ids);
}

static json_t *entry_to_json(const ListedVerdict *entry, char **ids)
{
    json_t *crashes = json_array();
    for (guint i = 0; i < entry->crashes->len; i++) {
        const ListedCrash *crash = entry->crashes->pdata[i];
        json_array_append_new(crashes, output_json_text(crash->signature));
    }
    return json_pack("{s:i, s:s, s:o, s:o, s:o}", "line", (int)entry->line, "verdict",
                     listed_verdict_name(entry), "note", output_json_text(entry->note), "crashes",
                     crashes, "findings", output_json_texts(ids));
}

static void print_json(const GPtrArray *list, const GPtrArray *findings)
{
    json_t *entries = json_array();
    for (guint i = 0; i < list->len; i++) {
        g_auto(GStrv) ids = list_decided(list, list->pdata[i], findings);
        json_array_append_new(entries, entry_to_json(list->pdata[i], ids));
    }
    output_json(entries);
}

static void print_table(const GPtrArray *list, const GPtrArray *findings)
{
    g_autoptr(Table) table = table_new(">LINE", "VERDICT", "FINDINGS", "CRASH", "NOTE", NULL);
    for (guint i = 0; i < list->len; i++) {
        const ListedVerdict *entry = list->pdata[i];
        g_auto(GStrv) ids = list_decided(list, entry, findings);
        g_autofree char *joined = g_strjoinv(" ", ids);
        table_cell(table, "%u", entry->line);
        table_cell(table, "%s", listed_verdict_name(entry));
        table_cell(table, "%s", *joined ? joined : "none here");
        table_cell(table, "%s", ((const ListedCrash *)entry->crashes->pdata[0])->signature);
        table_cell(table, "%s", entry->note ? entry->note : "");
    }
    table_print(table);
}

static void advise(const Invocation *call, const GPtrArray *list, const GPtrArray *findings)
{
    unsigned unsaved = 0;
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = findings->pdata[i];
        unsaved += finding->marked && !finding->listed && finding->state != FINDING_FIXED;
    }
    if (save)
        task_report(call->task, TASK_NOTE,
                    "wrote " VERDICTS_FILE_NAME ": commit it. `vivo mark` now keeps it up to date");
    else if (unsaved)
        task_report(call->task, TASK_NOTE,
                    "%u verdict%s only in this checkout's store: see `vivo verdicts --save`",
                    unsaved, unsaved == 1 ? " is" : "s are");
    else if (list->len == 0)
        task_report(call->task, TASK_NOTE, "no verdicts so far; `vivo mark` records one");
}

static bool run_verdicts(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    bool is_current = save ? action_save_verdicts(context, error) : action_refresh(context, error);
    if (!is_current)
        return false;
    g_autoptr(GPtrArray) list = verdict_file_read(call->project, error);
    g_autoptr(GPtrArray) findings = list ? load_findings(context->store, error) : NULL;
    if (!findings)
        return false;
    if (call->json)
        print_json(list, findings);
    else if (list->len > 0)
        print_table(list, findings);
    advise(call, list, findings);
    return true;
}

static const GOptionEntry options[] = {
    {"save", 0, 0, G_OPTION_ARG_NONE, &save,
     "make the file if need be, and move your verdicts into it", NULL},
    {0},
};

const Command command_verdicts = {
    .name = "verdicts",
    .usage = "[--save]",
    .summary = "keep verdicts in a file to commit, so that CI honours them",
    .details = "It lists the entries of " VERDICTS_FILE_NAME ", and the findings that they apply "
               "to. They\nhold in any checkout, also after lines have moved. While the file "
               "exists, `vivo mark`\nand the workbench write to it.",
    .options = options,
    .json = true,
    .run = run_verdicts,
};
