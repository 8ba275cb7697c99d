#include "core/findings/analysis/terminator.h"

#include <string.h>

#include "core/args/lang/spec.h"
#include "core/findings/analysis/callers.h"
#include "core/findings/analysis/crash_boundary.h"
#include "core/findings/replay/scalar.h"
#include "core/report/report_object.h"
#include "core/tagging/passed.h"
#include "core/tagging/regions.h"
#include "core/tagging/words.h"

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

/* A suite of tests has a few strings with odd bytes among the others. */
static bool is_mostly_text(const GPtrArray *samples, const Region *region)
{
    unsigned texts = 0;
    for (guint i = 0; i < samples->len; i++) {
        const SampleObject *object = passed_object(samples, i, region->path);
        texts += object && object->text > 0 && object_is_text(object);
    }
    return region->width == 1 && region->always_ends && 2 * texts > region->seen;
}

/* A recording holds only as many bytes as the length says, but the survey has seen what follows. */
static bool was_always_text(const ReplaySetup *setup, const char *name)
{
    g_autoptr(GPtrArray) paths = arg_paths(setup->signature, 1);
    g_autoptr(GArray) regions = regions_find(paths, replay_setup_samples(setup));
    for (guint i = 0; i < regions->len; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        if (g_str_equal(region->path->name, name) &&
            (region->all_text || is_mostly_text(replay_setup_samples(setup), region)))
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

/* An empty buffer is a block of one byte that may not be read. */
static bool reads_past(const Report *report, size_t size)
{
    g_autoptr(CrashObject) object = report_object(report);
    if (object->kind != OBJECT_ARGUMENT || g_strcmp0(report->access, "read") != 0)
        return false;
    return size ? object->is_just_past && object->size == size : object->size <= 1;
}

static bool crash_is_past_open_end(const AnalysisState *state, const ArgValue *buffer)
{
    return buffer->fuzzed && buffer->kind == ARG_BUFFER && buffer->width == 1 &&
           (buffer->size == 0 || buffer->data[buffer->size - 1] != '\0') &&
           reads_past(state->input->report, buffer->size);
}

/* The crashing values with other data in the buffer, and its length to match; or NULL. */
static ArgValues *with_data(const AnalysisState *state, const ArgValue *buffer, const void *data,
                            size_t size)
{
    g_autoptr(ArgValues) values = arg_values_with_bytes(state->values, buffer->name, data, size);
    for (size_t i = 0; values && i < arg_values_length(state->values); i++) {
        ArgValue length = arg_values_at(state->values, i), counted;
        if (!length_find_buffer(state->setup, state->values, &length, &counted) ||
            !g_str_equal(counted.name, buffer->name))
            continue;
        g_autoptr(ArgValues) earlier = values;
        values = arg_values_with_integer(earlier, length.name, (int64_t)size);
    }
    return g_steal_pointer(&values);
}

static bool overruns(const AnalysisState *state, const ArgValues *values, size_t size)
{
    g_autoptr(ReplayRun) run = values ? replay_setup_run(state->setup, values, NULL) : NULL;
    return run && run->report && reads_past(run->report, size);
}

static bool is_hidden_by_terminator(const AnalysisState *state, const ArgValue *buffer)
{
    g_autofree uint8_t *bytes = g_malloc0(buffer->size + 1);
    if (buffer->size)
        memcpy(bytes, buffer->data, buffer->size);
    g_autoptr(ArgValues) ended =
        arg_values_with_bytes(state->values, buffer->name, bytes, buffer->size + 1);
    return !overruns(state, ended, buffer->size + 1);
}

bool terminator_is_missing(const AnalysisState *state, const ArgValue *buffer)
{
    return crash_is_past_open_end(state, buffer) && !replay_setup_driver(state->setup) &&
           was_always_text(state->setup, buffer->name) && is_hidden_by_terminator(state, buffer);
}

static bool ignores_length(const AnalysisState *state, const ArgValue *buffer)
{
    static const char letters[] = "abcdefghijklmnopqrstuvwx";
    const size_t counted = 8;
    const size_t all = sizeof letters - 1;
    if (!buffer_has_length(state->setup, state->values, buffer))
        return false;
    g_autoptr(ArgValues) exact = with_data(state, buffer, letters, counted);
    if (!exact)
        return false;
    g_autoptr(ArgValues) longer = arg_values_with_bytes(exact, buffer->name, letters, all);
    g_autoptr(ArgValues) ended = arg_values_with_bytes(exact, buffer->name, letters, all + 1);
    if (!overruns(state, longer, all) || overruns(state, ended, all + 1))
        return false;

    /* A loop that forgets the length for one kind of token leaves the host's own text alone. */
    ArgValue own;
    if (!arg_values_find(replay_setup_host_values(state->setup), buffer->name, &own))
        return false;
    /* With a space behind it, since a host that runs on would pass its own buffer for an equal one.
     */
    g_autofree char *text = own.size ? g_strndup((const char *)own.data, own.size) : g_strdup("");
    g_autofree char *spaced = g_strconcat(text, " ", NULL);
    g_autoptr(ArgValues) own_text = with_data(state, buffer, spaced, strlen(spaced));
    return overruns(state, own_text, strlen(spaced));
}

static bool crash_is_past_piece(const AnalysisState *state, const ArgValue *buffer)
{
    if (!buffer->fuzzed || buffer->kind != ARG_BUFFER || buffer->width != 1 || buffer->size == 0)
        return false;
    g_autoptr(GArray) sizes = arg_value_piece_sizes(buffer);
    for (guint i = 0; sizes && i < sizes->len; i++) {
        if (reads_past(state->input->report, g_array_index(sizes, size_t, i)))
            return true;
    }
    return false;
}

bool terminator_alone_ends(const AnalysisState *state, const ArgValue *buffer)
{
    if (!arg_spec_is_stream(state->setup->point->spec))
        return crash_is_past_open_end(state, buffer) && ignores_length(state, buffer);
    if (!crash_is_past_open_end(state, buffer) && !crash_is_past_piece(state, buffer))
        return false;
    /* Of a stream, the first call is tried. */
    g_autoptr(ArgValues) first_call =
        replay_setup_adapt(state->setup, replay_setup_host_values(state->setup));
    AnalysisState single = *state;
    single.values = first_call;
    ArgValue piece;
    return arg_values_find(first_call, buffer->name, &piece) && ignores_length(&single, &piece);
}

bool terminator_is_sought_by_point(const AnalysisState *state)
{
    static const char *const seekers[] = {"strlen", "strcpy", "strcat", "strdup"};
    const Report *report = state->input->report;
    const Frame *place = report_place(report);
    if (!place || !g_str_equal(place->function, state->setup->function->name))
        return false;
    const Frame *top = report->stack->pdata[0];
    for (size_t i = 0; top->function && top != place && i < G_N_ELEMENTS(seekers); i++) {
        if (g_str_has_suffix(top->function, seekers[i]))
            return true;
    }
    return false;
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
    const ArgPath *own = value_find_path(buffer, paths);
    if (!own)
        return true;
    for (guint i = 0; i < paths->len; i++) {
        const ArgPath *path = paths->pdata[i];
        unsigned hints = words_of_variable(path_own_name(path));
        if (path->type->kind == TYPE_POINTER && hints & HINT_LAST)
            return true;
        if (path->type->kind != TYPE_INT)
            continue;
        bool is_named = path->name[0] != '*' && hints & HINT_LENGTH;
        if (is_named || was_length_of(replay_setup_samples(state->setup), path, own))
            return true;
    }
    return false;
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

bool terminator_is_relied_on_by_callers(const AnalysisState *state)
{
    const ReplaySetup *setup = state->setup;
    for (guint i = 0; i < setup->recording->calls->len; i++) {
        const Function *outermost = caller_find_outermost(setup, setup->recording->calls->pdata[i]);
        if (outermost == setup->function || takes_length(replay_setup_program(setup), outermost))
            return false;
    }
    return true;
}
