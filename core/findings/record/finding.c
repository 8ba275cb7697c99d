#include "core/findings/record/finding.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/function_name.h"
#include "core/store/culprits.h"

#include <string.h>

static bool check_values(GBytes *bytes, GError **error)
{
    g_autoptr(ArgValues) values =
        arg_values_load(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
    return values != NULL;
}

static bool read_inputs(Store *store, Finding *finding, GError **error)
{
    finding->inputs = finding_inputs_read(store, finding->id, error);
    if (!finding->inputs)
        return false;
    if (finding->inputs->len == 0)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "finding %s has no inputs: the store is damaged; restore a copy of it",
                         finding->id);
    for (guint i = 0; i < finding->inputs->len; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        if (!check_values(input->values, error) || !check_values(input->host_values, error)) {
            g_prefix_error(error, "finding %s: ", finding->id);
            return false;
        }
    }
    finding->culprits = culprits_read(store, finding->id, error);
    return finding->culprits != NULL;
}

Finding *finding_load(Store *store, const char *prefix, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(prefix, -1);
    g_autoptr(GPtrArray) found = findings_with_prefix(store, lower, error);
    if (!found)
        return NULL;
    if (found->len == 0 || !*prefix) {
        error_set(error, VIVO_ERROR_USAGE, "no finding \"%s\"; `vivo findings` lists them", prefix);
        return NULL;
    }
    if (found->len > 1) {
        const Finding *first = found->pdata[0], *second = found->pdata[1];
        error_set(error, VIVO_ERROR_USAGE, "\"%s\" fits %u findings (%s, %s%s); give more digits",
                  prefix, found->len, first->id, second->id, found->len > 2 ? ", ..." : "");
        return NULL;
    }
    g_autoptr(Finding) finding = g_ptr_array_steal_index(found, 0);
    return read_inputs(store, finding, error) ? g_steal_pointer(&finding) : NULL;
}

const FindingInput *finding_best_input(const Finding *finding)
{
    return finding->inputs->pdata[0];
}

const FindingInput *finding_proving_input(const Finding *finding)
{
    for (guint i = 0; i < finding->inputs->len; i++) {
        const FindingInput *input = finding->inputs->pdata[i];
        if (input->proof.state == PROOF_PROVEN && !input->gone)
            return input;
    }
    return NULL;
}

const char *finding_input_function(const FindingInput *input)
{
    g_autofree char *base = function_name_base(input->point);
    return g_intern_string(base);
}

const ArgValues *finding_input_values(const FindingInput *input)
{
    return g_bytes_get_data(input->values, NULL);
}

const ArgValues *finding_input_host_values(const FindingInput *input)
{
    return g_bytes_get_data(input->host_values, NULL);
}

/* From "name file:line"; NULL for any other text. */
static Frame *parse_host_frame(const char *text)
{
    const char *space = text + function_name_length(text);
    const char *colon = strrchr(text, ':');
    if (!*space || !colon || colon < space)
        return NULL;
    Frame *frame = g_new0(Frame, 1);
    frame->owner = FRAME_HOST;
    frame_set_name(frame, text, (size_t)(space - text));
    frame->file = g_strndup(space + 1, (size_t)(colon - space - 1));
    frame->line = (uint32_t)g_ascii_strtoull(colon + 1, NULL, 10);
    return frame;
}

GPtrArray *host_stack_frames(const char *stack)
{
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
    g_auto(GStrv) lines = g_strsplit(stack, "\n", -1);
    for (char **line = lines; *line; line++) {
        Frame *frame = parse_host_frame(*line);
        if (frame)
            g_ptr_array_add(frames, frame);
    }
    return frames;
}

GPtrArray *finding_input_host_frames(const FindingInput *input)
{
    return host_stack_frames(input->host_stack);
}

bool frames_have_function(const GPtrArray *frames, const char *function)
{
    for (guint i = 0; i < frames->len; i++) {
        if (g_strcmp0(((const Frame *)frames->pdata[i])->function, function) == 0)
            return true;
    }
    return false;
}

const char *finding_note(const Finding *finding)
{
    return finding->listed_note ? finding->listed_note : finding->note;
}

char *finding_title(const Finding *finding)
{
    if (!finding->function) {
        const char *kind = finding->class == CRASH_UNKNOWN ? "unknown crash" : finding->kind;
        return g_strdup_printf("%s under %s", kind, finding->point);
    }
    return g_strdup_printf("%s in %s (%s:%u)", finding->kind, finding->function, finding->file,
                           finding->line);
}

char *finding_input_failed_allocation(const FindingInput *input)
{
    const Frame *place = report_failed_allocation_place(input->report);
    if (!place)
        return NULL;
    return g_strdup_printf("%s (%s:%u)", place->qualified_name, place->file, place->line);
}

bool finding_is_dismissed(const Finding *finding)
{
    return finding->state == FINDING_FALSE_POSITIVE && !finding->marked;
}

char *finding_remarks(const Finding *finding)
{
    GString *text = g_string_new(NULL);
    if (finding->excluded_by)
        g_string_append_printf(text, ", by %s", finding->excluded_by);
    if (finding_is_dismissed(finding))
        g_string_append(text, ", dismissed by vivo");
    if (finding->needs_bypass)
        g_string_append_printf(text, ", only with %s bypassed", finding->needs_bypass);
    if (finding->proven)
        g_string_append(text, ", proven");
    if (finding->marked)
        g_string_append(text, finding->listed ? ", marked in " VERDICTS_FILE_NAME : ", marked");
    if (finding->untested)
        g_string_append(text, ", untested in this build");
    if (finding->reproduced < finding->runs)
        g_string_append_printf(text, ", %u of %u runs", finding->reproduced, finding->runs);
    if (finding->inexact_call)
        g_string_append_printf(text, ", after the sandbox's %s", finding->inexact_call);
    if (finding->failed_allocation)
        g_string_append_printf(text, ", when an allocation fails in %s",
                               finding->failed_allocation);
    if (finding->in_host)
        g_string_append(text, ", in host code");
    if (finding->after_return)
        g_string_append(text, ", after the return");
    if (finding->invented)
        g_string_append(text, ", invented state");
    if (text->len > 0)
        g_string_erase(text, 0, strlen(", "));
    return g_string_free(text, false);
}
