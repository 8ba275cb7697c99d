#include "core/actions/bypass.h"
#include "core/base/error.h"
#include "core/campaign/control.h"
#include "core/coverage/bypassed.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

static gboolean removes;

static const char *const side_names[] = {
    [CHECK_FORCE_TRUE] = "true",
    [CHECK_FORCE_FALSE] = "false",
    [CHECK_FORCE_EQUAL] = "equal",
    [CHECK_WATCH] = NULL,
};

static json_t *bypass_to_json(const Reach *reach, const Bypass *bypass)
{
    const Check *check = program_check(reach_program(reach), bypass->check);
    const Function *function = program_check_function(reach_program(reach), check);
    ChecksumCounts counts = reach_checksum_counts(reach, check->index, NULL);
    return json_pack(
        "{so so si so sb sb sb si sI sI sI sI}", "function",
        output_json_text(function->display_name), "file", output_json_text(function->file), "line",
        check->line, "side", output_json_text(side_names[bypass->action]), "bypassed",
        bypass->action != CHECK_WATCH, "checksum", bypass->is_checksum, "configured",
        bypass->is_configured, "opened_blocks", reach_count_opened_by(reach, check->index),
        "mutants", (json_int_t)counts.mutants, "failing_mutants", (json_int_t)counts.failed,
        "repaired", (json_int_t)counts.repaired, "unrepaired", (json_int_t)counts.unrepaired);
}

static void add_row(Table *table, const Reach *reach, const Bypass *bypass)
{
    const Check *check = program_check(reach_program(reach), bypass->check);
    const Function *function = program_check_function(reach_program(reach), check);
    ChecksumCounts counts = reach_checksum_counts(reach, check->index, NULL);
    table_cell(table, "%s:%u", function->file, check->line);
    table_cell(table, "%s", function->display_name);
    table_cell(table, "%s", bypass->is_checksum ? "checksum" : "yours");
    table_cell(table, "%s", bypass->action == CHECK_WATCH ? "no" : side_names[bypass->action]);
    if (bypass->is_checksum) {
        table_cell(table, "%.0f%%", 100 * checksum_failing_share(counts));
        table_cell(table, "%" G_GUINT64_FORMAT " of %" G_GUINT64_FORMAT, counts.repaired,
                   counts.repaired + counts.unrepaired);
    } else {
        table_cell(table, "-");
        table_cell(table, "-");
    }
    table_cell(table, "%u", reach_count_opened_by(reach, check->index));
}

static void print_list(const Invocation *call, const Config *config, const Reach *reach)
{
    const GArray *bypasses = reach_bypasses(reach);
    bypasses_report_problems(reach_program(reach), config, call->task);
    if (call->json) {
        json_t *list = json_array();
        for (unsigned i = 0; i < bypasses->len; i++)
            json_array_append_new(list, bypass_to_json(reach, &g_array_index(bypasses, Bypass, i)));
        output_json(list);
        return;
    }
    g_autoptr(Table) table =
        table_new("PLACE", "FUNCTION", "KIND", "FORCED", ">FAILING", ">REPAIRED", ">OPENS", NULL);
    for (unsigned i = 0; i < bypasses->len; i++)
        add_row(table, reach, &g_array_index(bypasses, Bypass, i));
    if (bypasses->len)
        table_print(table);
    else
        output_line(
            "Nothing is bypassed, and no campaign has recognised a checksum in this build.");
    g_autofree char *remark = bypasses_remark_on_fuzzing_mode(reach_program(reach), config);
    if (remark)
        output_line("%s", remark);
}

/* The build that a campaign is fuzzing, also if the checkout has changed since. */
static Target *open_target(const Invocation *call, const Config *config, GError **error)
{
    Target *built = NULL;
    if (control_running(call->project))
        built = target_open_built(call->project, config, NULL);
    return built ? built : cli_open_target(call, error);
}

static bool run_bypass(Invocation *call, GError **error)
{
    if (removes && call->argc == 0)
        return error_set(error, VIVO_ERROR_USAGE,
                         "--remove needs FILE:LINE; `vivo bypass` lists what is bypassed");
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    g_autoptr(Target) target = context ? open_target(call, context->config, error) : NULL;
    g_autoptr(Reach) reach = target ? reach_new(target) : NULL;
    if (!reach || !reach_refresh(reach, context->config, context->store, error))
        return false;
    if (call->argc == 0) {
        print_list(call, context->config, reach);
        return true;
    }
    g_autofree char *text = g_strjoinv(" ", call->argv);
    g_autofree char *done = removes ? action_unbypass(context, reach, text, error)
                                    : action_bypass(context, reach, text, error);
    if (!done)
        return false;
    if (!call->json) {
        output_line("%s", done);
        return true;
    }
    g_autoptr(Config) edited = project_load_config(call->project, error);
    if (!edited || !reach_refresh(reach, edited, context->store, error))
        return false;
    print_list(call, edited, reach);
    return true;
}

static const GOptionEntry options[] = {
    {"remove", 0, 0, G_OPTION_ARG_NONE, &removes, "stop bypassing the check", NULL},
    {0},
};

const Command command_bypass = {
    .name = "bypass",
    .usage = "[FILE:LINE [SIDE]...] [--remove]",
    .summary = "force a check while fuzzing, or list those that are forced",
    .details = "The line goes into vivo.conf, and a running campaign follows at once, with no\n"
               "rebuild. SIDE is true, false, or equal for a comparison; a line with several\n"
               "branches takes one for each, and `any` leaves one alone. Without it, vivo takes\n"
               "the side that fuzzing has not found. A crash that needs a bypass is never open.\n"
               "\n"
               "Checksums are recognised and bypassed by themselves. In the list, FAILING is the\n"
               "share of mutants that fail one, REPAIRED counts the kept inputs that were made to\n"
               "pass it, and OPENS the blocks that no input runs without the bypass.",
    .options = options,
    .max_args = COMMAND_ANY_ARGS,
    .json = true,
    .run = run_bypass,
};
