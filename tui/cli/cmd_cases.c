#include "core/base/error.h"
#include "core/coverage/cases.h"
#include "tui/cli/coverage_command.h"
#include "tui/cli/output.h"
#include "views/draw/widgets.h"

#include <inttypes.h>

static char *point;

static uint32_t line_of(const Program *program, const SwitchCase *row)
{
    return program_block(program, row->edge->to)->line;
}

static json_t *switch_to_json(CallRanking *ranking, const Function *function, const Block *block)
{
    const Program *program = overlay_program(call_ranking_overlay(ranking));
    g_autoptr(GArray) cases = cases_list(ranking, block);
    json_t *list = json_array();
    for (unsigned i = 0; i < cases->len; i++) {
        const SwitchCase *row = &g_array_index(cases, SwitchCase, i);
        json_t *value = row->is_default ? json_null() : json_integer(row->value);
        json_array_append_new(list, json_pack("{so so ss sb si si si}", "name",
                                              output_json_text(row->name), "value", value, "state",
                                              look_of_state(row->view.state)->word, "uncertain",
                                              row->is_uncertain, "seeds", row->view.seeds, "hidden",
                                              row->hidden, "line", line_of(program, row)));
    }
    return json_pack("{so si so}", "file", output_json_text(function->file), "line",
                     block->end_line, "cases", list);
}

static void print_switch(CallRanking *ranking, const Block *block)
{
    const Program *program = overlay_program(call_ranking_overlay(ranking));
    g_autoptr(GArray) cases = cases_list(ranking, block);
    g_autoptr(Table) table =
        table_new("CASE", ">VALUE", "STATE", ">SEEDS", ">HIDDEN", ">LINE", NULL);
    for (unsigned i = 0; i < cases->len; i++) {
        const SwitchCase *row = &g_array_index(cases, SwitchCase, i);
        table_cell(table, "%s", row->name);
        if (row->is_default)
            table_cell(table, "-");
        else
            table_cell(table, "%" PRId64, row->value);
        table_cell(table, "%s%s", look_of_state(row->view.state)->word,
                   row->is_uncertain ? "?" : "");
        table_cell(table, "%u", row->view.seeds);
        table_cell(table, "%u", row->hidden);
        table_cell(table, "%u", line_of(program, row));
    }
    table_print(table);
}

/* Of Block: all of the function's, or with a line the one that is meant. */
static GPtrArray *find_switches(const Program *program, const Function *function, const char *line,
                                GError **error)
{
    guint64 number = 0;
    if (line &&
        !g_ascii_string_to_unsigned(line, 10, function->line,
                                    MAX(function->last_line, function->line), &number, NULL)) {
        error_set(error, VIVO_ERROR_USAGE, "\"%s\" is no line of %s, which has %u to %u of %s",
                  line, function->display_name, function->line, function->last_line,
                  function->file);
        return NULL;
    }
    const Block *meant = cases_find_switch(program, function, number);
    GPtrArray *switches = g_ptr_array_new();
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(program, function->first_block + i);
        if (program_is_switch(program, block) && (!line || block == meant))
            g_ptr_array_add(switches, (void *)block);
    }
    return switches;
}

static bool run_cases(Invocation *call, GError **error)
{
    g_autoptr(CoverageCommand) command = coverage_command_open(call, point, error);
    if (!command)
        return false;
    const Program *program = reach_program(command->reach);
    const Function *function = program_find(program, call->argv[0], error);
    if (!function)
        return false;
    g_autoptr(GPtrArray) switches =
        find_switches(program, function, call->argc > 1 ? call->argv[1] : NULL, error);
    if (!switches)
        return false;
    g_autoptr(Overlay) overlay = overlay_new(command->reach, command->point);
    g_autoptr(CallRanking) ranking =
        call_ranking_new(overlay, reach_indirect_calls(command->reach));
    if (call->json) {
        json_t *list = json_array();
        for (unsigned i = 0; i < switches->len; i++)
            json_array_append_new(list, switch_to_json(ranking, function, switches->pdata[i]));
        output_json(list);
        return true;
    }
    if (switches->len == 0)
        output_line("%s has no switch", function->display_name);
    for (unsigned i = 0; i < switches->len; i++) {
        const Block *block = switches->pdata[i];
        output_line("%sswitch at %s:%u", i ? "\n" : "", function->file, block->end_line);
        print_switch(ranking, block);
    }
    return true;
}

static const GOptionEntry options[] = {
    {"point", 0, 0, G_OPTION_ARG_STRING, &point, "show the coverage of this point alone", "FUNC"},
    {0},
};

const Command command_cases = {
    .name = "cases",
    .usage = "FUNC [LINE]",
    .summary = "list the cases of a function's switches by name, each with its state",
    .details =
        "With LINE, only the switch that holds that line. HIDDEN counts the uncovered blocks\n"
        "behind a case that no seed takes. A state with \"?\" is that of code that has run,\n"
        "but perhaps only for another case.",
    .options = options,
    .min_args = 1,
    .max_args = 2,
    .json = true,
    .run = run_cases,
};
