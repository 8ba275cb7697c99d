/* Gives structs their values from the input, member by member. */
#include "core/driver_synth/plan_draft.h"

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

/* Adds the step `variable.field = term`. */
G_GNUC_PRINTF(4, 5)
static void assign(PlanDraft *draft, const char *variable, const Field *field, const char *format,
                   ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *term = g_strdup_vprintf(format, args);
    va_end(args);
    draft_add(draft, draft_format(draft, "%s.%s = %s", variable, field->name, term));
}

static void fill_buffer(PlanDraft *draft, const char *variable, const Field *buffer,
                        const Field *length)
{
    const char *name = draft_name(draft, buffer->name);
    const Type *element = buffer->type->target;
    if (length->type->kind != TYPE_INT && length->type->target != element) {
        assign(draft, variable, buffer, "frame(%s)", name);
        return;
    }
    if (element->kind != TYPE_VOID && !type_is_plain(element)) {
        if (buffer->type->kind == TYPE_ARRAY || length->type->kind != TYPE_INT)
            return;
        assign(draft, variable, buffer, "lazy()");
        assign(draft, variable, length, "range(%s, 0, %d)", draft_name(draft, length->name),
               ELEMENTS_MAX);
        return;
    }
    unsigned hints = words_of_variable(buffer->name);
    if (buffer->type->kind == TYPE_POINTER && !element->is_const &&
        length->type->kind == TYPE_INT && (hints & (HINT_OUTPUT | HINT_INPUT)) == HINT_OUTPUT) {
        assign(draft, variable, buffer, "room(%s)", name);
        assign(draft, variable, length, "%" G_GUINT64_FORMAT,
               type_clamp(length->type, DRIVER_BUFFER));
        return;
    }
    if (buffer->type->length)
        assign(draft, variable, buffer, "bytes(%s, %" G_GUINT64_FORMAT ")", name,
               type_clamp(length->type, buffer->type->length));
    else
        assign(draft, variable, buffer, "bytes(%s)", name);
    if (length->type->kind == TYPE_INT)
        assign(draft, variable, length, "length(%s, %s)", draft_name(draft, length->name), name);
    else
        assign(draft, variable, length, "past(%s)", name);
}

static void fill_pointer(PlanDraft *draft, const char *variable, const Field *field)
{
    const Type *target = field->type->target;
    const char *kind = catalog_kind(field->type);
    if (type_is_stream(field->type)) {
        if (words_of_variable(field->name) & HINT_INPUT)
            assign(draft, variable, field, "file(%s)", draft_name(draft, field->name));
        else
            assign(draft, variable, field, "sink()");
    } else if (target->kind == TYPE_FUNCTION || type_is_scalar(target)) {
        const char *term = "frame";
        if (target->kind == TYPE_FUNCTION)
            term = "stub";
        else if (target->is_char)
            term = "text";
        assign(draft, variable, field, "%s(%s)", term, draft_name(draft, field->name));
    } else if (kind && strings_contain(draft->making, kind)) {
        return; /* a list ends here */
    } else if (target->kind == TYPE_STRUCT && draft->making->len < DEPTH_MAX) {
        const char *name = draft_name(draft, field->name);
        assign(draft, variable, field, "&%s", name);
        members_fill(draft, name, target);
    } else if (!name_has_word(field->name, " user userdata opaque cookie ctx context arg ")) {
        assign(draft, variable, field, "lazy()");
    }
}

static void fill_member(PlanDraft *draft, const char *variable, const Field *field)
{
    const Type *type = field->type;
    if (type->kind == TYPE_STRUCT || type->kind == TYPE_UNION) {
        if (*field->name)
            variable = draft_format(draft, "%s.%s", variable, field->name);
        members_fill(draft, variable, type);
    } else if (!*field->name) {
        return;
    } else if (type->kind == TYPE_POINTER) {
        fill_pointer(draft, variable, field);
    } else if (type->kind == TYPE_ARRAY && type->length && type->target->kind != TYPE_ARRAY &&
               type_is_plain(type)) {
        const char *name = draft_name(draft, field->name);
        if (type->target->is_char)
            assign(draft, variable, field, "text(%s)", name);
        else
            assign(draft, variable, field, "bytes(%s, %" G_GUINT64_FORMAT ")", name,
                   MIN(type->length, DRIVER_BUFFER));
    } else if (type_is_scalar(type) && !type->is_const) {
        const char *name = draft_name(draft, field->name);
        bool counts = type->kind == TYPE_INT && type->size > 1 &&
                      words_of_variable(field->name) & HINT_LENGTH;
        if (counts)
            assign(draft, variable, field, "range(%s, 0, %d)", name, DRIVER_BUFFER);
        else
            assign(draft, variable, field, "any(%s)", name);
    }
}

/* A union's members overlap, so only its largest without a pointer is filled. */
static void fill_union(PlanDraft *draft, const char *variable, const Type *record)
{
    const Field *largest = NULL;
    for (size_t i = 0; i < record->n_fields; i++) {
        const Field *field = &record->fields[i];
        if (!type_is_plain(field->type)) {
            fill_member(draft, variable, field);
            return;
        }
        if (!largest || field->type->size > largest->type->size)
            largest = field;
    }
    if (largest)
        fill_member(draft, variable, largest);
}

void members_fill(PlanDraft *draft, const char *variable, const Type *record)
{
    if (record->kind == TYPE_UNION) {
        fill_union(draft, variable, record);
        return;
    }
    g_autofree int *partners = fields_pair(record->fields, record->n_fields, NULL);
    g_autofree bool *is_length = g_new0(bool, record->n_fields + 1);
    for (size_t i = 0; i < record->n_fields; i++) {
        if (partners[i] >= 0)
            is_length[partners[i]] = true;
    }
    g_ptr_array_add(draft->making, (char *)(record->tag ? record->tag : ""));
    for (size_t i = 0; i < record->n_fields; i++) {
        if (partners[i] >= 0)
            fill_buffer(draft, variable, &record->fields[i], &record->fields[partners[i]]);
        else if (!is_length[i])
            fill_member(draft, variable, &record->fields[i]);
    }
    g_ptr_array_set_size(draft->making, (gint)draft->making->len - 1);
}

void members_feed(PlanDraft *draft, const char *variable, const Type *record)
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
