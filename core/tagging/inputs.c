#include "core/tagging/inputs.h"

#include <string.h>

#include "core/tagging/passed.h"
#include "core/tagging/words.h"

/* With fewer elements, a pointer that has no length is taken for a result. */
#define SMALLEST_FRAME 8

/* How many calls deep a function is taken to open the file that it is named. */
#define OPENING_DEPTH 3

InputEvidence evidence_gather(const Program *program, const Function *function,
                              const GPtrArray *samples)
{
    const Signature *signature = program_signature(program, function);
    GPtrArray *paths = arg_paths(signature, 1);
    return (InputEvidence){program, function, words_of_function(signature->name),
                           samples, paths,    regions_find(paths, samples)};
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

/* What lies before a cursor is done with, and nothing is known yet of what follows. */
static bool is_cursor(const Region *region)
{
    return (region->hints & HINT_CURSOR) &&
           (region->end || name_has_word(path_own_name(region->length), " avail left remaining "));
}

/* A struct of just a pointer and its length is as good as two parameters. */
static bool is_filled_slice(const InputEvidence *evidence, const Region *region)
{
    const Type *owner = path_owner(region->path)->type;
    return owner->kind == TYPE_POINTER && owner->target->n_fields == 2 && region->length &&
           region->seen && region->width == 1 && !region->all_text && !region->starts_blank &&
           !(region->hints & HINT_OUTPUT) &&
           !(words_of_variable(path_owner(region->path)->name) & HINT_OUTPUT) &&
           !(evidence->verbs & (VERB_FILL | VERB_MANAGE));
}

static InputForm input_of_member(const InputEvidence *evidence, const Region *region)
{
    if (!region->length && !region->end)
        return INPUT_NONE;
    if (is_filled_slice(evidence, region))
        return INPUT_BUFFER;
    if ((region->hints & (HINT_INPUT | HINT_OUTPUT)) == HINT_INPUT)
        return INPUT_HELD_BUFFER;
    if (!region->seen || (region->hints & HINT_OUTPUT))
        return INPUT_NONE;
    if (is_const(region) || (is_cursor(region) && !region->starts_blank))
        return INPUT_HELD_DATA;
    return INPUT_NONE;
}

static bool is_ever_set(const InputEvidence *evidence, const ArgPath *path)
{
    for (guint i = 0; i < evidence->samples->len; i++) {
        PassedValue passed = passed_at(evidence->samples->pdata[i], path);
        if (!passed.known || passed.integer != 0)
            return true;
    }
    return false;
}

/* Otherwise a member that is set may have been worked out from the data, as a width or a token's
 * place is. */
bool region_is_free_of_its_struct(const InputEvidence *evidence, const Region *region)
{
    if ((evidence->verbs & VERB_PARSE) || is_cursor(region))
        return true;
    for (guint i = 0; i < evidence->paths->len; i++) {
        const ArgPath *other = evidence->paths->pdata[i];
        if (other->parent != region->path->parent || other == region->path ||
            other == region->length || other == region->end)
            continue;
        bool is_place = other->type->kind == TYPE_INT &&
                        name_has_word(path_own_name(other), " pos position offset ");
        if (!is_place && is_ever_set(evidence, other))
            return false;
    }
    return true;
}

static bool holds_pointer_into(const SampleObject *holder, const SampleObject *data)
{
    for (uint32_t at = 0; at + sizeof(uint64_t) <= holder->size; at += sizeof(uint64_t)) {
        uint64_t word;
        memcpy(&word, holder->bytes + at, sizeof word);
        if (word - data->address <= data->extent)
            return true;
    }
    return false;
}

bool region_is_known_to_other_struct(const InputEvidence *evidence, const Region *region)
{
    const ArgPath *owner = path_owner(region->path);
    for (guint i = 0; owner && i < evidence->samples->len; i++) {
        const Sample *sample = evidence->samples->pdata[i];
        const SampleObject *data = passed_object(evidence->samples, i, region->path);
        const uint8_t *member = passed_at(sample, region->path).bytes;
        for (uint32_t j = 0; data && data->exact && j < sample->n_objects; j++) {
            const SampleObject *other = &sample->objects[j];
            bool is_owner = member >= other->bytes && member < other->bytes + other->size;
            if (!is_owner && other != data && holds_pointer_into(other, data))
                return true;
        }
    }
    return false;
}

static bool opens_files(const Program *program, const Function *function, unsigned depth)
{
    static const char *const openers[] = {"fopen",  "fopen64", "freopen", "open",
                                          "open64", "openat",  "creat",   "opendir",
                                          "dlopen", "gzopen",  NULL};
    if (program_calls_any(program, function, openers))
        return true;
    for (uint32_t i = 0; depth > 0 && i < function->n_callees; i++) {
        if (opens_files(program, program_function(program, function->callees[i]), depth - 1))
            return true;
    }
    return false;
}

/* A tool that parses its arguments may have been tried on the name of a file. */
static bool is_never_opened(const InputEvidence *evidence, const Region *region)
{
    if (region->files == 0 || (region->hints & HINT_PATH))
        return false;
    for (guint i = 0; i < evidence->samples->len; i++) {
        if (!((const Sample *)evidence->samples->pdata[i])->process_reads_nothing)
            return false;
    }
    return !opens_files(evidence->program, evidence->function, OPENING_DEPTH);
}

/* The file may be missing, or yet to be made. A short text may name one by chance. */
static bool is_name_of_file(const InputEvidence *evidence, const Region *region)
{
    if (is_never_opened(evidence, region))
        return false;
    if ((region->hints & HINT_PATH) || (region->files > 0 && region->files * 4 >= region->seen))
        return true;
    if (!region->seen || !region->all_like_paths)
        return false;
    return region->files > 0 || name_has_word(evidence->function->name, " file ") ||
           opens_files(evidence->program, evidence->function, OPENING_DEPTH);
}

/* A loader's tests also name a file that is missing. */
static bool names_input_file(const InputEvidence *evidence, const Region *region)
{
    if (region->length || region->end || region->width != 1 || is_never_opened(evidence, region))
        return false;
    return region->all_files || (region->files > 0 && (evidence->verbs & VERB_PARSE) &&
                                 (region->all_like_paths || (region->hints & HINT_PATH)));
}

static bool is_string(const InputEvidence *evidence, const Region *region)
{
    if ((region->hints & HINT_FORMAT) || region->hints == HINT_SETTING ||
        is_name_of_file(evidence, region))
        return false;
    if (type_is_wide_character(region->path->type->target))
        return is_const(region);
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
        return input_of_member(evidence, region);
    if (region->n_strings)
        return is_name_of_file(evidence, region) ? INPUT_NONE : INPUT_STRING_ARRAY;
    if (names_input_file(evidence, region))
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
