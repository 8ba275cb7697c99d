#include "tui/cli/finding_command.h"

#include "core/args/lang/values.h"
#include "core/campaign/findings_refresh.h"
#include "tui/cli/output.h"

static bool refresh(const FindingCommand *work, const Invocation *call, GError **error)
{
    return findings_refresh(work->store, call->project, work->config, work->target, call->task,
                            error);
}

FindingCommand *finding_command_open(const Invocation *call, GError **error)
{
    g_autoptr(FindingCommand) work = g_new0(FindingCommand, 1);
    work->config = project_load_config(call->project, error);
    work->store = work->config ? store_open(project_state_folder(call->project), error) : NULL;
    if (!work->store || !refresh(work, call, error))
        return NULL;
    if (call->argc > 0 && !(work->finding = finding_load(work->store, call->argv[0], error)))
        return NULL;
    return g_steal_pointer(&work);
}

void finding_command_free(FindingCommand *work)
{
    if (!work)
        return;
    finding_free(work->finding);
    g_clear_pointer(&work->target, target_unref);
    g_clear_pointer(&work->store, store_free);
    g_clear_pointer(&work->config, config_unref);
    g_free(work);
}

bool finding_command_build(FindingCommand *work, const Invocation *call, GError **error)
{
    work->target = target_open(call->project, work->config, call->task, error);
    return work->target && refresh(work, call, error) && finding_command_reload(work, error);
}

bool finding_command_reload(FindingCommand *work, GError **error)
{
    Finding *finding = finding_load(work->store, work->finding->id, error);
    if (!finding)
        return false;
    finding_free(work->finding);
    work->finding = finding;
    return true;
}

json_t *finding_to_json(const Finding *finding)
{
    const FindingInput *input = finding_best_input(finding);
    json_t *json = json_pack(
        "{s:s, s:o, s:o, s:o, s:o, s:o, s:s, s:I, s:o}", "id", finding->id, "point",
        output_json_text(finding->point), "kind", output_json_text(finding->kind), "function",
        output_json_text(finding->function), "file", output_json_text(finding->file), "line",
        finding->file ? json_integer(finding->line) : json_null(), "state",
        finding_state_name(finding->state), "count", (json_int_t)finding->count, "args",
        arg_values_to_json(finding_input_values(input)));
    json_object_update_new(
        json,
        json_pack("{s:s?, s:o, s:b, s:o, s:i, s:i, s:b, s:b, s:b, s:I, s:I}", "access",
                  input->report->access, "excluded_by", output_json_text(finding->excluded_by),
                  "marked", finding->marked, "note", output_json_text(finding->note), "reproduced",
                  (int)finding->reproduced, "runs", (int)finding->runs, "in_host", finding->in_host,
                  "after_return", finding->after_return, "invented", finding->invented,
                  "first_seen", (json_int_t)finding->first_seen, "last_seen",
                  (json_int_t)finding->last_seen));
    json_object_set_new(json, "untested", output_json_text(finding->untested));
    return json;
}

json_t *frames_to_json(const GPtrArray *stack)
{
    json_t *frames = json_array();
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == FRAME_FOREIGN)
            continue;
        json_array_append_new(frames, json_pack("{s:o, s:o, s:I, s:I, s:s}", "function",
                                                output_json_text(frame->function), "file",
                                                output_json_text(frame->file), "line",
                                                (json_int_t)frame->line, "column",
                                                (json_int_t)frame->column, "owner",
                                                frame->owner == FRAME_HOST ? "host" : "library"));
    }
    return frames;
}
