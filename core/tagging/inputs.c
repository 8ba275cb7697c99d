#include "core/tagging/inputs.h"

#include "core/tagging/passed.h"
#include "core/tagging/words.h"

/* With fewer elements, a pointer that has no length is taken for a result. */
#define SMALLEST_FRAME 8

InputEvidence evidence_gather(const Signature *signature, const GPtrArray *samples)
{
    GPtrArray *paths = arg_paths(signature, 1);
    return (InputEvidence){words_of_function(signature->name), samples, paths,
                           regions_find(paths, samples)};
}

void evidence_clear(InputEvidence *evidence)
{
    g_array_unref(evidence->regions);
    g_ptr_array_unref(evidence->paths);
}

static bool is_const(const Region *region)
{
    return region->path->type->target->is_const;
}

static bool is_plainly_input(const Region *region)
{
    /* `const char **` is how a function says where it stopped. */
    if (region->path->name[0] == '*' && !region->length && !region->end)
        return false;
    return is_const(region) || (region->hints & (HINT_INPUT | HINT_OUTPUT)) == HINT_INPUT;
}

static bool is_plainly_output(const Region *region)
{
    return !is_const(region) && (region->hints & HINT_OUTPUT);
}

static bool other_parameter(const InputEvidence *evidence, const Region *region,
                            bool (*test)(const Region *))
{
    for (guint i = 0; i < evidence->regions->len; i++) {
        const Region *other = &g_array_index(evidence->regions, Region, i);
        if (other != region && !path_owner(other->path) && test(other))
            return true;
    }
    return false;
}

static bool is_plainly_data(const Region *region)
{
    return is_plainly_input(region) && (region->length || !region->path->type->target->is_char);
}

/* Old interfaces have no `const`, so the rest goes by what else there is and what it holds. */
static bool is_read(const InputEvidence *evidence, const Region *region)
{
    if (is_plainly_input(region))
        return true;
    if (is_plainly_output(region) || region->starts_blank ||
        other_parameter(evidence, region, is_plainly_data))
        return false;
    if (other_parameter(evidence, region, is_plainly_output))
        return true;
    if (evidence->verbs & VERB_FILL)
        return false;
    return (evidence->verbs & (VERB_PARSE | VERB_CONSUME)) || region->all_text ||
           region->length_is_exact;
}

static InputForm input_of_member(const Region *region)
{
    if (!region->length && !region->end)
        return INPUT_NONE;
    if ((region->hints & (HINT_INPUT | HINT_OUTPUT)) == HINT_INPUT)
        return INPUT_HELD_BUFFER;
    return is_const(region) && region->seen && !(region->hints & HINT_OUTPUT) ? INPUT_HELD_DATA
                                                                              : INPUT_NONE;
}

static bool is_string(const InputEvidence *evidence, const Region *region)
{
    if (region->hints & (HINT_FORMAT | HINT_PATH) || region->hints == HINT_SETTING)
        return false;
    /* The others name files that are yet to be made. A short text may name one by chance. */
    if (region->files > 0 && region->files * 4 >= region->seen)
        return false;
    if (!evidence->samples->len)
        return region->path->type->target->is_char && is_const(region);
    return region->path->type->target->kind != TYPE_VOID &&
           (region->all_text ||
            (region->path->type->target->is_char && is_const(region) && region->always_ends));
}

static bool is_frame(const Region *region)
{
    return region->all_exact && region->path->type->target->kind != TYPE_VOID &&
           !region->path->parent && !region->all_text &&
           region->smallest >= SMALLEST_FRAME * region->width && !(region->hints & HINT_LENGTH);
}

InputForm input_of_region(const InputEvidence *evidence, const Region *region)
{
    if (region->is_end || (region->hints & HINT_CONTEXT) ||
        (evidence->samples->len && !region->seen))
        return INPUT_NONE;
    if (path_owner(region->path))
        return input_of_member(region);
    if (region->all_files && !region->length)
        return (evidence->verbs & VERB_EMIT) || (region->hints & HINT_OUTPUT) ? INPUT_NONE
                                                                              : INPUT_FILE;
    /* The name of a file that is yet to be made. */
    if (region->hints & HINT_PATH && region->all_text && !region->length_is_exact)
        return INPUT_NONE;
    if (!is_read(evidence, region))
        return INPUT_NONE;
    if (region->length || region->end)
        return INPUT_BUFFER;
    if (region->path->parent &&
        !(evidence->verbs & VERB_PARSE && !(region->hints & (HINT_LAST | HINT_OUTPUT))))
        return INPUT_NONE;
    if (is_string(evidence, region))
        return INPUT_STRING;
    return is_frame(region) ? INPUT_FRAME : INPUT_NONE;
}

static bool is_open_for_reading(const InputEvidence *evidence, const ArgPath *path)
{
    unsigned streams = 0;
    for (guint i = 0; i < evidence->samples->len; i++) {
        const SampleObject *object = passed_object(evidence->samples, i, path);
        if (object && !object_is_readable_stream(object))
            return false;
        streams += object != NULL;
    }
    return streams || (!evidence->samples->len && !path->parent && (evidence->verbs & VERB_PARSE));
}

InputForm input_of_stream(const InputEvidence *evidence, const ArgPath *path)
{
    bool descriptor =
        !path->parent && path->type->kind == TYPE_INT && path->type->size == sizeof(int);
    if (!descriptor && !type_is_stream(path->type))
        return INPUT_NONE;
    unsigned hints = words_of_variable(path_own_name(path));
    if ((hints & HINT_OUTPUT) || ((evidence->verbs & VERB_EMIT) && !(hints & HINT_INPUT)))
        return INPUT_NONE;
    if (descriptor)
        return (hints & HINT_DESCRIPTOR) && (evidence->verbs & VERB_PARSE) ? INPUT_STREAM
                                                                           : INPUT_NONE;
    if (!is_open_for_reading(evidence, path))
        return INPUT_NONE;
    return path_owner(path) ? INPUT_HELD_STREAM : INPUT_STREAM;
}

bool region_is_output_buffer(const InputEvidence *evidence, const Region *region)
{
    if (region->path->parent || is_const(region) || region->is_end ||
        (region->hints & HINT_CONTEXT) || (evidence->samples->len && !region->seen) ||
        input_of_region(evidence, region) != INPUT_NONE)
        return false;
    bool named = region->hints & (HINT_OUTPUT | HINT_DATA);
    if (region->length || (region->width <= 2 && region->path->type->target->kind != TYPE_VOID))
        return region->length || !region->seen || region->smallest > region->width;
    return named && !(region->hints & HINT_LENGTH) &&
           (!region->seen || region->smallest >= SMALLEST_FRAME * region->width);
}
