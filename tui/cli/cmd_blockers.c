#include "core/base/error.h"
#include "core/coverage/blockers.h"
#include "tui/cli/coverage_command.h"
#include "tui/cli/output.h"

#define ROWS_BY_DEFAULT 20
#define UNSET G_MININT

static int top = UNSET;

static json_t *blocker_to_json(const Blocker *blocker, const Program *program)
{
    g_autofree char *source = blocker_source(blocker, program);
    g_autofree char *sides = blocker_describe_sides(blocker);
    json_t *ids = json_array();
    for (unsigned i = 0; i < blocker->seeds->len; i++)
        json_array_append_new(ids, json_integer(g_array_index(blocker->seeds, int64_t, i)));
    return json_pack("{so so si si si so ss so}", "function",
                     output_json_text(blocker->function->display_name), "file",
                     output_json_text(blocker->function->file), "line", blocker->line,
                     "hidden_blocks", blocker->hidden_blocks, "seeds", blocker->seeds->len,
                     "seed_ids", ids, "untaken", sides, "source", output_json_text(source));
}

static void print_json(const GPtrArray *blockers, unsigned count, const Program *program)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < count; i++)
        json_array_append_new(list, blocker_to_json(blockers->pdata[i], program));
    output_json(list);
}

static void print_table(const GPtrArray *blockers, unsigned count, const Program *program)
{
    g_autoptr(Table) table =
        table_new(">HIDES", ">SEEDS", "FUNCTION", "PLACE", "UNTAKEN", "SOURCE", NULL);
    for (unsigned i = 0; i < count; i++) {
        const Blocker *blocker = blockers->pdata[i];
        g_autofree char *source = blocker_source(blocker, program);
        g_autofree char *sides = blocker_describe_sides(blocker);
        table_cell(table, "%u", blocker->hidden_blocks);
        table_cell(table, "%u", blocker->seeds->len);
        table_cell(table, "%s", blocker->function->display_name);
        table_cell(table, "%s:%u", blocker->function->file, blocker->line);
        table_cell(table, "%s", sides);
        table_cell(table, "%s", source);
    }
    table_print(table);
    if (count < blockers->len)
        output_line("and %u more: --top 0 lists all", blockers->len - count);
}

static bool run_blockers(Invocation *call, GError **error)
{
    if (top < 0 && top != UNSET)
        return error_set(error, VIVO_ERROR_USAGE, "--top takes a number of blockers, or 0 for all");
    g_autoptr(CoverageCommand) command =
        coverage_command_open(call, call->argc ? call->argv[0] : NULL, error);
    if (!command)
        return false;
    const Program *program = reach_program(command->reach);
    g_autoptr(GPtrArray) blockers = blockers_find(command->reach, command->point, 0);
    unsigned limit = call->json ? 0 : ROWS_BY_DEFAULT;
    if (top != UNSET)
        limit = top;
    unsigned count = limit ? MIN(limit, blockers->len) : blockers->len;
    if (call->json)
        print_json(blockers, count, program);
    else if (count)
        print_table(blockers, count, program);
    else if (reach_has_run(command->reach, command->point))
        output_line("No branch hides uncovered code.");
    else
        output_line("No host has reached a point; `vivo functions` shows what can be tagged.");
    return true;
}

static const GOptionEntry options[] = {
    {"top", 0, 0, G_OPTION_ARG_INT, &top,
     "list only the first N, or all for 0 (default: 20, and all with --json)", "N"},
    {0},
};

const Command command_blockers = {
    .name = "blockers",
    .usage = "[FUNC] [--top N]",
    .summary = "list the branches that hide the most uncovered code",
    .details = "A blocker is a branch that seeds come to, with a side that none has taken. HIDES\n"
               "counts the uncovered blocks behind that side, in called functions too, and SEEDS\n"
               "those that stop there. With FUNC, only that point's coverage counts.",
    .options = options,
    .max_args = 1,
    .json = true,
    .run = run_blockers,
};
