/* Evidence from the values that a crash needs. */
#include "core/findings/analysis/evidence.h"

#include <string.h>

#include "core/findings/analysis/callers.h"
#include "core/findings/analysis/crash_boundary.h"
#include "core/findings/analysis/terminator.h"

static bool needs_inner_terminator(const AnalysisState *state, const ArgValue *value)
{
    if (value->kind != ARG_BUFFER || value->width != 1 || value->size == 0 ||
        !memchr(value->data, '\0', value->size - 1))
        return false;
    g_autofree uint8_t *bytes = g_memdup2(value->data, value->size);
    for (size_t i = 0; i + 1 < value->size; i++) {
        if (bytes[i] == '\0')
            bytes[i] = 1;
    }
    g_autoptr(ArgValues) text =
        arg_values_with_bytes(state->values, value->name, bytes, value->size);
    g_autoptr(ReplayRun) run = crash_tester_confirm(state->tester, text);
    return run == NULL;
}

/* However many buffers a crash needs, they are one reason. */
static void weigh_data(EvidenceTotal *total, const ArgValue *value)
{
    int weight = total->needs_data ? 0 : STRONG;
    HandedDown handed = caller_hands_down(total->state, value);
    if (handed == HANDED_STRING && needs_inner_terminator(total->state, value)) {
        evidence_add(total, LEANING_MISUSE, STRONG,
                     "it needs a NUL within %s, which is part of a string in every call",
                     value->name);
    } else if (value->count) {
        evidence_add(total, LEANING_BUG, weight,
                     "it needs the data in %s, which a caller seldom gets to choose", value->name);
        total->needs_data = true;
        total->needs_callers_data |= handed != HANDED_NOT;
    } else if (caller_is_library_alone(total->state)) {
        evidence_add(total, LEANING_MISUSE, WEAK, "it needs %s to be empty, as it was in no call",
                     value->name);
    } else {
        evidence_add(total, LEANING_BUG, weight,
                     "it needs %s to be empty, as data from outside can be", value->name);
        total->needs_data = true;
    }
}

static void weigh_value(EvidenceTotal *total, const ArgValue *value)
{
    if (scalar_is_integer(value)) {
        total->needs_number = true;
        evidence_weigh_integer(total, value);
    } else if (value->is_null) {
        evidence_add(total, LEANING_MISUSE, STRONG, "it needs %s to be NULL", value->name);
    } else if (value->kind == ARG_SCALAR && value->instances == 1) {
        g_autofree char *text = arg_value_format(value, 4);
        evidence_add(total, LEANING_UNCLEAR, 0, "it needs %s = %s", value->name, text);
    } else {
        weigh_data(total, value);
    }
}

/* A length that goes with its buffer is part of the data. */
static void weigh_needed_values(EvidenceTotal *total)
{
    const AnalysisState *state = total->state;
    g_autoptr(GHashTable) weighed = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < state->analysis->arguments->len; i++) {
        const AnalyzedArgument *argument = state->analysis->arguments->pdata[i];
        ArgValue value, buffer;
        if (argument->blame != BLAME_NEEDED ||
            !arg_values_find(state->values, argument->path, &value))
            continue;
        if (length_find_buffer(state->setup, state->values, &value, &buffer))
            value = buffer;
        if (g_hash_table_add(weighed, (char *)value.name))
            weigh_value(total, &value);
    }
}

static bool weigh_lengths(EvidenceTotal *total)
{
    const ArgValues *values = total->state->values;
    size_t count = arg_values_length(values);
    for (size_t i = 0; i < count; i++) {
        ArgValue length = arg_values_at(values, i);
        for (size_t j = 0; j < count; j++) {
            ArgValue buffer = arg_values_at(values, j);
            if (!crash_needs_overstated_length(total->state->tester, values,
                                               total->state->setup->recording->seeds, &length,
                                               &buffer))
                continue;
            g_autofree char *number = scalar_format(scalar_get(&length, 0));
            evidence_add(
                total, LEANING_MISUSE, 2 * STRONG,
                "it needs %s = %s with only %u elements in %s, a mismatch that no host makes",
                length.name, number, buffer.count, buffer.name);
            return true;
        }
    }
    return false;
}

static void weigh_terminator(EvidenceTotal *total, const ArgValue *buffer)
{
    const AnalysisState *state = total->state;
    const char *function = state->setup->function->qualified_name;
    if (terminator_alone_ends(state, buffer)) {
        evidence_add(total, LEANING_MISUSE, DECISIVE,
                     "it needs %s to lack a NUL, but this call reads any data up to one, whatever "
                     "the length",
                     buffer->name);
        return;
    }
    if (!terminator_is_missing(state, buffer))
        return;
    if (!terminator_has_length_too(state, buffer))
        evidence_add(total, LEANING_MISUSE, DECISIVE,
                     "it needs %s to lack the NUL that every host ends it with, and nothing else "
                     "tells %s where it ends",
                     buffer->name, function);
    else if (terminator_is_sought_by_point(state))
        evidence_add(total, LEANING_MISUSE, 2 * STRONG,
                     "it needs %s to lack the NUL that every host ends it with, and %s takes it "
                     "for a string",
                     buffer->name, function);
    else if (terminator_is_relied_on_by_callers(state) ||
             caller_hands_down(state, buffer) == HANDED_STRING ||
             g_strv_contains((const char *[]){"str", "string", "cstr", NULL}, buffer->name))
        evidence_add(total, LEANING_MISUSE, STRONG + WEAK,
                     "it needs %s to lack the NUL that every host ends it with, and %s may be "
                     "meant for such strings alone",
                     buffer->name, function);
    else
        evidence_add(total, LEANING_UNCLEAR, 0,
                     "a NUL behind %1$s would hide it, but %2$s is given the length; if callers "
                     "must still pass one, require string(%1$s)",
                     buffer->name, function);
}

void evidence_weigh_arguments(EvidenceTotal *total)
{
    const AnalysisState *state = total->state;
    if (weigh_lengths(total))
        return;
    weigh_needed_values(total);
    for (size_t i = 0; i < arg_values_length(state->values); i++) {
        ArgValue value = arg_values_at(state->values, i);
        weigh_terminator(total, &value);
    }
    if (!arg_values_equal(state->values, replay_setup_host_values(state->setup)))
        return;
    if (replay_setup_driver(state->setup))
        evidence_add(total, LEANING_UNCLEAR, 0, "it crashes on the driver's first input");
    else if (state->setup->call->after.use.stream_calls > 1)
        evidence_add(total, LEANING_UNCLEAR, 0,
                     "it crashes when the host's first call is followed by calls with no data");
    else
        evidence_add(
            total, LEANING_BUG, STRONG,
            "it crashes with the host's own values, once each buffer has exactly the size that the "
            "constraints give it");
}
