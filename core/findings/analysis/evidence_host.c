/* Evidence that the host is at fault, although the crash is in the library. */
#include "core/findings/analysis/evidence.h"

#include <string.h>

#include "core/base/c_tokens.h"
#include "core/base/files.h"
#include "core/findings/analysis/callers.h"
#include "core/findings/replay/guest.h"
#include "core/report/report_object.h"
#include "core/tagging/passed.h"

/* By how much a function may expand its data, as in escaping it. */
#define MAX_GROWTH 6

/* An object of the host's that the library has overrun. */
typedef struct {
    const ReplaySetup *setup;
    const Program *program;
    const Report *report;
    const CrashObject *object;
} Overrun;

static bool is_host_source(const Program *program, const char *path)
{
    bool is_hosts = false;
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        g_autofree char *tail = g_strconcat("/", function->file, NULL);
        if (!g_str_equal(path, function->file) && !g_str_has_suffix(path, tail))
            continue;
        if (function->is_library)
            return false;
        is_hosts = true;
    }
    return is_hosts;
}

/* A block that the host allocates later, or when the library asks, has a size that follows from
 * the fuzzed data. */
static bool has_fixed_size_of_hosts(const Overrun *overrun, bool after_return)
{
    const CrashObject *object = overrun->object;
    if (object->kind == OBJECT_GLOBAL)
        return is_host_source(overrun->program, object->file);
    if (!object->maker || object->maker->owner != FRAME_HOST)
        return false;
    if (object->kind == OBJECT_STACK)
        return true;
    for (guint i = 0; i < overrun->report->allocated->len; i++) {
        if (((const Frame *)overrun->report->allocated->pdata[i])->owner == FRAME_LIBRARY)
            return false;
    }
    return !after_return && overrun->setup->function->is_library;
}

static bool is_fuzzed(const Overrun *overrun, const Function *function, const ArgPath *path)
{
    ArgValue value;
    return function == overrun->setup->function &&
           arg_values_find(replay_setup_host_values(overrun->setup), path->name, &value) &&
           value.fuzzed;
}

/* Whether a sample has a count of the object's elements, or a pointer to its end. */
static bool sample_has_size(const Overrun *overrun, const Function *function, const Sample *sample,
                            const GPtrArray *paths, const ArgPath *pointer)
{
    uint64_t count = overrun->object->size / MAX(pointer->type->target->size, 1);
    uint64_t end = (uint64_t)passed_at(sample, pointer).integer + overrun->object->size;
    for (guint i = 0; i < paths->len; i++) {
        const ArgPath *path = paths->pdata[i];
        PassedValue passed = passed_at(sample, path);
        uint64_t number = (uint64_t)passed.integer;
        if (!passed.known || !number || is_fuzzed(overrun, function, path))
            continue;
        if (path->type->kind == TYPE_POINTER && (number == end || number + 1 == end))
            return true;
        if (path->type->kind == TYPE_INT && !path->type->is_char &&
            (number == count || number + 1 == count || number == overrun->object->size))
            return true;
    }
    return false;
}

static bool has_object_of_size(const Sample *sample, uint64_t size)
{
    for (uint32_t i = 0; i < sample->n_objects; i++) {
        if (sample->objects[i].extent == size)
            return true;
    }
    return false;
}

/* Whether a host has handed the function such an object with its size, or as a struct. */
static bool is_told_size(const Overrun *overrun, const Function *function)
{
    const GPtrArray *samples =
        survey_samples(target_survey(overrun->setup->point->target), function->index);
    g_autoptr(GPtrArray) paths = NULL;
    for (guint i = 0; i < samples->len; i++) {
        if (!has_object_of_size(samples->pdata[i], overrun->object->size))
            continue;
        const Signature *signature = program_signature(overrun->program, function);
        if (!signature)
            return false;
        if (!paths)
            paths = arg_paths(signature, 1);
        for (guint j = 0; j < paths->len; j++) {
            const ArgPath *path = paths->pdata[j];
            if (path->type->kind != TYPE_POINTER)
                continue;
            const SampleObject *object = passed_object(samples, i, path);
            if (!object || object->extent != overrun->object->size)
                continue;
            const Type *element = path->type->target;
            if ((element->size == object->extent && (element->n_fields || element->length)) ||
                sample_has_size(overrun, function, samples->pdata[i], paths, path))
                return true;
        }
    }
    return false;
}

