/* Weighs what is known of a finding: a bug, or an argument that no real caller passes? */
#include "core/findings/analysis/analysis_state.h"

#include "core/findings/analysis/crash_boundary.h"

/* A decisive fact outweighs all others; a weak one only tips the scales. */
enum {
    WEAK = 1,
    STRONG = 3,
    DECISIVE = 100
};

typedef struct {
    const AnalysisState *state;
    int balance; /* towards a bug */
} EvidenceTotal;

G_GNUC_PRINTF(4, 5)
static void add(EvidenceTotal *total, Leaning leaning, int weight, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    EvidenceItem *evidence = g_new0(EvidenceItem, 1);
    evidence->leaning = leaning;
    evidence->text = g_strdup_vprintf(format, args);
    va_end(args);
    g_ptr_array_add(total->state->analysis->evidence, evidence);
    if (leaning == LEANING_BUG)
        total->balance += weight;
    else if (leaning == LEANING_MISUSE)
        total->balance -= weight;
}

static void weigh_place(EvidenceTotal *total)
{
    const FindingInput *input = total->state->input;
    if (input->in_host && input->after_return)
        add(total, LEANING_MISUSE, DECISIVE,
            "it crashes in host code after %s has returned: the host applies the result of a "
            "mutated call to its own data, which says nothing against the library",
            input->point);
    else if (input->in_host)
        add(total, LEANING_MISUSE, DECISIVE,
            "it crashes in host code that %s calls back, which expects the host's own data",
            input->point);
    else if (input->after_return)
        add(total, LEANING_UNCLEAR, 0,
            "it crashes in library code after %s has returned, when the host goes on to use its "
            "results",
            input->point);
    if (input->invented)
        add(total, LEANING_MISUSE, STRONG + WEAK,
            "it rests on state that a synthesised driver invented, and no program may ever build");
}

static void weigh_assertion(EvidenceTotal *total)
{
    const FindingInput *input = total->state->input;
    const Frame *place = report_place(input->report);
    if (input->report->class != CRASH_ASSERTION || !input->report->detail || !place)
        return;
    bool at_point = g_str_equal(place->function, finding_input_function(input));
    const ArgValues *values = finding_input_values(input);
    for (size_t i = 0; at_point && i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.fuzzed && value.param < g_strv_length(input->parameters) &&
            expression_mentions(input->report->detail, input->parameters[value.param])) {
            add(total, LEANING_MISUSE, DECISIVE,
                "the assertion `%s` checks the argument %s directly, so it states a precondition",
                input->report->detail, input->parameters[value.param]);
            return;
        }
    }
    add(total, LEANING_BUG, WEAK, "the assertion checks inner state, not an argument");
}

/* The point's own function, or the one that its driver had called; NULL if that is not known. */
static const Function *find_entry(const AnalysisState *state)
{
    const GPtrArray *stack = state->input->report->stack;
    if (!replay_setup_driver(state->setup))
        return state->setup->function;
    for (guint i = stack->len; i-- > 0;) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == FRAME_LIBRARY)
            return program_find_in(replay_setup_program(state->setup), frame->qualified_name,
                                   frame->file);
    }
    return NULL;
}

static void weigh_visibility(EvidenceTotal *total)
{
    if (arg_spec_is_input(total->state->setup->point->spec)) {
        add(total, LEANING_BUG, WEAK, "only the bytes that the host reads were changed");
        return;
    }
    const Function *function = find_entry(total->state);
    if (!function)
        return;
    if (function->is_public)
        add(total, LEANING_BUG, WEAK, "%s is public, so any caller may pass this",
            function->qualified_name);
    else
        add(total, LEANING_MISUSE, STRONG,
            "%s is not public, so its callers may rule out these arguments",
            function->qualified_name);
}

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

static void weigh_integer(EvidenceTotal *total, const ArgValue *value)
{
    const ReplaySetup *setup = total->state->setup;
    ValueRange passed = value_range_of(setup->recording->seeds, value->name);
    g_autofree char *number = scalar_format(scalar_get(value, 0));
    g_autofree char *min = scalar_format(passed.min), *max = scalar_format(passed.max);
    g_autofree char *range = passed.min == passed.max ? g_strconcat("only ", min, NULL)
                                                      : g_strconcat(min, " to ", max, NULL);
    if (value_range_holds(passed, scalar_get(value, 0)))
        add(total, LEANING_BUG, STRONG, "it needs %s = %s, within what hosts passed (%s)",
            value->name, number, range);
    else if (is_compared_with(setup->function, value))
        add(total, LEANING_BUG, WEAK,
            "it needs %s = %s, which no host passed (%s), but which %s tests for", value->name,
            number, range, setup->function->qualified_name);
    else
        add(total, LEANING_MISUSE, STRONG, "it needs %s = %s, outside all that hosts passed (%s)",
            value->name, number, range);
}

static void weigh_value(EvidenceTotal *total, const ArgValue *value)
{
    if (scalar_is_integer(value)) {
        weigh_integer(total, value);
    } else if (value->is_null) {
        add(total, LEANING_MISUSE, STRONG, "it needs %s to be NULL", value->name);
    } else if (value->kind == ARG_SCALAR) {
        g_autofree char *text = arg_value_format(value, 4);
        add(total, LEANING_UNCLEAR, 0, "it needs %s = %s", value->name, text);
    } else if (!value->count) {
        add(total, LEANING_BUG, STRONG, "it needs %s to be empty, as data from outside can be",
            value->name);
    } else {
        add(total, LEANING_BUG, STRONG,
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
        add(total, LEANING_MISUSE, 2 * STRONG,
            "it needs %s = %s with only %u elements in %s, a mismatch that no host makes",
            length.name, number, buffer.count, buffer.name);
        return true;
    }
    return false;
}

static void weigh_arguments(EvidenceTotal *total)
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
    if (!arg_values_equal(state->values, replay_setup_host_values(state->setup)))
        return;
    if (state->setup->call->after.use.stream_calls > 1)
        add(total, LEANING_UNCLEAR, 0,
            "it crashes when the host's first call is followed by calls with no data");
    else
        add(total, LEANING_BUG, STRONG,
            "it crashes with the host's own values, once each buffer has exactly the size that the "
            "constraints give it");
}

void analysis_weigh_evidence(const AnalysisState *state)
{
    EvidenceTotal total = {.state = state};
    if (state->finding->proven) {
        add(&total, LEANING_BUG, DECISIVE,
            "the unchanged host, built without vivo, crashes in the same way on a file");
        state->analysis->leaning = LEANING_BUG;
        return;
    }
    weigh_place(&total);
    weigh_assertion(&total);
    if (state->setup) {
        weigh_arguments(&total);
        weigh_visibility(&total);
    }
    if (ABS(total.balance) > WEAK)
        state->analysis->leaning = total.balance > 0 ? LEANING_BUG : LEANING_MISUSE;
}
