#include "core/findings/analysis/terminator.h"

#include <string.h>

#include "core/report/report_object.h"
#include "core/tagging/passed.h"
#include "core/tagging/regions.h"
#include "core/tagging/words.h"

static const GPtrArray *samples_of(const ReplaySetup *setup)
{
    return survey_samples(target_survey(setup->point->target), setup->function->index);
}

static bool is_terminated_text(const ArgValue *value)
{
    const char *text = (const char *)value->data;
    const char *end = value->size ? memchr(text, '\0', value->size) : NULL;
    for (const char *at = text; end && at < end; at++) {
        if (g_ascii_iscntrl(*at) && !g_ascii_isspace(*at))
            return false;
    }
    return end && end > text && g_utf8_validate(text, end - text, NULL);
}

/* A recording holds only as many bytes as the length says, but the survey has seen what follows. */
static bool was_always_text(const ReplaySetup *setup, const char *name)
{
    g_autoptr(GPtrArray) paths = arg_paths(setup->signature, 1);
    g_autoptr(GArray) regions = regions_find(paths, samples_of(setup));
    for (guint i = 0; i < regions->len; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        if (g_str_equal(region->path->name, name) && region->all_text)
            return true;
    }
    for (guint i = 0; i < setup->recording->seeds->len; i++) {
        const ArgValues *host = g_bytes_get_data(setup->recording->seeds->pdata[i], NULL);
        ArgValue own;
        if (!arg_values_find(host, name, &own) || !is_terminated_text(&own))
            return false;
    }
    return true;
}

bool terminator_is_missing(const AnalysisState *state, const ArgValue *buffer)
{
    if (!buffer->fuzzed || buffer->kind != ARG_BUFFER || buffer->width != 1 ||
        (buffer->size && buffer->data[buffer->size - 1] == '\0'))
        return false;
    g_autoptr(CrashObject) object = report_object(state->input->report);
    return object->kind == OBJECT_ARGUMENT && (object->is_just_past || buffer->size == 0) &&
           g_strcmp0(state->input->report->access, "read") == 0 &&
           !replay_setup_driver(state->setup) && was_always_text(state->setup, buffer->name);
}

static bool was_length_of(const GPtrArray *samples, const ArgPath *number, const ArgPath *buffer)
{
    for (guint i = 0; i < samples->len; i++) {
        const SampleObject *object = passed_object(samples, i, buffer);
        PassedValue length = passed_at(samples->pdata[i], number);
        if (object && length.known && length.integer > 1 &&
            (length.integer == object->text || length.integer == object->text + 1))
            return true;
    }
    return false;
}

/* An integer behind a pointer may well be a result, so there the name alone does not count. */
bool terminator_has_length_too(const AnalysisState *state, const ArgValue *buffer)
{
    g_autoptr(GPtrArray) paths = arg_paths(state->setup->signature, 1);
    const ArgPath *own = NULL;
    for (guint i = 0; i < paths->len; i++) {
        if (g_str_equal(((const ArgPath *)paths->pdata[i])->name, buffer->name))
            own = paths->pdata[i];
    }
    for (guint i = 0; own && i < paths->len; i++) {
        const ArgPath *path = paths->pdata[i];
        unsigned hints = words_of_variable(path_own_name(path));
        if (path->type->kind == TYPE_POINTER && hints & HINT_LAST)
            return true;
        if (path->type->kind != TYPE_INT)
            continue;
        bool is_named = path->name[0] != '*' && hints & HINT_LENGTH;
        if (is_named || was_length_of(samples_of(state->setup), path, own))
            return true;
    }
    return own == NULL;
}

static bool takes_length(const Program *program, const Function *function)
{
    const Signature *signature = program_signature(program, function);
    for (size_t i = 0; signature && i < signature->n_params; i++) {
        if (words_of_variable(signature->params[i].name) & (HINT_LENGTH | HINT_LAST))
            return true;
    }
    return signature == NULL;
}

/* The library function that the host itself called. */
static const Function *find_outermost(const ReplaySetup *setup, const HostCall *call)
{
    const Function *outermost = setup->function;
    g_autoptr(GPtrArray) frames = host_stack_frames(call->stack ? call->stack : "");
    for (guint i = 0; i < frames->len; i++) {
        const Function *function = frame_function(frames->pdata[i], replay_setup_program(setup));
        if (function && !function->is_library)
            break;
        if (function)
            outermost = function;
    }
    return outermost;
}

bool terminator_is_relied_on_by_callers(const AnalysisState *state)
{
    const ReplaySetup *setup = state->setup;
    for (guint i = 0; i < setup->recording->calls->len; i++) {
        const Function *outermost = find_outermost(setup, setup->recording->calls->pdata[i]);
        if (outermost == setup->function || takes_length(replay_setup_program(setup), outermost))
            return false;
    }
    return true;
}
