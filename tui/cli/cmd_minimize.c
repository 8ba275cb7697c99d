#include "core/actions/findings.h"
#include "core/args/lang/values.h"
#include "tui/cli/cli.h"
#include "tui/cli/finding_json.h"
#include "tui/cli/output.h"

#define SHOWN_ELEMENTS 128

static bool run_minimize(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    MinimizeResult result;
    g_autoptr(Finding) finding = action_minimize(context, call->argv[0], &result, error);
    if (!finding)
        return false;
    if (call->json) {
        json_t *json = finding_to_json(finding);
        json_object_set_new(json, "bytes_before", json_integer((json_int_t)result.bytes_before));
        json_object_set_new(json, "bytes_after", json_integer((json_int_t)result.bytes_after));
        json_object_set_new(json, "executions", json_integer(result.executions));
        output_json(json);
        return true;
    }
    g_autofree char *values =
        arg_values_format(finding_input_values(finding_best_input(finding)), SHOWN_ELEMENTS);
    output_line("%s: from %zu to %zu bytes, and from %u to %u changed scalars, in %u executions",
                finding->id, result.bytes_before, result.bytes_after, result.changed_before,
                result.changed_after, result.executions);
    output_line("%s", values);
    return true;
}

const Command command_minimize = {
    .name = "minimize",
    .usage = "ID",
    .summary = "shrink a finding's input, keeping the crash and the constraints",
    .min_args = 1,
    .max_args = 1,
    .json = true,
    .run = run_minimize,
};
