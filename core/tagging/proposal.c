#include "core/tagging/proposal.h"

#include "core/args/lang/spec.h"
#include "core/base/strings.h"
#include "core/tagging/inputs.h"
#include "core/tagging/later_calls.h"
#include "core/tagging/passed.h"
#include "core/tagging/settings.h"
#include "core/tagging/words.h"

#define STRINGS_BOUND 16

typedef struct {
    const InputEvidence *evidence;
    bool is_automatic;
    bool is_fed_repeatedly;
    bool is_stream;
    const Region *unsized_output; /* a buffer to fill whose size the function is not told */
    const Region *counted_text;   /* a buffer with a length, in which hosts always had a string */
    GPtrArray *fuzzed;            /* of ArgPath */
    GStrvBuilder *require;
    GStrvBuilder *reasons;
    const char *doubt;
} Proposal;

static void fuzz(Proposal *proposal, const ArgPath *path)
{
    g_ptr_array_add(proposal->fuzzed, (void *)path);
}

static bool is_fuzzed(const Proposal *proposal, const ArgPath *path)
{
    return g_ptr_array_find(proposal->fuzzed, path, NULL);
}

static bool is_a_length(const InputEvidence *evidence, const ArgPath *path)
{
    for (guint i = 0; i < evidence->regions->len; i++) {
        const Region *region = &g_array_index(evidence->regions, Region, i);
        if (region->length == path || region->factor == path || region->n_strings == path)
            return true;
    }
    return false;
}

/* An integer beside the region that is nobody's length, and has one of `hints` if any are given. */
static const ArgPath *spare_integer(const InputEvidence *evidence, const Region *region,
                                    unsigned hints)
{
    for (guint i = 0; i < evidence->paths->len; i++) {
        const ArgPath *path = evidence->paths->pdata[i];
        if (path->type->kind == TYPE_INT && path->parent == path_owner(region->path) &&
            !is_a_length(evidence, path) &&
            (!hints || (words_of_variable(path_own_name(path)) & hints)))
            return path;
    }
    return NULL;
}

static void bound_size(Proposal *proposal, const Region *region, const char *size)
{
    const ArgPath *offset = spare_integer(proposal->evidence, region, HINT_OFFSET);
    if (offset) {
        strings_add_format(proposal->require, "%s >= %s", size, offset->name);
        strings_add_format(proposal->reasons, "%s looks like a place in %s", offset->name,
                           region->path->name);
    }
    if (proposal->unsized_output) {
        strings_add_format(proposal->require, "%s <= orig(%s)", size, size);
        strings_add_format(proposal->reasons,
                           "%s never grows, since nothing tells how much fits in %s",
                           region->path->name, proposal->unsized_output->path->name);
    }
}

/* Whether some other pointer that the function gets leads into the same bytes. */
static bool is_aliased(const Proposal *proposal, const Region *region)
{
    const InputEvidence *evidence = proposal->evidence;
    for (guint i = 0; i < evidence->samples->len; i++) {
        const SampleObject *object = passed_object(evidence->samples, i, region->path);
        uint64_t size = object ? object->extent : 0;
        if (object && region->length)
            size = MIN(size, passed_at(evidence->samples->pdata[i], region->length).integer *
                                 region->width);
        for (guint j = 0; object && j < evidence->regions->len; j++) {
            const Region *other = &g_array_index(evidence->regions, Region, j);
            uint64_t address = passed_at(evidence->samples->pdata[i], other->path).integer;
            bool mere_start = region->end && (other->hints & HINT_FIRST);
            bool result = other->path->name[0] == '*' && !other->length;
            if (other != region && other->path != region->end && !mere_start && !result &&
                address - object->address < size)
                return true;
        }
    }
    return false;
}

static void propose_range(Proposal *proposal, const Region *region)
{
    const char *name = region->path->name;
    fuzz(proposal, region->end);
    strings_add_format(proposal->require, "range(%s, %s)", name, region->end->name);
    strings_add_format(proposal->reasons, "%s and %s bound one buffer", name, region->end->name);
    g_autofree char *size = g_strdup_printf("count(%s)", name);
    bound_size(proposal, region, size);
}

static bool has_data_with_length_0(const InputEvidence *evidence, const Region *region)
{
    for (guint i = 0; i < evidence->samples->len; i++) {
        const SampleObject *object = passed_object(evidence->samples, i, region->path);
        if (object && !object_is_blank(object, 0, 1) &&
            passed_at(evidence->samples->pdata[i], region->length).integer == 0)
            return true;
    }
    return false;
}