static char *read_source(const Overrun *overrun, const char *file)
{
    return files_read_in(target_tree(overrun->setup->point->target), file, NULL);
}

/* The name in `char name[NAME_MAX]`, as a new string, or NULL. */
static char *find_declared_length(const Overrun *overrun)
{
    const CrashObject *object = overrun->object;
    g_autofree char *source = object->file ? read_source(overrun, object->file) : NULL;
    if (!source)
        return NULL;
    CTokenizer tokenizer = c_tokenizer_start(source, strlen(source));
    CToken token;
    bool in_brackets = false;
    while (c_tokenizer_next_code(&tokenizer, &token) && token.line <= object->line) {
        if (token.line == object->line && in_brackets && token.kind == C_TOKEN_WORD &&
            g_ascii_isupper(*token.text))
            return c_token_dup(&token);
        if (c_token_is(&token, "[") || c_token_is(&token, "]"))
            in_brackets = c_token_is(&token, "[");
    }
    return NULL;
}

/* Whether the function has the size as a bound of its own, or its header has the name for it. */
static bool knows_size(const Overrun *overrun, const Function *function, const char *length)
{
    for (uint32_t i = 0; i < function->n_constants; i++) {
        const Constant *constant = &function->constants[i];
        uint64_t bound = (uint64_t)constant->value;
        if (constant->is_bound &&
            (bound == overrun->object->size || bound + 1 == overrun->object->size))
            return true;
    }
    g_autofree char *header =
        length && function->header ? read_source(overrun, function->header) : NULL;
    return header && strstr(header, length);
}

static bool takes_struct_of_size(const Overrun *overrun, const Function *function)
{
    const Signature *signature = program_signature(overrun->program, function);
    for (size_t i = 0; signature && i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        if (type->kind == TYPE_POINTER && type->target->n_fields &&
            type->target->size == overrun->object->size)
            return true;
    }
    return false;
}

static bool library_knows_size(const Overrun *overrun)
{
    g_autofree char *length = find_declared_length(overrun);
    for (guint i = 0; i < overrun->report->stack->len; i++) {
        const Function *function =
            frame_function(overrun->report->stack->pdata[i], overrun->program);
        if (function && function->is_library &&
            (knows_size(overrun, function, length) || takes_struct_of_size(overrun, function)))
            return true;
    }
    for (uint32_t i = 0; i < program_n_functions(overrun->program); i++) {
        const Function *function = program_function(overrun->program, i);
        if (function->is_library && is_told_size(overrun, function))
            return true;
    }
    return false;
}

static void weigh_overrun(EvidenceTotal *total)
{
    const AnalysisState *state = total->state;
    const Report *report = state->input->report;
    g_autoptr(CrashObject) object = report_object(report);
    Overrun overrun = {state->setup, replay_setup_program(state->setup), report, object};
    if (!report_is_out_of_bounds(report) || !object->size ||
        !has_fixed_size_of_hosts(&overrun, state->input->after_return))
        return;
    if (library_knows_size(&overrun))
        evidence_add(total, LEANING_UNCLEAR, 0,
                     "it overruns an object of the host's, whose size of %" G_GUINT64_FORMAT
                     " bytes the library knows",
                     object->size);
    else
        evidence_add(total, LEANING_MISUSE, DECISIVE,
                     "it overruns the host's own object of %" G_GUINT64_FORMAT
                     " bytes, which is made for the host's data, and whose size the library is "
                     "not told",
                     object->size);
}

static void weigh_later_call(EvidenceTotal *total)
{
    const AnalysisState *state = total->state;
    g_autoptr(ReplayRun) run = crash_tester_confirm(state->tester, state->values);
    const char *mistake = run ? guest_mistake(state->setup->point, run->result, run->report) : NULL;
    if (mistake)
        evidence_add(total, LEANING_MISUSE, DECISIVE, "the host %s", mistake);
}

static bool has_library_function(const GPtrArray *stack, const char *function)
{
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == FRAME_LIBRARY && g_str_equal(frame->function, function))
            return true;
    }
    return false;
}

