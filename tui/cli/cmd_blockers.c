#include "core/base/error.h"
#include "core/base/text.h"
#include "core/coverage/remedies.h"
#include "core/coverage/values_seen.h"
#include "tui/cli/coverage_command.h"
#include "tui/cli/output.h"

#define ROWS_BY_DEFAULT 20
#define VALUES_IN_A_ROW 4
#define UNSET G_MININT

static int top = UNSET;
static gboolean with_allocations;
static gboolean without_values;

/* The first `count` of a list. */
typedef struct {
    const CoverageCommand *command;
    const BlockerList *list;
    unsigned count;
    GHashTable *values; /* see values_seen_find */
} Listed;

static const ValuesSeen *values_of(const Listed *listed, const Blocker *blocker)
{
    if (blocker->sides->len == 0)
        return NULL;
    return g_hash_table_lookup(listed->values, GUINT_TO_POINTER(blocker->block));
}

static json_t *values_to_json(const ValuesSeen *seen)
{
    if (!seen)
        return json_null();
    return json_pack("{so si so so si}", "values", output_json_texts(seen->values), "distinct",
                     seen->n_values, "range", output_json_text(seen->range), "needs",
                     output_json_text(seen->needed), "seeds", seen->n_seeds);
}

static json_t *blocker_to_json(const Listed *listed, const Blocker *blocker)
{
    g_autofree char *source = blocker_source(blocker);
    g_autofree char *sides = blocker_describe_sides(blocker);
    g_autofree char *command = remedy_command(blocker, listed->command->config);
    json_t *ids = json_array();
    for (unsigned i = 0; i < blocker->seeds->len; i++)
        json_array_append_new(ids, json_integer(g_array_index(blocker->seeds, int64_t, i)));
    json_t *json = json_pack(
        "{so so si si si so so so}", "function", output_json_text(blocker->function->display_name),
        "file", output_json_text(blocker->function->file), "line", blocker->line, "hidden_blocks",
        blocker->hidden_blocks, "seeds", blocker->seeds->len, "seed_ids", ids, "untaken",
        output_json_text(sides), "source", output_json_text(source));
    json_object_set_new(json, "kind", json_string(blocker_kind_name(blocker->kind)));
    json_object_set_new(json, "mutants", json_integer((json_int_t)blocker->mutants));
    json_object_set_new(json, "failing_mutants",
                        json_integer((json_int_t)blocker->failing_mutants));
    json_object_set_new(json, "point", output_json_text(blocker->point));
    json_object_set_new(json, "action", json_string(remedy_kind_name(blocker->remedy.kind)));
    json_object_set_new(json, "subject", output_json_text(blocker->remedy.subject));
    json_object_set_new(json, "reason", output_json_text(blocker->remedy.reason));
    json_object_set_new(json, "command", output_json_text(command));
    json_object_set_new(json, "seen", values_to_json(values_of(listed, blocker)));
    return json;
}

static void print_json(const Listed *listed)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < listed->count; i++)
        json_array_append_new(list, blocker_to_json(listed, listed->list->blockers->pdata[i]));
    output_json(list);
}

static void add_row(Table *table, const Listed *listed, const Blocker *blocker)
{
    g_autofree char *source = blocker_source(blocker);
    g_autofree char *sides = blocker_describe_sides(blocker);
    g_autofree char *action = remedy_label(&blocker->remedy);
    g_autofree char *outcome = blocker_describe(blocker);
    const ValuesSeen *seen = values_of(listed, blocker);
    g_autofree char *values = seen ? values_seen_describe(seen, VALUES_IN_A_ROW) : NULL;
    table_cell(table, "%u", blocker->hidden_blocks);
    table_cell(table, blocker->seeds->len ? "%u" : "host", blocker->seeds->len);
    table_cell(table, "%s", blocker->function->display_name);
    table_cell(table, "%s:%u", blocker->function->file, blocker->line);
    table_cell(table, "%s", action);
    table_cell(table, "%s", sides);
    if (values)
        table_cell(table, "%s    [sees %s]", source, values);
    else if (blocker->kind == BLOCKER_CHECKSUM)
        table_cell(table, "%s    [%s]", source, outcome);
    else
        table_cell(table, "%s", blocker->kind == BLOCKER_RETURN ? blocker->remedy.reason : source);
}