static void propose_counted(Proposal *proposal, const Region *region)
{
    const char *name = region->path->name, *length = region->length->name;
    fuzz(proposal, region->length);
    if (region->factor) {
        fuzz(proposal, region->factor);
        strings_add_format(proposal->require, "count(%s) == %s * %s", name, length,
                           region->factor->name);
    } else {
        strings_add_format(proposal->require, "count(%s) == %s", name, length);
    }
    if (setting_zero_is_default(proposal->evidence, region->length)) {
        strings_add_format(proposal->require, "%s >= 1", length);
        strings_add_format(proposal->reasons, "0 in %s stands for another length", length);
        /* As in put(map, type, value, size), where only a blob has its size beside it. */
        if (region->path->type->target->kind == TYPE_VOID &&
            spare_integer(proposal->evidence, region, 0) &&
            has_data_with_length_0(proposal->evidence, region))
            proposal->doubt = "its value came with a length of 0, so a type may tell its size";
    }
    if (region->length_is_exact)
        strings_add_format(proposal->reasons, "%s was the length of %s in every call seen", length,
                           name);
    else
        strings_add_format(proposal->reasons, "%s is named and placed like the length of %s%s",
                           length, name, region->seen ? ", and never exceeded it" : "");
    /* One buffer holds the pieces. */
    if (proposal->is_fed_repeatedly && !proposal->is_stream && !proposal->unsized_output &&
        region->width == 1) {
        strings_add_format(proposal->require, "stream(%s)", name);
        strings_add_format(proposal->reasons, "hosts feed one object call after call");
        proposal->is_stream = true;
        return;
    }
    if (region->all_text && region->always_ends && !region->factor)
        proposal->counted_text = region;
    g_autofree char *size = region->factor ? g_strdup_printf("count(%s)", name) : g_strdup(length);
    bound_size(proposal, region, size);
}

static void propose_records(Proposal *proposal, const Region *region)
{
    const char *name = region->path->name, *count = region->length->name;
    fuzz(proposal, region->length);
    strings_add_format(proposal->require, "count(%s) == %s * %" G_GUINT64_FORMAT, name, count,
                       region->record_size);
    strings_add_format(proposal->reasons,
                       "%s had %" G_GUINT64_FORMAT " bytes for each of %s in every call seen", name,
                       region->record_size, count);
    bound_size(proposal, region, count);
}

static bool has_only_library_callers(const InputEvidence *evidence)
{
    const Function *function = evidence->function;
    for (uint32_t i = 0; i < function->n_callers; i++) {
        if (!program_function(evidence->program, function->callers[i])->is_library)
            return false;
    }
    return function->n_callers > 0;
}

/* Whether the function may count on a NUL, although it has an integer beside the text. */
static bool may_need_terminator(const Proposal *proposal, const Region *region)
{
    if (!region->length || !region->all_text || region->path->parent || region->factor ||
        !region->path->type->target->is_char)
        return false;
    if (region->length_is_loose)
        return true;
    if (!proposal->is_automatic)
        return false;
    /* What no header declares has promised nothing beyond what its callers need. */
    bool is_helper =
        !proposal->evidence->function->header && has_only_library_callers(proposal->evidence);
    return is_helper || region->length_may_be_chance ||
           name_has_word(region->length->name, " max maxlen maxsize limit ");
}

/* The integer may be a limit, or mark a part of a longer text, so the tag has to be right for both.
 */
static void propose_limited_string(Proposal *proposal, const Region *region)
{
    const char *name = region->path->name, *length = region->length->name;
    fuzz(proposal, region->length);
    strings_add_format(proposal->require, "string(%s)", name);
    if (region->length->type->is_signed)
        strings_add_format(proposal->require, "%s >= 0", length);
    strings_add_format(proposal->require, "%s <= count(%s)", length, name);
    strings_add_format(proposal->reasons, "%s stays terminated, since %s may only be a limit", name,
                       length);
    g_autofree char *size = g_strdup_printf("count(%s)", name);
    bound_size(proposal, region, size);
    if (region->length_passes_text && !region->path->type->target->is_const)
        proposal->doubt = "its length was that of a buffer with a shorter text in it";
}

/* Whether it may use room that the hosts' buffers have after the text. One that makes a struct of
 * the text is taken for a parser that works in place. */
static bool may_lengthen_text(const InputEvidence *evidence, const Region *region)
{
    const Type *result = program_signature(evidence->program, evidence->function)->result;
    if (region->path->type->target->is_const || evidence->verbs & (VERB_PARSE | VERB_CONSUME) ||
        (result->kind == TYPE_POINTER && result->target->kind == TYPE_STRUCT))
        return false;
    for (guint i = 0; i < evidence->samples->len; i++) {
        const SampleObject *object = passed_object(evidence->samples, i, region->path);
        if (object && object->exact && object->text > 0 &&
            (int64_t)object->extent == object->text + 1)
            return false;
    }
    return true;
}