/* A few times the size of one of the host's values, and so not likely a constant. */
static bool is_sized_for_own_values(const ReplaySetup *setup, const CrashObject *object)
{
    const ArgValues *own = replay_setup_host_values(setup);
    for (size_t i = 0; object->kind == OBJECT_HEAP && i < arg_values_length(own); i++) {
        ArgValue value = arg_values_at(own, i);
        if (value.kind != ARG_SCALAR && object->size <= MAX_GROWTH * (value.size + 1))
            return true;
    }
    return false;
}

static bool needs_member(const AnalysisState *state)
{
    for (guint i = 0; i < state->analysis->arguments->len; i++) {
        const AnalyzedArgument *argument = state->analysis->arguments->pdata[i];
        if (argument->blame == BLAME_NEEDED && strstr(argument->path, "->"))
            return true;
    }
    return false;
}

/* Whether all that the point's caller can learn from it is a number. */
static bool only_measures(const ReplaySetup *setup)
{
    const Signature *signature = setup->signature;
    for (size_t i = 0; i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        if (type->kind == TYPE_POINTER && !type->target->is_const)
            return false;
    }
    return signature->result->kind == TYPE_INT;
}

static bool is_prepared_by(const AnalysisState *state, const CrashObject *object,
                           const Frame *caller, bool is_direct)
{
    if (!object->maker || !g_str_equal(object->maker->function, caller->function))
        return false;
    if (object->maker->line <= caller->line && is_sized_for_own_values(state->setup, object))
        return true;
    if (!is_direct || object->kind != OBJECT_HEAP || !state->input->after_return)
        return false;
    return caller_calls_twice(state->setup, caller) ||
           (object->maker->line >= caller->line && only_measures(state->setup));
}

/* The library function that has called the point may have sized a buffer for the arguments that it
 * passed, or go on to use its struct as it was. What the point has made is the point's own affair.
 */
static void weigh_library_caller(EvidenceTotal *total)
{
    const AnalysisState *state = total->state;
    const FindingInput *input = state->input;
    const Report *report = input->report;
    g_autoptr(CrashObject) object = report_object(report);
    Overrun overrun = {state->setup, replay_setup_program(state->setup), report, object};
    g_autoptr(GPtrArray) callers = finding_input_host_frames(input);
    if (!report_is_out_of_bounds(report) || arg_spec_is_input(state->setup->point->spec))
        return;
    for (guint i = 1; i < callers->len; i++) {
        const Frame *caller = callers->pdata[i];
        if (!has_library_function(report->stack, caller->function))
            continue;
        bool is_callers_own = is_prepared_by(state, object, caller, i == 1);
        bool uses_old_members =
            input->after_return && object->kind == OBJECT_ARGUMENT && needs_member(state);
        if (!is_callers_own && !uses_old_members)
            continue;
        if (is_callers_own && !input->after_return &&
            is_told_size(&overrun, state->setup->function))
            return;
        evidence_add(total, LEANING_MISUSE, 2 * STRONG,
                     "%s has prepared for the arguments that it passed to %s, and the tag has "
                     "changed them behind its back",
                     caller->qualified_name, input->point);
        return;
    }
}

/* As in assert(find(table, key)), where the caller knows its own key to be there. */
static void weigh_asserted_result(EvidenceTotal *total, const Frame *place)
{
    const FindingInput *input = total->state->input;
    const char *condition = input->report->detail;
    if (input->report->class != CRASH_ASSERTION || !condition || !input->after_return ||
        !expression_mentions(condition, finding_input_function(input)))
        return;
    g_autoptr(GPtrArray) callers = finding_input_host_frames(input);
    if (callers->len > 1 &&
        g_str_equal(((const Frame *)callers->pdata[1])->function, place->function))
        evidence_add(total, LEANING_MISUSE, DECISIVE,
                     "%s asserts `%s` of the arguments that it passed, and the tag has changed "
                     "them behind its back",
                     place->qualified_name, condition);
}

void evidence_weigh_host(EvidenceTotal *total)
{
    const AnalysisState *state = total->state;
    const Frame *place = report_place(state->input->report);
    if (!place || place->owner != FRAME_LIBRARY)
        return;
    int before = total->balance;
    weigh_library_caller(total);
    weigh_asserted_result(total, place);
    /* A tool must cope with any file. */
    if (state->setup->call->after.role != HOST_ROLE_TOOL) {
        weigh_overrun(total);
        if (state->input->after_return)
            weigh_later_call(total);
    }
    state->analysis->is_hosts_fault = total->balance < before;
}
