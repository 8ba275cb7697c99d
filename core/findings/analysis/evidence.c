/* Weighs what is known of a finding: a bug, or an argument that no real caller passes? */
#include "core/findings/analysis/evidence.h"

#include "core/args/lang/spec.h"
#include "core/project/c_sources.h"
#include "core/report/report_object.h"

void evidence_add(EvidenceTotal *total, Leaning leaning, int weight, const char *format, ...)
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

static void weigh_crash_on_file(EvidenceTotal *total, bool is_tool)
{
    if (is_tool)
        evidence_add(total, LEANING_BUG, STRONG,
                     "it crashes in the code of a tool, which must cope with any file that it is "
                     "given; the library may not be at fault");
    else
        evidence_add(total, LEANING_UNCLEAR, 0,
                     "it crashes in host code, which may be written for its own data alone");
}

/* The library may have handed the host a stale pointer, or too large a length. */
static bool may_fail_on_what_it_was_handed(const Report *report)
{
    g_autoptr(CrashObject) object = report_object(report);
    if (report->class != CRASH_MEMORY || object->kind == OBJECT_GLOBAL)
        return false;
    return report->freed->len > 0 || !object->maker || object->maker->owner != FRAME_HOST;
}

static void weigh_place(EvidenceTotal *total)
{
    const FindingInput *input = total->state->input;
    const ReplaySetup *setup = total->state->setup;
    if (input->in_host && arg_list_is_input(input->fuzz))
        weigh_crash_on_file(total, setup && setup->call->after.role == HOST_ROLE_TOOL);
    else if (input->in_host && input->after_return)
        evidence_add(
            total, LEANING_MISUSE, DECISIVE,
            "it crashes in host code after %s has returned: the host applies the result of a "
            "mutated call to its own data, which says nothing against the library",
            input->point);
    else if (input->in_host)
        evidence_add(
            total, LEANING_MISUSE, DECISIVE,
            "it crashes in host code that %s calls back, which expects the host's own data",
            input->point);
    else if (input->after_return)
        evidence_add(
            total, LEANING_UNCLEAR, 0,
            "it crashes in library code after %s has returned, when the host goes on to use its "
            "results",
            input->point);
    if (input->in_host && may_fail_on_what_it_was_handed(input->report))
        total->may_still_be_bug = true;
    if (input->report->failed.number)
        evidence_add(total, LEANING_BUG, STRONG,
                     "it needs an allocation to fail, as any can when memory is short");
    if (input->invented)
        evidence_add(
            total, LEANING_MISUSE, STRONG + WEAK,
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
            evidence_add(
                total, LEANING_MISUSE, DECISIVE,
                "the assertion `%s` checks the argument %s directly, so it states a precondition",
                input->report->detail, input->parameters[value.param]);
            /* With a local variable, it may as well check the function's own work. */
            if (!expression_has_only(input->report->detail, input->parameters))
                total->may_still_be_bug = true;
            return;
        }
    }
    evidence_add(total, LEANING_BUG, WEAK,
                 "the assertion is about no argument of the point itself");
}

/* The point's own function, or the one that its driver had called; NULL if that is not known. */
static const Function *find_entry(const AnalysisState *state)
{
    const GPtrArray *stack = state->input->report->stack;
    if (!replay_setup_driver(state->setup))
        return state->setup->function;
    /* A deep stack is cut before it gets to the driver. */
    bool has_driver = false;
    for (guint i = stack->len; i-- > 0;) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == FRAME_LIBRARY && !has_driver)
            return NULL;
        if (frame->owner == FRAME_LIBRARY)
            return program_find_in(replay_setup_program(state->setup), frame->qualified_name,
                                   frame->file);
        has_driver = true;
    }
    return NULL;
}

/* Whether it writes past something that was made during the point's call. */
static bool overfills_own_object(const AnalysisState *state)
{
    const Report *report = state->input->report;
    g_autoptr(CrashObject) object = report_object(report);
    if (g_strcmp0(report->access, "write") != 0 || state->input->after_return)
        return false;
    const Function *point = state->setup->function;
    /* By its line, since the frame that holds it may be that of a caller. */
    if (object->kind == OBJECT_STACK)
        return object->line >= point->line && object->line <= point->last_line &&
               g_strcmp0(object->file, point->file) == 0;
    return object->maker && g_str_equal(object->maker->function, point->name);
}

static void weigh_visibility(EvidenceTotal *total)
{
    if (arg_spec_is_input(total->state->setup->point->spec)) {
        evidence_add(total, LEANING_BUG, WEAK, "only the bytes that the host reads were changed");
        return;
    }
    const Function *function = find_entry(total->state);
    if (!function)
        return;
    if (function->is_public)
        evidence_add(total, LEANING_BUG, WEAK, "%s is public, so any caller may pass this",
                     function->qualified_name);
    else if (g_str_equal(function->name, HARNESS_FUNCTION))
        evidence_add(total, LEANING_BUG, WEAK, "the project's own harness takes any input");
    else if (total->needs_callers_data)
        evidence_add(total, LEANING_MISUSE, WEAK,
                     "%s is not public, but a public function hands it the data as it came",
                     function->qualified_name);
    else if (total->needs_data && overfills_own_object(total->state))
        evidence_add(total, LEANING_MISUSE, WEAK,
                     "%s is not public, but the object that is too small is of its own making",
                     function->qualified_name);
    else
        /* With nothing else known, that is too little for a verdict. */
        evidence_add(total, LEANING_MISUSE, total->balance ? STRONG : WEAK,
                     "%s is not public, so its callers may rule out these arguments",
                     function->qualified_name);
}

static void weigh_unchanged_host(EvidenceTotal *total)
{
    const FindingInput *input = total->state->input;
    if (input->in_host)
        evidence_add(total, LEANING_MISUSE, DECISIVE,
                     "host \"%s\" crashes by itself, in its own code", input->host);
    else
        evidence_add(total, LEANING_BUG, STRONG,
                     "host \"%s\" crashes by itself, with nothing fuzzed", input->host);
}

static void weigh_fuzzed_call(EvidenceTotal *total)
{
    weigh_place(total);
    weigh_assertion(total);
    if (!total->state->setup)
        return;
    evidence_weigh_host(total);
    if (!evidence_weigh_tag(total))
        evidence_weigh_arguments(total);
    weigh_visibility(total);
}

void analysis_weigh_evidence(const AnalysisState *state)
{
    EvidenceTotal total = {.state = state};
    if (g_str_equal(state->input->fuzz, FINDING_FUZZES_NOTHING))
        weigh_unchanged_host(&total);
    else
        weigh_fuzzed_call(&total);
    bool is_mere_limit = evidence_weigh_limits(&total);
    if (total.balance < -WEAK)
        state->analysis->leaning = LEANING_MISUSE;
    else if (total.balance > WEAK && !is_mere_limit)
        state->analysis->leaning = LEANING_BUG;
    /* No sum of lesser facts comes near that. */
    state->analysis->is_surely_misuse = total.balance < -DECISIVE / 2 && !total.may_still_be_bug;
}
