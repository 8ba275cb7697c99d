/* Evidence that the tag or the driver calls the function in a way that it is not meant for. */
#include "core/findings/analysis/evidence.h"

#include <string.h>

#include "core/args/lang/values.h"
#include "core/driver_build/code.h"
#include "core/findings/analysis/crash_boundary.h"
#include "core/report/report_object.h"
#include "core/tagging/passed.h"
#include "core/tagging/regions.h"
#include "core/tagging/words.h"

static bool is_write(const Report *report)
{
    return g_strcmp0(report->access, "write") == 0;
}

static bool is_fuzzed_buffer(const AnalysisState *state, const char *name)
{
    ArgValue value;
    return arg_values_find(state->values, name, &value) && value.fuzzed &&
           (value.kind == ARG_BUFFER || value.kind == ARG_STRING);
}

static bool has_marked_end_of(const GPtrArray *samples, const ArgPath *end, const ArgPath *buffer)
{
    for (guint i = 0; i < samples->len; i++) {
        const SampleObject *object = passed_object(samples, i, buffer);
        uint64_t address = (uint64_t)passed_at(samples->pdata[i], end).integer;
        if (object && address > object->address && address - object->address <= object->extent)
            return true;
    }
    return false;
}

/* A fuzzed buffer is a copy, so a pointer to the end of the host's bounds nothing. */
static bool weigh_stale_end(EvidenceTotal *total)
{
    const AnalysisState *state = total->state;
    const ReplaySetup *setup = state->setup;
    const GPtrArray *samples = replay_setup_samples(setup);
    g_autoptr(GPtrArray) paths = arg_paths(setup->signature, 2);
    for (guint i = 0; i < paths->len; i++) {
        const ArgPath *buffer = paths->pdata[i];
        for (guint j = 0; is_fuzzed_buffer(state, buffer->name) && j < paths->len; j++) {
            const ArgPath *end = paths->pdata[j];
            ArgValue value;
            if (end->type->kind != TYPE_POINTER || end->name[0] == '*' ||
                !(words_of_variable(path_own_name(end)) & HINT_LAST) ||
                arg_values_find(state->values, end->name, &value) ||
                !has_marked_end_of(samples, end, buffer))
                continue;
            evidence_add(total, LEANING_MISUSE, DECISIVE,
                         "the tag replaces %s, but %s still marks the end of the host's data",
                         buffer->name, end->name);
            return true;
        }
    }
    return false;
}

/* As in convert(const char *from, char *to), where `to` was taken for an input. */
static bool weigh_unsized_output(EvidenceTotal *total, const CrashObject *object)
{
    const AnalysisState *state = total->state;
    const char *output = NULL;
    unsigned buffers = 0;
    for (size_t i = 0; i < arg_values_length(state->values); i++) {
        ArgValue value = arg_values_at(state->values, i);
        if (!value.fuzzed || (value.kind != ARG_BUFFER && value.kind != ARG_STRING))
            continue;
        buffers++;
        bool has_its_size = value.size == object->size || value.size + 1 == object->size;
        if (has_its_size && !strstr(value.spelling, "const") &&
            !buffer_has_length(state->setup, state->values, &value))
            output = value.name;
    }
    if (!output || buffers < 2)
        return false;
    evidence_add(total, LEANING_MISUSE, 2 * STRONG,
                 "it writes past %s, which is fuzzed as an input but may be room for the output",
                 output);
    return true;
}

/* What the call does with the host's own values in buffers of the tag's sizes; NULL if it passes.
 */
static ReplayRun *fail_with_own_values(const ReplaySetup *setup)
{
    g_autoptr(ArgValues) own = replay_setup_adapt(setup, replay_setup_host_values(setup));
    g_autoptr(ReplayRun) run = replay_setup_run(setup, own, NULL);
    return run && run->report ? g_steal_pointer(&run) : NULL;
}

static bool weigh_access_before_start(EvidenceTotal *total)
{
    g_autoptr(ReplayRun) own = fail_with_own_values(total->state->setup);
    g_autoptr(CrashObject) object = own ? report_object(own->report) : NULL;
    if (!object || object->kind != OBJECT_ARGUMENT || !object->is_before)
        return false;
    evidence_add(total, LEANING_MISUSE, 2 * STRONG,
                 "even with the host's own values it looks before the start of the buffer, so it "
                 "expects a pointer into something larger");
    return true;
}

