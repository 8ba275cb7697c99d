#include "core/tagging/later_calls.h"

#include <string.h>

#include "core/base/syntax.h"
#include "core/host/followed.h"
#include "core/host/stream_calls.h"
#include "core/reach/closure.h"
#include "core/tagging/words.h"

static uint64_t pointer_in_frame(const Sample *sample, const Field *parameter)
{
    uint64_t pointer = 0;
    if (parameter->offset + sizeof pointer <= sample->frame_size)
        memcpy(&pointer, sample->frame + parameter->offset, sizeof pointer);
    return pointer;
}

bool later_calls_feed_one_object(const Signature *signature, const GPtrArray *samples)
{
    const Field *object = stream_object_parameter(signature);
    /* One that returns something new each time takes whole documents. */
    if (!object || signature->result->kind == TYPE_POINTER)
        return false;
    for (guint i = 1; i < samples->len; i++) {
        const Sample *first = samples->pdata[i - 1];
        const Sample *second = samples->pdata[i];
        uint64_t address = pointer_in_frame(first, object);
        if (first->process == second->process && first->depth == second->depth && address &&
            address == pointer_in_frame(second, object))
            return true;
    }
    return false;
}

static bool is_state(const Field *parameter)
{
    return type_is_object_pointer(parameter->type) && !parameter->type->target->is_const;
}

/* Whether the call returned the object, or may have changed it. */
static bool gave_object(const Signature *signature, const Sample *sample, uint64_t object)
{
    if (signature->result->kind == TYPE_POINTER && sample->returned && sample->result == object)
        return true;
    for (size_t i = 0; i < signature->n_params; i++) {
        if (is_state(&signature->params[i]) &&
            pointer_in_frame(sample, &signature->params[i]) == object)
            return true;
    }
    return false;
}

static bool takes_result(const Signature *later_signature, const Sample *later,
                         const Signature *signature, const Sample *sample)
{
    if (later->process != sample->process || later->sequence <= sample->sequence ||
        later->depth > sample->depth)
        return false;
    for (size_t i = 0; i < later_signature->n_params; i++) {
        const Field *parameter = &later_signature->params[i];
        if (!type_is_object_pointer(parameter->type))
            continue;
        uint64_t object = pointer_in_frame(later, parameter);
        if (object && gave_object(signature, sample, object))
            return true;
    }
    return false;
}

static bool uses_results(const Program *program, const Survey *survey, const Function *later,
                         const Function *function)
{
    const GPtrArray *later_samples = survey_samples(survey, later->index);
    const GPtrArray *samples = survey_samples(survey, function->index);
    if (later_samples->len == 0)
        return false;
    const Signature *later_signature = program_signature(program, later);
    const Signature *signature = program_signature(program, function);
    for (guint i = 0; later_signature && signature && i < later_samples->len; i++) {
        for (guint j = 0; j < samples->len; j++) {
            if (takes_result(later_signature, later_samples->pdata[i], signature,
                             samples->pdata[j]))
                return true;
        }
    }
    return false;
}

static uint32_t count_blocks_beyond(const Program *program, const Survey *survey,
                                    const Function *function, const bool *known)
{
    g_autoptr(GArray) reached =
        closure_functions(program, survey_indirect_calls(survey), function->index);
    uint32_t blocks = 0;
    for (guint i = 0; i < reached->len; i++) {
        uint32_t index = g_array_index(reached, uint32_t, i);
        if (!known[index])
            blocks += program_function(program, index)->n_blocks;
    }
    return blocks;
}

GPtrArray *later_calls_find(const Program *program, const Survey *survey, const Function *function)
{
    g_autofree bool *known = g_new0(bool, program_n_functions(program));
    g_autoptr(GArray) own =
        closure_functions(program, survey_indirect_calls(survey), function->index);
    for (guint i = 0; i < own->len; i++)
        known[g_array_index(own, uint32_t, i)] = true;

    GPtrArray *found = g_ptr_array_new();
    uint32_t most_blocks = 0;
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *later = program_function(program, i);
        if (known[i] || !later->is_library || words_of_function(later->name) & VERB_MANAGE ||
            !uses_results(program, survey, later, function))
            continue;
        uint32_t blocks = count_blocks_beyond(program, survey, later, known);
        g_ptr_array_insert(found, blocks > most_blocks ? 0 : -1, (void *)later);
        most_blocks = MAX(most_blocks, blocks);
    }
    return found;
}

char *later_calls_warning(const Program *program, const Survey *survey, const Function *function)
{
    g_autoptr(GPtrArray) later = later_calls_find(program, survey, function);
    if (later->len == 0)
        return NULL;
    const Function *largest = later->pdata[0];
    g_autofree char *word = syntax_shell_word(function->display_name);
    return g_strdup_printf("%s ends at its return, but hosts go on to pass its results to %s; "
                           "`vivo tag %s --until last-use` fuzzes that too",
                           function->display_name, largest->display_name, word);
}