static void propose_string(Proposal *proposal, const Region *region)
{
    const char *name = region->path->name;
    strings_add_format(proposal->require, "string(%s)", name);
    strings_add_format(proposal->reasons, "%s %s", name,
                       region->seen ? "was a string in every call seen"
                                    : "has the type of a string");
    g_autofree char *size = g_strdup_printf("count(%s)", name);
    bound_size(proposal, region, size);
    if (!region->path->type->target->is_char && spare_integer(proposal->evidence, region, 0))
        proposal->doubt = "an integer beside its bytes may be their length";
    if (may_lengthen_text(proposal->evidence, region))
        proposal->doubt = "it may write to its string";
}

/* Another array that the same integer may count, as `values` beside `names`; or NULL. */
static const ArgPath *find_parallel_array(const InputEvidence *evidence, const ArgPath *array)
{
    for (guint i = 0; i < evidence->paths->len; i++) {
        const ArgPath *path = evidence->paths->pdata[i];
        if (path->parent || path == array || path->type->kind != TYPE_POINTER)
            continue;
        const Type *target = path->type->target;
        bool is_receiver =
            path->param == 0 && !type_is_scalar(target) && target->kind != TYPE_POINTER;
        if (!is_receiver && target->kind != TYPE_FUNCTION && !(target->is_char && target->is_const))
            return path;
    }
    return NULL;
}

static void propose_string_array(Proposal *proposal, const Region *first)
{
    const ArgPath *array = first->path->parent;
    const char *count = first->n_strings->name;
    fuzz(proposal, array);
    fuzz(proposal, first->n_strings);
    strings_add_format(proposal->require, "count(%s) == %s", array->name, count);
    strings_add_format(proposal->reasons, "%s held %s strings in every call seen", array->name,
                       count);
    int64_t least = G_MAXINT64;
    int64_t most = 0;
    for (guint i = 0; i < proposal->evidence->samples->len; i++) {
        int64_t passed = passed_at(proposal->evidence->samples->pdata[i], first->n_strings).integer;
        least = MIN(least, passed);
        most = MAX(most, passed);
    }
    if (least > 0)
        strings_add_format(proposal->require, "%s >= 1", count);
    const ArgPath *other = find_parallel_array(proposal->evidence, array);
    if (other)
        strings_add_format(proposal->require, "%s <= orig(%s)", count, count);
    else
        strings_add_format(proposal->require, "%s <= %" G_GINT64_FORMAT, count,
                           MAX(STRINGS_BOUND, 2 * most));
    if (other && other->type->target->kind == TYPE_INT && other->type->target->is_const)
        proposal->doubt = "another array may hold the lengths of its strings";
    else if (proposal->unsized_output)
        proposal->doubt = "nothing tells how much fits in its output";
}

static void propose_frame(Proposal *proposal, const Region *region)
{
    const char *name = region->path->name;
    if (region->extent && !spare_integer(proposal->evidence, region, 0)) {
        uint64_t count = region->extent / region->width;
        strings_add_format(proposal->require, "count(%s) == %" G_GUINT64_FORMAT, name, count);
        strings_add_format(proposal->reasons,
                           "%s had %" G_GUINT64_FORMAT " elements in every call seen", name, count);
    } else {
        strings_add_format(proposal->require, "count(%s) == orig(count(%s))", name, name);
        strings_add_format(proposal->reasons,
                           "%s has no length, so it keeps the size of the host's", name);
    }
    if (!region->extent)
        proposal->doubt = "its data varies in size, and nothing tells it by how much";
}

static void propose_region(Proposal *proposal, const Region *region, InputForm form)
{
    if (form == INPUT_STRING_ARRAY) {
        propose_string_array(proposal, region);
        return;
    }
    fuzz(proposal, region->path);
    if (form == INPUT_FILE) {
        strings_add_format(proposal->require, "is_file(%s)", region->path->name);
        strings_add_format(proposal->reasons, "%s named an existing file in %s seen",
                           region->path->name, region->all_files ? "every call" : "some calls");
        return;
    }
    if (region->end)
        propose_range(proposal, region);
    else if (region->record_size)
        propose_records(proposal, region);
    else if (may_need_terminator(proposal, region))
        propose_limited_string(proposal, region);
    else if (region->length)
        propose_counted(proposal, region);
    else if (form == INPUT_STRING)
        propose_string(proposal, region);
    else
        propose_frame(proposal, region);

    if (form == INPUT_HELD_DATA && !region_is_free_of_its_struct(proposal->evidence, region))
        proposal->doubt = "other members of the struct may depend on its data";
    const Type *element = region->path->type->target;
    if (element->kind == TYPE_VOID && !element->is_const &&
        (proposal->evidence->verbs & (VERB_MANAGE | VERB_PARSE)) == VERB_MANAGE)
        proposal->doubt = "it manages the memory, and does not read it";
    if (is_aliased(proposal, region) || region_is_known_to_other_struct(proposal->evidence, region))
        proposal->doubt = "another pointer leads into its input";
}