static void print_allocations(const Listed *listed)
{
    const BlockerList *list = listed->list;
    if (list->n_allocations == 0)
        return;
    const Blocker *first = list->blockers->pdata[list->blockers->len - list->n_allocations];
    g_autofree char *command = remedy_command(first, listed->command->config);
    output_line("out-of-memory paths hide %u block%s at %u place%s%s", list->behind_allocations,
                text_plural(list->behind_allocations), list->n_allocations,
                text_plural(list->n_allocations), with_allocations ? "" : ", which --all lists");
    if (command)
        output_line("  to fail allocations: %s", command);
}

static void print_table(const Listed *listed, unsigned available)
{
    g_autoptr(Table) table =
        table_new(">HIDES", ">SEEDS", "FUNCTION", "PLACE", "ACTION", "UNTAKEN", "SOURCE", NULL);
    for (unsigned i = 0; i < listed->count; i++)
        add_row(table, listed, listed->list->blockers->pdata[i]);
    if (listed->count > 0)
        table_print(table);
    if (listed->count < available)
        output_line("and %u more: --top 0 lists all", available - listed->count);
    print_allocations(listed);
    g_autofree char *command = NULL;
    for (unsigned i = 0; i < listed->count && !command; i++)
        command = remedy_command(listed->list->blockers->pdata[i], listed->command->config);
    if (command)
        output_line("next: %s", command);
}

static GHashTable *find_values(const Listed *listed, Task *task, GError **error)
{
    const CoverageCommand *command = listed->command;
    g_autoptr(GArray) queries = values_queries_new();
    for (unsigned i = 0; i < listed->count && !without_values; i++)
        values_queries_add(queries, listed->list->blockers->pdata[i]);
    return values_seen_find(queries, command->target, command->config, command->store, task, error);
}

static bool run_blockers(Invocation *call, GError **error)
{
    if (top < 0 && top != UNSET)
        return error_set(error, VIVO_ERROR_USAGE, "--top takes a number of blockers, or 0 for all");
    g_autoptr(CoverageCommand) command =
        coverage_command_open(call, call->argc ? call->argv[0] : NULL, error);
    if (!command)
        return false;
    g_autoptr(BlockerList) list =
        blocker_list_new(command->reach, command->target, command->config, command->point);
    unsigned available = list->blockers->len;
    if (!call->json && !with_allocations)
        available -= list->n_allocations;
    unsigned limit = call->json || with_allocations ? 0 : ROWS_BY_DEFAULT;
    if (top != UNSET)
        limit = top;
    Listed listed = {command, list, limit ? MIN(limit, available) : available, NULL};
    g_autoptr(GHashTable) values = listed.values = find_values(&listed, call->task, error);
    if (!values)
        return false;
    if (call->json)
        print_json(&listed);
    else if (list->blockers->len > 0)
        print_table(&listed, available);
    else if (reach_has_run(command->reach, command->point))
        output_line("No branch hides uncovered code.");
    else
        output_line("No host has reached a point; `vivo functions` shows what can be tagged.");
    return true;
}

static const GOptionEntry options[] = {
    {"top", 0, 0, G_OPTION_ARG_INT, &top,
     "list only the first N, or all for 0 (default: 20, and all with --json)", "N"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &with_allocations, "list all, with each out-of-memory path",
     NULL},
    {"no-values", 0, 0, G_OPTION_ARG_NONE, &without_values,
     "run no seeds to show the values that branches see", NULL},
    {0},
};

const Command command_blockers = {
    .name = "blockers",
    .usage = "[FUNC] [--top N] [--all]",
    .summary = "list what hides the most uncovered code, and what would open it",
    .details =
        "A blocker is a branch of the library that seeds come to, with a side that none has\n"
        "taken; or the return of a point whose results the hosts go on to use. HIDES counts\n"
        "the uncovered blocks behind it, in called functions too, and SEEDS those that stop\n"
        "there. With FUNC, only that point's coverage counts. Checksums rank by the mutants\n"
        "that fail them; see `vivo bypass`.",
    .options = options,
    .max_args = 1,
    .json = true,
    .run = run_blockers,
};
