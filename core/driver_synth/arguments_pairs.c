/* Chooses the terms for a buffer and its length, or its end. */
#include "core/driver_synth/call_param.h"

#include <string.h>

#include "core/args/lang/paths.h"
#include "core/driver_synth/pairs.h"
#include "core/tagging/words.h"

/* Whether the second parameter of a pair is a pointer to the buffer's end, and not its length. */
static bool is_end_pointer(const CallParam *buffer, const CallParam *length)
{
    return g_str_equal(length->type->spelling, buffer->type->spelling) && length->hints & HINT_LAST;
}

static const char *address_prefix(const CallParam *length)
{
    return length->type->kind == TYPE_POINTER ? "&" : "";
}

static bool takes_zero_for_default(const CallParam *param)
{
    g_autoptr(GPtrArray) constants =
        usage_constants(param->draft->catalog->usage, param->site->function, param->index);
    for (guint i = 0; i < constants->len; i++) {
        if (((const Constant *)constants->pdata[i])->is_default)
            return true;
    }
    return false;
}

/* Room for no bytes is common, as a way to ask for the size. Room for no records is not. */
static bool may_have_no_room(const CallParam *buffer, const CallParam *length)
{
    if (buffer->draft->catalog->is_cautious && buffer->type->target->kind == TYPE_STRUCT)
        return false;
    return !takes_zero_for_default(length);
}

static void complete_output_pair(const CallParam *buffer, const CallParam *length, const char *name,
                                 const char *count)
{
    const char **arguments = buffer->site->arguments;
    const Type *count_type = length->type;
    if (count_type->kind == TYPE_POINTER)
        count_type = count_type->target;
    uint64_t most = type_clamp(count_type, DRIVER_BUFFER);
    arguments[buffer->index] = draft_format(buffer->draft, "%sroom(%s, %s)",
                                            call_param_ownership_prefix(buffer), name, count);
    arguments[length->index] = draft_format(
        buffer->draft, "%1$srange(%2$s = %3$" G_GUINT64_FORMAT ", %4$d, %3$" G_GUINT64_FORMAT ")",
        address_prefix(length), count, most, may_have_no_room(buffer, length) ? 0 : 1);
}

static void complete_input_pair(const CallParam *buffer, const CallParam *length, const char *name,
                                const char *count, bool is_cursor)
{
    const char **arguments = buffer->site->arguments;
    const Sample *sample = buffer->site->sample;
    const char *seeded_name = name;
    if (sample && length->type->kind != TYPE_POINTER && !is_cursor) {
        int64_t element_size = (int64_t)MAX(buffer->type->target->size, 1);
        int64_t size = call_patterns_argument(sample, length->field) * element_size;
        if (size > 0)
            seeded_name = call_param_seeded(buffer, name, size);
    }
    const char *prefix = is_cursor ? "&" : call_param_ownership_prefix(buffer);
    /* A text that is also read as a string needs the padding for its end. Binary data only has
     * strings in it, and padding would hide every read past its end. */
    bool is_text = buffer->type->target->is_char && buffer->uses & USE_STRING;
    const char *term = is_text ? "frame" : "bytes";
    arguments[buffer->index] = draft_format(buffer->draft, "%s%s(%s)", prefix, term, seeded_name);
    arguments[length->index] =
        draft_format(buffer->draft, "%slength(%s, %s)", address_prefix(length), count, name);
    buffer->site->takes_input = true;
}

/* Its caller declares it, and a parser fills it. */
static bool is_array_of_results(const CallParam *param)
{
    return param->type->target->kind == TYPE_STRUCT && !param->type->target->is_const &&
           param->uses & USE_WRITE &&
           (!(param->uses & USE_READ) || catalog_parses(param->site->function));
}

static void complete_pair(const CallParam *buffer, const CallParam *length)
{
    PlanDraft *draft = buffer->draft;
    const char **arguments = buffer->site->arguments;
    const char *name = call_param_name(buffer);
    const Type *element = buffer->type->target;
    bool is_cursor =
        element->kind == TYPE_POINTER && !(buffer->uses & USE_ARRAY) && element->target->size <= 1;
    bool holds_pointers = !is_cursor && element->kind != TYPE_VOID && !type_is_plain(element);

    if (is_end_pointer(buffer, length)) {
        if (holds_pointers) {
            arguments[buffer->index] = arguments[length->index] = "NULL";
            return;
        }
        arguments[buffer->index] = draft_format(draft, "bytes(%s)", name);
        arguments[length->index] = draft_format(draft, "past(%s)", name);
        buffer->site->takes_input = true;
        return;
    }

    const char *count = call_param_name(length);
    bool is_filled =
        holds_pointers ? is_array_of_results(buffer) : !is_cursor && call_param_is_output(buffer);
    if (is_filled) {
        complete_output_pair(buffer, length, name, count);
    } else if (holds_pointers) {
        arguments[buffer->index] = "lazy()";
        arguments[length->index] =
            draft_format(draft, "%srange(%s = 1, 0, 8)", address_prefix(length), count);
    } else {
        complete_input_pair(buffer, length, name, count, is_cursor);
    }
}

/* As in convert(char *out, const char *in, int maxlen), where `out` has no other length. */
static bool may_limit_earlier_output(const CallParam *buffer, const CallParam *length,
                                     const int *partners)
{
    if (g_ascii_strncasecmp(length->field->name, "max", strlen("max")) != 0 ||
        words_are_related(buffer->field->name, length->field->name))
        return false;
    for (size_t i = 0; i < buffer->index; i++) {
        CallParam earlier = call_param_at(buffer->draft, buffer->site, i);
        if (partners[i] < 0 && earlier.type->kind == TYPE_POINTER &&
            earlier.type->target->size == 1 && call_param_is_output(&earlier))
            return true;
    }
    return false;
}

void arguments_complete_pairs(PlanDraft *draft, PlannedCall *site)
{
    size_t count = site->signature->n_params;
    g_autofree unsigned *uses = g_new0(unsigned, count + 1);
    for (size_t i = 0; i < count; i++) {
        if (!site->arguments[i])
            uses[i] = usage_of(draft->catalog->usage, site->function, i);
    }
    g_autofree int *partners = fields_pair(site->signature->params, count, uses);
    for (size_t i = 0; i < count; i++) {
        if (partners[i] < 0 || site->arguments[i] || site->arguments[partners[i]])
            continue;
        CallParam buffer = call_param_at(draft, site, i),
                  length = call_param_at(draft, site, (size_t)partners[i]);
        if (length.type->kind == TYPE_POINTER && !(length.uses & (USE_READ | USE_VALUE)))
            continue;
        if (may_limit_earlier_output(&buffer, &length, partners))
            continue;
        if (draft->catalog->is_cautious &&
            (length_is_in_doubt(buffer.field, length.field, length.uses) ||
             length_may_count_elements(site->signature, buffer.field, length.field)))
            continue;
        const char *kind = catalog_kind(buffer.type);
        g_autoptr(GPtrArray) makers = NULL;
        if (kind)
            makers = catalog_makers(draft->catalog, kind, site->function);
        if (!(makers && makers->len && !type_is_plain(buffer.type->target)) &&
            !(buffer.type->target->is_char && buffer.hints & HINT_PATH))
            complete_pair(&buffer, &length);
    }
}