static void propose_stream(Proposal *proposal, const ArgPath *path)
{
    fuzz(proposal, path);
    strings_add_format(proposal->require, "is_file(%s)", path->name);
    strings_add_format(proposal->reasons, "%s is a file to read from", path->name);
}

static bool propose_form(Proposal *proposal, InputForm form)
{
    const InputEvidence *evidence = proposal->evidence;
    /* Parameters are separate inputs, but a struct's members tend to be stages of one. */
    bool several = form < INPUT_HELD_BUFFER;
    for (guint i = 0; i < evidence->regions->len && (several || !proposal->fuzzed->len); i++) {
        const Region *region = &g_array_index(evidence->regions, Region, i);
        if (input_of_region(evidence, region) == form)
            propose_region(proposal, region, form);
    }
    bool streams = form == INPUT_STREAM || form == INPUT_HELD_STREAM;
    for (guint i = 0; streams && i < evidence->paths->len && !proposal->fuzzed->len; i++) {
        if (input_of_stream(evidence, evidence->paths->pdata[i]) == form)
            propose_stream(proposal, evidence->paths->pdata[i]);
    }
    return proposal->fuzzed->len;
}

static bool is_ever_negative(const InputEvidence *evidence, const ArgPath *path)
{
    for (guint i = 0; i < evidence->samples->len; i++) {
        if (passed_at(evidence->samples->pdata[i], path).integer < 0)
            return true;
    }
    return false;
}

static void propose_scalars(Proposal *proposal)
{
    const InputEvidence *evidence = proposal->evidence;
    proposal->doubt = "it takes only numbers, and their limits are not known";
    for (guint i = 0; i < evidence->paths->len; i++) {
        const ArgPath *path = evidence->paths->pdata[i];
        unsigned hints = path->parent ? 0 : words_of_variable(path->name);
        if (path->parent || !type_is_scalar(path->type) || is_a_length(evidence, path) ||
            (hints & HINT_DESCRIPTOR))
            continue;
        fuzz(proposal, path);
        if (path->type->kind != TYPE_INT || !(hints & (HINT_LENGTH | HINT_OFFSET)) ||
            is_ever_negative(evidence, path)) {
            strings_add_format(proposal->reasons, "%s may take any value of its type", path->name);
            continue;
        }
        if (path->type->is_signed)
            strings_add_format(proposal->require, "%s >= 0", path->name);
        strings_add_format(proposal->require, "%s <= orig(%s)", path->name, path->name);
        strings_add_format(proposal->reasons, "%s looks like a size or an index, so it never grows",
                           path->name);
    }
}

/* A setting may change how much is read or written, so every buffer must have its size beside it.
 * In a stream it would change from piece to piece. */
static bool allows_settings(const Proposal *proposal, InputForm form)
{
    const InputEvidence *evidence = proposal->evidence;
    if (!proposal->is_automatic || !evidence->function->is_public || proposal->is_stream ||
        proposal->unsized_output)
        return false;
    if (form == INPUT_FILE || form == INPUT_STREAM)
        return evidence->verbs & VERB_PARSE;
    return form == INPUT_BUFFER || form == INPUT_STRING || form == INPUT_STRING_ARRAY;
}

static void propose_settings(Proposal *proposal)
{
    const InputEvidence *evidence = proposal->evidence;
    for (guint i = 0; i < evidence->paths->len; i++) {
        const ArgPath *path = evidence->paths->pdata[i];
        if (path->parent || is_fuzzed(proposal, path) || is_a_length(evidence, path))
            continue;
        g_autofree char *constraint = setting_constraint(evidence, path);
        if (!constraint)
            continue;
        fuzz(proposal, path);
        g_strv_builder_add(proposal->require, constraint);
        strings_add_format(proposal->reasons,
                           "%s stays within what hosts passed and what the function tests for",
                           path->name);
    }
}