bool evidence_plan_has(const AnalysisState *state, const char *text)
{
    const ReplaySetup *setup = state->setup;
    const ConfigPoint *point = config_find_point(setup->config, setup->point->name);
    for (size_t i = 0; point && i < point->driver.count; i++) {
        if (strstr(point->driver.items[i].text, text))
            return true;
    }
    return false;
}

/* For a pointer that comes with no length, a driver can only guess how much memory it needs. */
static bool weigh_guessed_size(EvidenceTotal *total, const CrashObject *object)
{
    if (object->kind != OBJECT_HEAP || !object->maker || object->maker->owner != FRAME_HOST ||
        !report_is_out_of_bounds(total->state->input->report))
        return false;
    bool is_guessed = object->size % DRIVER_UNSIZED_ROOM == 0;
    /* A write past an output buffer of this size is a bug, since the library was told the size. */
    if (!is_write(total->state->input->report) ||
        g_strcmp0(object->maker->function, "fuzz_block") == 0)
        is_guessed = object->size % DRIVER_BUFFER == 0 && evidence_plan_has(total->state, "frame(");
    if (!object->size || !is_guessed)
        return false;
    evidence_add(total, LEANING_MISUSE, DECISIVE,
                 "it goes outside a buffer whose size the driver has guessed, and has not told the "
                 "library");
    return true;
}

static bool weigh_missing_object(EvidenceTotal *total)
{
    const ReplaySetup *setup = total->state->setup;
    if (total->state->input->report->class != CRASH_SIGNAL ||
        !(evidence_plan_has(total->state, "&") || evidence_plan_has(total->state, "NULL")))
        return false;
    g_autoptr(ReplayRun) own = fail_with_own_values(setup);
    if (!own || !g_str_equal(own->report->kind, "SEGV") || own->report->class != CRASH_SIGNAL)
        return false;
    evidence_add(total, LEANING_MISUSE, 2 * STRONG,
                 "it follows a null pointer even on the driver's first input, so the driver likely "
                 "leaves something unset");
    return true;
}

/* The library function that the driver called, or NULL if the stack has none. */
static const Frame *find_called_by_driver(const GPtrArray *stack)
{
    const Frame *called = NULL;
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == FRAME_LIBRARY)
            called = frame;
    }
    return called;
}

static bool takes_one_parameter(const ReplaySetup *setup, const Frame *frame)
{
    const Program *program = replay_setup_program(setup);
    const Function *function = frame_function(frame, program);
    const Signature *signature = function ? program_signature(program, function) : NULL;
    return signature && signature->n_params == 1;
}

/* A driver can only guess who owns an object, and how long a result stays valid. */
static bool weigh_guessed_ownership(EvidenceTotal *total, const CrashObject *object)
{
    const Report *report = total->state->input->report;
    if (report->freed->len == 0)
        return false;
    const Frame *freeing = find_called_by_driver(report->freed);
    const Frame *crashing = find_called_by_driver(report->stack);
    if (freeing && crashing && g_str_equal(freeing->function, crashing->function))
        return false;
    bool is_drivers =
        object->kind == OBJECT_ARGUMENT || (object->maker && object->maker->owner == FRAME_HOST);
    if (!is_drivers && freeing && !(words_of_function(freeing->function) & VERB_MANAGE))
        return false;
    /* Removing a part may leave the whole with a stale pointer, which is the library's fault. */
    bool is_whole = is_drivers || !freeing || takes_one_parameter(total->state->setup, freeing);
    int weight = is_whole ? 2 * STRONG : STRONG;
    evidence_add(total, LEANING_MISUSE, weight,
                 "it uses an object that an earlier call of the driver has freed, so the plan may "
                 "be wrong about who owns it");
    return is_whole;
}

bool evidence_weigh_tag(EvidenceTotal *total)
{
    const AnalysisState *state = total->state;
    const Report *report = state->input->report;
    g_autoptr(CrashObject) object = report_object(report);
    if (replay_setup_driver(state->setup) && weigh_guessed_ownership(total, object))
        return true;
    if (object->kind != OBJECT_ARGUMENT)
        return replay_setup_driver(state->setup) &&
               (weigh_guessed_size(total, object) || weigh_missing_object(total));
    if (weigh_stale_end(total))
        return true;
    if (object->is_before)
        return weigh_access_before_start(total);
    return is_write(report) && weigh_unsized_output(total, object);
}
