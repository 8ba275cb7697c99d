/* Evidence from the values that a crash needs. */
#include "core/findings/analysis/evidence.h"

#include "core/args/lang/paths.h"
#include "core/findings/analysis/crash_boundary.h"
#include "core/findings/analysis/terminator.h"
#include "core/tagging/words.h"

static bool is_compared_with(const Function *function, const ArgValue *value)
{
    int64_t number = arg_value_integer(value, 0);
    for (uint32_t i = 0; i < function->n_constants && (number > 1 || number < -1); i++) {
        const Constant *constant = &function->constants[i];
        if (constant->is_integer && constant->param == value->param && constant->value == number)
            return true;
    }
    return false;
}

static bool has_only_tested_bits(const Function *function, const ArgValue *value)
{
    uint64_t tested = 0;
    for (uint32_t i = 0; i < function->n_constants; i++) {
        const Constant *constant = &function->constants[i];
        if (constant->is_bit && constant->param == value->param)
            tested |= (uint64_t)constant->value;
    }
    return tested && !((uint64_t)arg_value_integer(value, 0) & ~tested);
}

static bool is_value_of_its_type(const ReplaySetup *setup, const ArgValue *value)
{
    g_autoptr(GPtrArray) paths = arg_paths(setup->signature, 2);
    for (guint i = 0; i < paths->len; i++) {
        const ArgPath *path = paths->pdata[i];
        if (!g_str_equal(path->name, value->name))
            continue;
        for (size_t j = 0; j < path->type->n_enumerators; j++) {
            const Enumerator *enumerator = &path->type->enumerators[j];
            if (enumerator->value == arg_value_integer(value, 0))
                return !name_has_word(enumerator->name, " count max num last end invalid ");
        }
        return path->type->kind == TYPE_BOOL;
    }
    return false;
}

static bool is_listed_by_constraint(const Rules *rules, const ArgValue *value)
{
    g_autofree char *list = g_strconcat(value->name, " in {", NULL);
    for (char **constraint = rules->require; *constraint; constraint++) {
        if (strstr(*constraint, list))
            return true;
    }
    return false;
}

/* Why a number that no host passed is a fair one all the same, as a new string; or NULL. */
static char *justify_integer(const AnalysisState *state, const ArgValue *value)
{
    const ReplaySetup *setup = state->setup;
    if (is_compared_with(setup->function, value) || has_only_tested_bits(setup->function, value))
        return g_strdup_printf("%s tests for", setup->function->qualified_name);
    if (is_value_of_its_type(setup, value))
        return g_strdup("is a value of its type");
    if (!state->input->excluded_by && is_listed_by_constraint(setup->rules, value))
        return g_strdup("the constraints list");
    /* A function may well refuse to work with 0 or -1 alone. */
    WideInt number = scalar_get(value, 0);
    if (number != 0 && number != -1 && crash_is_isolated(state->tester, state->values, value->name))
        return g_strdup("lies between two values that do not crash");
    return NULL;
}

static void weigh_integer(EvidenceTotal *total, const ArgValue *value)
{
    const ReplaySetup *setup = total->state->setup;
    ValueRange passed = value_range_of(setup->recording->seeds, value->name);
    g_autofree char *number = scalar_format(scalar_get(value, 0));
    g_autofree char *min = scalar_format(passed.min), *max = scalar_format(passed.max);
    g_autofree char *range = passed.min == passed.max ? g_strconcat("only ", min, NULL)
                                                      : g_strconcat(min, " to ", max, NULL);
    if (value_range_holds(passed, scalar_get(value, 0))) {
        evidence_add(total, LEANING_BUG, STRONG, "it needs %s = %s, within what hosts passed (%s)",
                     value->name, number, range);
        return;
    }
    g_autofree char *reason = justify_integer(total->state, value);
    if (reason)
        evidence_add(total, LEANING_BUG, WEAK,
                     "it needs %s = %s, which no host passed (%s), but which %s", value->name,
                     number, range, reason);
    else
        evidence_add(total, LEANING_MISUSE, STRONG,
                     "it needs %s = %s, outside all that hosts passed (%s)", value->name, number,
                     range);
}

static void weigh_value(EvidenceTotal *total, const ArgValue *value)
{
    if (scalar_is_integer(value)) {
        weigh_integer(total, value);
    } else if (value->is_null) {
        evidence_add(total, LEANING_MISUSE, STRONG, "it needs %s to be NULL", value->name);
    } else if (value->kind == ARG_SCALAR) {
        g_autofree char *text = arg_value_format(value, 4);
        evidence_add(total, LEANING_UNCLEAR, 0, "it needs %s = %s", value->name, text);
    } else if (!value->count) {
        evidence_add(total, LEANING_BUG, STRONG,
                     "it needs %s to be empty, as data from outside can be", value->name);
    } else {
        evidence_add(total, LEANING_BUG, STRONG,
                     "it needs the data in %s, which a caller seldom gets to choose", value->name);
    }
}

static bool weigh_lengths(EvidenceTotal *total)
{
    const ArgValues *values = total->state->values;
    size_t count = arg_values_length(values);
    for (size_t i = 0; i < count * count; i++) {
        ArgValue length = arg_values_at(values, i / count),
                 buffer = arg_values_at(values, i % count);
        if (!crash_needs_overstated_length(total->state->tester, values,
                                           total->state->setup->recording->seeds, &length, &buffer))
            continue;
        g_autofree char *number = scalar_format(scalar_get(&length, 0));
        evidence_add(total, LEANING_MISUSE, 2 * STRONG,
                     "it needs %s = %s with only %u elements in %s, a mismatch that no host makes",
                     length.name, number, buffer.count, buffer.name);
        return true;
    }
    return false;
}

static void weigh_terminator(EvidenceTotal *total, const ArgValue *buffer)
{
    const AnalysisState *state = total->state;
    const char *function = state->setup->function->qualified_name;
    if (!terminator_is_missing(state, buffer))
        return;
    if (!terminator_has_length_too(state, buffer))
        evidence_add(total, LEANING_MISUSE, DECISIVE,
                     "it needs %s to lack the NUL that every host ends it with, and nothing else "
                     "tells %s where it ends",
                     buffer->name, function);
    else if (terminator_is_relied_on_by_callers(state) ||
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
    for (guint i = 0; i < state->analysis->arguments->len; i++) {
        const AnalyzedArgument *argument = state->analysis->arguments->pdata[i];
        ArgValue value;
        if (argument->blame == BLAME_NEEDED &&
            arg_values_find(state->values, argument->path, &value))
            weigh_value(total, &value);
    }
    for (size_t i = 0; i < arg_values_length(state->values); i++) {
        ArgValue value = arg_values_at(state->values, i);
        weigh_terminator(total, &value);
    }
    if (!arg_values_equal(state->values, replay_setup_host_values(state->setup)))
        return;
    if (state->setup->call->after.use.stream_calls > 1)
        evidence_add(total, LEANING_UNCLEAR, 0,
                     "it crashes when the host's first call is followed by calls with no data");
    else
        evidence_add(
            total, LEANING_BUG, STRONG,
            "it crashes with the host's own values, once each buffer has exactly the size that the "
            "constraints give it");
}
