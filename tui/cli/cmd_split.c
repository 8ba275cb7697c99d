#include "core/actions/findings.h"
#include "core/findings/record/paths.h"
#include "tui/cli/cli.h"
#include "tui/cli/finding_json.h"
#include "tui/cli/output.h"

static bool run_split(Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    if (!context)
        return false;
    g_autoptr(GPtrArray) parts =
        action_split(context, call->argv[0], (const char *const *)call->argv + 1, error);
    if (!parts)
        return false;
    if (call->json) {
        json_t *list = json_array();
        for (guint i = 0; i < parts->len; i++)
            json_array_append_new(list, finding_to_json(parts->pdata[i]));
        output_json(list);
        return true;
    }
    for (guint i = 0; i < parts->len; i++) {
        const Finding *part = parts->pdata[i];
        g_autofree char *path = path_describe(finding_best_input(part)->report);
        output_line("%s is %s: %s", part->id, finding_state_name(part->state), path);
    }
    return true;
}

const Command command_split = {
    .name = "split",
    .usage = "ID [NUMBER]...",
    .summary = "take apart a finding that holds several bugs",
    .details = "The paths with these numbers in `vivo show` become one new finding. With no\n"
               "number, what was joined comes apart, or else each path becomes a finding.",
    .min_args = 1,
    .max_args = COMMAND_ANY_ARGS,
    .json = true,
    .run = run_split,
};
