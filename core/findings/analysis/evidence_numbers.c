/* Evidence from an integer that a crash needs: would a real caller pass it? */
#include "core/findings/analysis/evidence.h"

#include "core/args/lang/paths.h"
#include "core/args/lang/spec.h"
#include "core/findings/analysis/crash_boundary.h"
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
    const ArgPath *path = value_find_path(value, paths);
    if (!path)
        return false;
    for (size_t i = 0; i < path->type->n_enumerators; i++) {
        const Enumerator *enumerator = &path->type->enumerators[i];
        if (enumerator->value == arg_value_integer(value, 0))
            return !name_has_word(enumerator->name, " count max num last end invalid ");
    }
    return path->type->kind == TYPE_BOOL;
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

/* Why a number is a fair one whatever the hosts passed, as a new string; or NULL. */
static char *justify_by_meaning(const AnalysisState *state, const ArgValue *value)
{
    const ReplaySetup *setup = state->setup;
    if (is_compared_with(setup->function, value) || has_only_tested_bits(setup->function, value))
        return g_strdup_printf("%s tests for", setup->function->qualified_name);
    if (is_value_of_its_type(setup, value))
        return g_strdup("is a value of its type");
    if (!state->input->excluded_by && is_listed_by_constraint(setup->rules, value))
        return g_strdup("the constraints list");

    g_autofree char *stub = g_strconcat("stub(", value->name, NULL);
    char *suffix = g_strrstr(stub, "_result");
    if (!suffix)
        return NULL;
    *suffix = '\0';
    return evidence_plan_has(state, stub) ? g_strdup("a callback may return") : NULL;
}

static bool is_size_of_room(const AnalysisState *state, const ArgValue *value)
{
    g_autofree char *as_last_term = g_strdup_printf(", %s)", value->name);
    return evidence_plan_has(state, as_last_term);
}

/* free() itself has failed, and not because the block was freed before. */
static bool frees_what_is_no_block(const Report *report)
{
    if (!g_str_equal(report->kind, "SEGV") && !g_str_equal(report->kind, "bad-free"))
        return false;
    for (guint i = 0; i < report->stack->len; i++) {
        const Frame *frame = report->stack->pdata[i];
        if (frame->owner != FRAME_FOREIGN)
            break;
        if (frame->function && g_str_has_suffix(frame->function, "free"))
            return true;
    }
    return false;
}

/* Also in a function further down, to which the number is handed under its name. */
static bool is_asserted_about(const AnalysisState *state, const ArgValue *value)
{
    const Report *report = state->input->report;
    const Program *program = replay_setup_program(state->setup);
    const Frame *place = report_place(report);
    if (report->class != CRASH_ASSERTION || !report->detail || !place ||
        !expression_mentions(report->detail, value->name))
        return false;
    const Function *function = frame_function(place, program);
    const Signature *signature = function ? program_signature(program, function) : NULL;
    for (size_t i = 0; signature && i < signature->n_params; i++) {
        if (g_strcmp0(signature->params[i].name, value->name) == 0)
            return true;
    }
    return false;
}

static bool is_position(const ArgValue *value)
{
    g_autofree char *name = g_ascii_strdown(value->name, -1);
    return scalar_get(value, 0) < 0 || words_of_variable(value->name) & HINT_OFFSET ||
           g_str_has_suffix(name, "idx") || g_str_has_suffix(name, "index");
}

/* A driver's first input is no caller's habit, so its range says nothing. */
static char *describe_passed(const AnalysisState *state, ValueRange passed)
{
    g_autofree char *min = scalar_format(passed.min), *max = scalar_format(passed.max);
    if (replay_setup_driver(state->setup))
        return g_strdup("no host calls it");
    if (passed.min == passed.max)
        return g_strconcat("only ", min, NULL);
    return g_strconcat(min, " to ", max, NULL);
}

void evidence_weigh_integer(EvidenceTotal *total, const ArgValue *value)
{
    const AnalysisState *state = total->state;
    bool is_driven = replay_setup_driver(state->setup) != NULL;
    ValueRange passed = value_range_of(state->setup->recording->seeds, value->name);
    WideInt number = scalar_get(value, 0);
    g_autofree char *digits = scalar_format(number);
    g_autofree char *needs = g_strdup_printf("it needs %s = %s", value->name, digits);
    g_autofree char *range = describe_passed(state, passed);
    if (!is_driven && value_range_holds(passed, number)) {
        evidence_add(total, LEANING_BUG, STRONG, "%s, within what hosts passed (%s)", needs, range);
        return;
    }
    if (is_asserted_about(state, value)) {
        evidence_add(total, LEANING_MISUSE, 3 * STRONG,
                     "%s, which the assertion rules out as a precondition", needs);
        return;
    }
    if (is_size_of_room(state, value)) {
        evidence_add(total, number ? LEANING_BUG : LEANING_UNCLEAR, WEAK,
                     "%s, which is the size of the room that the driver gives", needs);
        return;
    }
    if (frees_what_is_no_block(state->input->report)) {
        evidence_add(total, LEANING_MISUSE, STRONG,
                     "%s, which no host passed (%s), and which may tell it to free what is the "
                     "caller's",
                     needs, range);
        return;
    }
    g_autofree char *reason = justify_by_meaning(state, value);
    if (reason) {
        evidence_add(total, LEANING_BUG, WEAK, "%s, which no host passed (%s), but which %s", needs,
                     range, reason);
        return;
    }

    bool is_trusted = number_is_trusted(state->setup, state->values, value, number > passed.max);
    /* A function may well refuse to work with 0 or -1 alone. */
    bool is_plain = number != 0 && number != -1;
    if (!is_trusted && is_plain && crash_is_isolated(state->tester, state->values, value->name))
        evidence_add(total, LEANING_BUG, WEAK,
                     "%s, which no host passed (%s), but which lies between two values that do not "
                     "crash",
                     needs, range);
    else if (is_trusted && is_position(value))
        evidence_add(total, LEANING_MISUSE, 2 * STRONG,
                     "%s, outside all that hosts passed (%s), and any number far out crashes too",
                     needs, range);
    else if (is_driven && !is_trusted && number > 0)
        evidence_add(total, LEANING_UNCLEAR, 0, "%s, which the driver has chosen", needs);
    else
        evidence_add(total, LEANING_MISUSE, STRONG, "%s, outside all that hosts passed (%s)", needs,
                     range);
}