static void explain_the_rest(Proposal *proposal)
{
    const InputEvidence *evidence = proposal->evidence;
    for (guint i = 0; i < evidence->regions->len; i++) {
        const Region *region = &g_array_index(evidence->regions, Region, i);
        if (!region_is_output_buffer(evidence, region))
            continue;
        if (region->length)
            strings_add_format(proposal->reasons,
                               "%s is for output, with room for %s: both are left alone",
                               region->path->name, region->length->name);
        else
            strings_add_format(proposal->reasons, "%s is for output, and is left alone",
                               region->path->name);
    }
    for (guint i = 0; i < evidence->paths->len; i++) {
        const ArgPath *path = evidence->paths->pdata[i];
        if (!path->parent && path->type->kind == TYPE_POINTER && !is_fuzzed(proposal, path) &&
            (path->type->target->kind == TYPE_STRUCT || path->type->target->kind == TYPE_OPAQUE))
            strings_add_format(proposal->reasons, "%s otherwise stays as the host set it up",
                               path->name);
    }
}

static const Region *find_unsized_output(const InputEvidence *evidence)
{
    for (guint i = 0; i < evidence->regions->len; i++) {
        const Region *region = &g_array_index(evidence->regions, Region, i);
        if (!region->length && !region->end && region_is_output_buffer(evidence, region))
            return region;
    }
    return NULL;
}

static char **fuzzed_names(const Proposal *proposal)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (guint i = 0; i < proposal->evidence->paths->len; i++) {
        const ArgPath *path = proposal->evidence->paths->pdata[i];
        if (is_fuzzed(proposal, path))
            g_strv_builder_add(names, path->name);
    }
    return g_strv_builder_end(names);
}

static bool compiles(const Signature *signature, const Suggestion *suggestion)
{
    g_autofree char *list = suggestion_fuzz_text(suggestion);
    g_autoptr(ArgSpec) spec =
        arg_spec_compile_text(signature, list, (const char *const *)suggestion->require, NULL);
    return spec;
}

Suggestion *proposal_from_samples(const Program *program, const Function *function,
                                  const GPtrArray *samples, bool automatic)
{
    /* Files cost system calls, and a string hides a read of one byte too many. */
    static const double merits[] = {
        [INPUT_BUFFER] = 1,        [INPUT_FILE] = 0.6,      [INPUT_STREAM] = 0.7,
        [INPUT_STRING] = 0.85,     [INPUT_FRAME] = 0.85,    [INPUT_HELD_BUFFER] = 0.9,
        [INPUT_HELD_STREAM] = 0.6, [INPUT_HELD_DATA] = 0.5, [INPUT_STRING_ARRAY] = 0.7,
        [INPUT_NONE] = 0.1};
    const Signature *signature = program_signature(program, function);
    g_auto(InputEvidence) evidence = evidence_gather(program, function, samples);
    g_autoptr(GPtrArray) fuzzed = g_ptr_array_new();
    g_autoptr(GStrvBuilder) require = g_strv_builder_new(), reasons = g_strv_builder_new();
    Proposal proposal = {
        .evidence = &evidence,
        .is_automatic = automatic,
        .is_fed_repeatedly = automatic && later_calls_feed_one_object(signature, samples),
        .unsized_output = find_unsized_output(&evidence),
        .fuzzed = fuzzed,
        .require = require,
        .reasons = reasons,
    };

    InputForm form = 0;
    while (form < INPUT_NONE && !propose_form(&proposal, form))
        form++;
    if (form == INPUT_NONE)
        propose_scalars(&proposal);
    if (!fuzzed->len)
        return NULL;
    if (allows_settings(&proposal, form))
        propose_settings(&proposal);
    explain_the_rest(&proposal);
    if (!samples->len)
        proposal.doubt = "no host was seen to call it";
    else if (form >= INPUT_HELD_BUFFER && form < INPUT_NONE && (evidence.verbs & VERB_MANAGE))
        proposal.doubt = "it only sets up or tears down";

    g_autoptr(Suggestion) suggestion = g_new(Suggestion, 1);
    *suggestion = (Suggestion){
        .fuzz = fuzzed_names(&proposal),
        .require = g_strv_builder_end(require),
        .until = automatic ? UNTIL_LAST_USE : NULL,
        .is_file = form == INPUT_FILE || form == INPUT_STREAM || form == INPUT_HELD_STREAM,
        .reasons = g_strv_builder_end(reasons),
        .merit = merits[form],
        .doubt = g_strdup(proposal.doubt),
    };
    if (proposal.counted_text)
        suggestion->terminator = g_strdup_printf("string(%s)", proposal.counted_text->path->name);
    return compiles(signature, suggestion) ? g_steal_pointer(&suggestion) : NULL;
}
