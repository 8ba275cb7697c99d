/* Gives structs their values from the input, member by member. */
#include "core/driver_synth/draft.h"

#include "core/args/lang/paths.h"
#include "core/base/strings.h"
#include "core/driver_synth/pairs.h"
#include "core/tagging/words.h"

#define DEPTH_MAX 3
#define ELEMENTS_MAX 4 /* of a lazy array */

bool type_is_plain(const Type *type)
{
    if (type->kind == TYPE_ARRAY)
        return type_is_plain(type->target);
    for (size_t i = 0; type->kind == TYPE_STRUCT && i < type->n_fields; i++) {
        if (!type_is_plain(type->fields[i].type))
            return false;
    }
    return type_is_scalar(type) || type->kind == TYPE_STRUCT;
}

static void assign(Draft *draft, const char *variable, const Field *field, const char *term)
{
    draft_add(draft, draft_format(draft, "%s.%s = %s", variable, field->name, term));
}

static void fill_buffer(Draft *draft, const char *variable, const Field *buffer,
                        const Field *length)
{
    const char *name = draft_name(draft, buffer->name);
    const Type *element = buffer->type->target;
    if (length->type->kind != TYPE_INT && length->type->target != element) {
        assign(draft, variable, buffer, draft_format(draft, "frame(%s)", name));
        return;
    }
    if (element->kind != TYPE_VOID && !type_is_plain(element)) {
        if (buffer->type->kind == TYPE_ARRAY || length->type->kind != TYPE_INT)
            return;
        assign(draft, variable, buffer, "lazy()");
        assign(
            draft, variable, length,
            draft_format(draft, "range(%s, 0, %d)", draft_name(draft, length->name), ELEMENTS_MAX));
        return;
    }
    unsigned hints = words_of_variable(buffer->name);
    if (buffer->type->kind == TYPE_POINTER && !element->is_const &&
        length->type->kind == TYPE_INT && (hints & (HINT_OUTPUT | HINT_INPUT)) == HINT_OUTPUT) {
        assign(draft, variable, buffer, draft_format(draft, "room(%s)", name));
        assign(draft, variable, length,
               draft_format(draft, "%" G_GUINT64_FORMAT, type_clamp(length->type, DRIVER_BUFFER)));
        return;
    }
    assign(draft, variable, buffer,
           buffer->type->length ? draft_format(draft, "bytes(%s, %" G_GUINT64_FORMAT ")", name,
                                               type_clamp(length->type, buffer->type->length))
                                : draft_format(draft, "bytes(%s)", name));
    assign(draft, variable, length,
           length->type->kind == TYPE_INT
               ? draft_format(draft, "length(%s, %s)", draft_name(draft, length->name), name)
               : draft_format(draft, "past(%s)", name));
}

static void fill_pointer(Draft *draft, const char *variable, const Field *field)
{
    const Type *target = field->type->target;
    const char *kind = catalog_kind(field->type);
    if (type_is_stream(field->type)) {
        bool is_input = words_of_variable(field->name) & HINT_INPUT;
        assign(draft, variable, field,
               is_input ? draft_format(draft, "file(%s)", draft_name(draft, field->name))
                        : "sink()");
    } else if (target->kind == TYPE_FUNCTION || type_is_scalar(target)) {
        const char *term = target->kind == TYPE_FUNCTION ? "stub"
                           : target->is_char             ? "text"
                                                         : "frame";
        assign(draft, variable, field,
               draft_format(draft, "%s(%s)", term, draft_name(draft, field->name)));
    } else if (kind && strings_contain(draft->making, kind)) {
        return; /* a list ends here */
    } else if (target->kind == TYPE_STRUCT && draft->making->len < DEPTH_MAX) {
        const char *name = draft_name(draft, field->name);
        assign(draft, variable, field, draft_format(draft, "&%s", name));
        members_fill(draft, name, target);
    } else if (!name_has_word(field->name, " user userdata opaque cookie ctx context arg ")) {
        assign(draft, variable, field, "lazy()");
    }
}

static void fill_member(Draft *draft, const char *variable, const Field *field)
{
    const Type *type = field->type;
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION) {
        members_fill(draft,
                     *field->name ? draft_format(draft, "%s.%s", variable, field->name) : variable,
                     type);
    } else if (!*field->name) {
        return;
    } else if (type->kind == TYPE_POINTER) {
        fill_pointer(draft, variable, field);
    } else if (type->kind == TYPE_ARRAY && type->length && type->target->kind != TYPE_ARRAY &&
               type_is_plain(type)) {
        const char *name = draft_name(draft, field->name);
        assign(draft, variable, field,
               type->target->is_char ? draft_format(draft, "text(%s)", name)
                                     : draft_format(draft, "bytes(%s, %" G_GUINT64_FORMAT ")", name,
                                                    MIN(type->length, DRIVER_BUFFER)));
    } else if (type_is_scalar(type) && !type->is_const) {
        const char *name = draft_name(draft, field->name);
        bool counts = type->kind == TYPE_INT && type->size > 1 &&
                      words_of_variable(field->name) & HINT_LENGTH;
        assign(draft, variable, field,
               counts ? draft_format(draft, "range(%s, 0, %d)", name, DRIVER_BUFFER)
                      : draft_format(draft, "any(%s)", name));
    }
}

/* A union's members overlap, so only its largest without a pointer is filled. */
static void fill_union(Draft *draft, const char *variable, const Type *record)
{
    const Field *largest = NULL;
    for (size_t i = 0; i < record->n_fields; i++) {
        const Field *field = &record->fields[i];
        if (!type_is_plain(field->type)) {
            fill_member(draft, variable, field);
            return;
        }
        largest = !largest || field->type->size > largest->type->size ? field : largest;
    }
    if (largest)
        fill_member(draft, variable, largest);
}

void members_fill(Draft *draft, const char *variable, const Type *record)
{
    if (record->kind == TYPE_UNION) {
        fill_union(draft, variable, record);
        return;
    }
    g_autofree int *partners = fields_pair(record->fields, record->n_fields, NULL);
    g_autofree bool *is_length = g_new0(bool, record->n_fields + 1);
    for (size_t i = 0; i < record->n_fields; i++)
        is_length[partners[i] < 0 ? record->n_fields : (size_t)partners[i]] = true;
    g_ptr_array_add(draft->making, (char *)(record->tag ? record->tag : ""));
    for (size_t i = 0; i < record->n_fields; i++) {
        if (partners[i] >= 0)
            fill_buffer(draft, variable, &record->fields[i], &record->fields[partners[i]]);
        else if (!is_length[i])
            fill_member(draft, variable, &record->fields[i]);
    }
    g_ptr_array_set_size(draft->making, (gint)draft->making->len - 1);
}

void members_feed(Draft *draft, const char *variable, const Type *record)
{
    g_autofree int *partners = fields_pair(record->fields, record->n_fields, NULL);
    for (size_t i = 0; i < record->n_fields; i++) {
        const Field *field = &record->fields[i];
        if (partners[i] >= 0 && field->type->kind == TYPE_POINTER &&
            name_has_word(field->name, " next ") &&
            words_of_variable(field->name) & (HINT_INPUT | HINT_OUTPUT))
            fill_buffer(draft, variable, field, &record->fields[partners[i]]);
    }
}
