#include "tui/cli/finding_json.h"

#include "core/args/lang/values.h"
#include "core/findings/record/category.h"
#include "core/findings/record/paths.h"
#include "core/store/culprits.h"
#include "tui/cli/output.h"

static json_t *culprit_to_json(const Finding *finding, bool fix)
{
    for (guint i = 0; i < finding->culprits->len; i++) {
        const Culprit *culprit = finding->culprits->pdata[i];
        if (culprit->fix != fix)
            continue;
        return json_pack(
            "{s:o, s:o, s:i, s:o, s:o, s:o}", "result", output_json_text(culprit->result), "commit",
            output_json_text(culprit->commit), "candidates", (int)culprit->candidates, "subject",
            output_json_text(culprit->subject), "author", output_json_text(culprit->author), "date",
            output_json_text(culprit->date));
    }
    return json_null();
}

static json_t *paths_to_json(const Finding *finding)
{
    g_autoptr(GPtrArray) paths = finding_paths(finding);
    json_t *list = json_array();
    for (guint i = 0; i < paths->len; i++) {
        g_autofree char *path = path_describe(((const FindingInput *)paths->pdata[i])->report);
        json_array_append_new(list, output_json_text(path));
    }
    return list;
}

static json_t *failed_allocation_to_json(const Report *report)
{
    const Frame *place = report_failed_allocation_place(report);
    if (!place)
        return json_null();
    return json_pack("{s:I, s:I, s:o, s:o, s:I, s:o}", "number", (json_int_t)report->failed.number,
                     "size", (json_int_t)MIN(report->failed.size, G_MAXINT64), "function",
                     output_json_text(place->qualified_name), "file", output_json_text(place->file),
                     "line", (json_int_t)place->line, "frames",
                     frames_to_json(report->failed.stack));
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
                  "marked", finding->marked, "note", output_json_text(finding_note(finding)),
                  "reproduced", (int)finding->reproduced, "runs", (int)finding->runs, "in_host",
                  finding->in_host, "after_return", finding->after_return, "invented",
                  finding->invented, "first_seen", (json_int_t)finding->first_seen, "last_seen",
                  (json_int_t)finding->last_seen));
    json_object_set_new(json, "inexact_call", output_json_text(finding->inexact_call));
    json_object_set_new(json, "needs_bypass", output_json_text(finding->needs_bypass));
    json_object_set_new(json, "untested", output_json_text(finding->untested));
    json_object_set_new(json, "in_verdicts_file", json_boolean(finding->listed));
    json_object_set_new(json, "minimized", json_boolean(input->minimized));
    json_object_set_new(json, "proven", json_boolean(finding->proven));
    json_object_set_new(json, "input_path", output_json_text(input->input_path));
    json_object_set_new(json, "introduced_by", culprit_to_json(finding, false));
    json_object_set_new(json, "fixed_by", culprit_to_json(finding, true));
    json_object_set_new(json, "category", json_string(category_name(finding->category)));
    json_object_set_new(json, "paths", paths_to_json(finding));
    g_auto(GStrv) signatures = finding_signatures(finding);
    json_object_set_new(json, "signatures", output_json_texts(signatures));
    json_object_set_new(json, "failed_allocation", failed_allocation_to_json(input->report));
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
                                                output_json_text(frame->qualified_name), "file",
                                                output_json_text(frame->file), "line",
                                                (json_int_t)frame->line, "column",
                                                (json_int_t)frame->column, "owner",
                                                frame->owner == FRAME_HOST ? "host" : "library"));
    }
    return frames;
}
