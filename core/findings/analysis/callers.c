#include "core/findings/analysis/callers.h"

#include "core/findings/replay/scalar.h"
#include "core/tagging/passed.h"
#include "core/tagging/regions.h"

const Function *caller_find_outermost(const ReplaySetup *setup, const HostCall *call)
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

bool caller_is_library_alone(const AnalysisState *state)
{
    const Function *function = state->setup->function;
    return function->is_library && !function->is_public;
}

static bool share_object(const GPtrArray *inner, const ArgPath *inner_path, const GPtrArray *outer,
                         const ArgPath *outer_path)
{
    for (guint i = 0; i < inner->len; i++) {
        const Sample *sample = inner->pdata[i];
        const SampleObject *object = passed_object(inner, i, inner_path);
        for (guint j = 0; object && j < outer->len; j++) {
            const Sample *other = outer->pdata[j];
            if (other->process == sample->process &&
                (uint64_t)passed_at(other, outer_path).integer == object->address)
                return true;
        }
    }
    return false;
}

HandedDown caller_hands_down(const AnalysisState *state, const ArgValue *value)
{
    const ReplaySetup *setup = state->setup;
    const Function *outermost = caller_find_outermost(setup, setup->call);
    const Signature *signature = program_signature(replay_setup_program(setup), outermost);
    g_autoptr(GPtrArray) paths = arg_paths(setup->signature, 1);
    const ArgPath *path = value_find_path(value, paths);
    if (outermost == setup->function || !outermost->is_public || !signature || !path)
        return HANDED_NOT;

    const Survey *survey = target_survey(setup->point->target);
    const GPtrArray *inner = replay_setup_samples(setup);
    const GPtrArray *outer = survey_samples(survey, outermost->index);
    g_autoptr(GPtrArray) outer_paths = arg_paths(signature, 1);
    g_autoptr(GArray) regions = regions_find(outer_paths, outer);
    for (guint i = 0; i < regions->len; i++) {
        const Region *region = &g_array_index(regions, Region, i);
        if (!share_object(inner, path, outer, region->path))
            continue;
        bool is_string = region->always_ends && !region->length && !region->end;
        return is_string ? HANDED_STRING : HANDED_BUFFER;
    }
    return HANDED_NOT;
}

bool caller_calls_twice(const ReplaySetup *setup, const Frame *caller)
{
    const Program *program = replay_setup_program(setup);
    const Function *function = frame_function(caller, program);
    unsigned calls = 0;
    for (uint32_t i = 0; function && i < function->n_blocks; i++) {
        const Block *block = program_block(program, function->first_block + i);
        for (uint32_t j = 0; j < block->n_calls; j++)
            calls += block->calls[j].callee == setup->function->index;
    }
    return calls > 1;
}
