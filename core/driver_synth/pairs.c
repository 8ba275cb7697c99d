#include "core/driver_synth/pairs.h"

#include <string.h>

#include "core/args/lang/paths.h"
#include "core/driver_synth/catalog.h"
#include "core/tagging/words.h"

static bool may_be_buffer(const Field *field, unsigned uses)
{
    const Type *type = field->type;
    if ((type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY) || type_is_stream(type))
        return false;
    const Type *element = type->target;
    if (element->kind == TYPE_VOID)
        return !(words_of_variable(field->name) & HINT_CONTEXT) &&
               (!catalog_kind(type) || uses & USE_ARRAY);
    if (element->kind == TYPE_POINTER)
        return uses & USE_READ;
    return element->kind != TYPE_FUNCTION &&
           (element->size == 1 || (uses & USE_ARRAY && !(element->n_fields && uses & USE_CLEAR)));
}

/* A size_t, or a name of one letter, that says nothing else. */
static bool may_be_size(const Field *field)
{
    return field->type->kind == TYPE_INT && !words_of_variable(field->name) &&
           (strlen(field->name) <= 1 || strstr(field->type->spelling, "size_t"));
}

/* How sure it is that one field is the length or the end of another; 0 for not at all. */
static int rate_pair(const Field *fields, int buffer, int length)
{
    const Type *type = fields[length].type;
    unsigned hints = words_of_integer(fields[length].name);
    if (length == buffer + 1 && hints & HINT_LAST &&
        g_str_equal(type->spelling, fields[buffer].type->spelling))
        return 3;
    bool is_indirect = type->kind == TYPE_POINTER && type->target->size > 1;
    const Type *number = is_indirect ? type->target : type;
    if (number->kind != TYPE_INT)
        return 0;
    if (hints & HINT_LENGTH) {
        if (words_are_related(fields[buffer].name, fields[length].name))
            return 4;
        if (length == buffer + 1)
            return 3;
        if (length == buffer - 1 || (length == buffer + 2 && may_be_size(&fields[buffer + 1])))
            return 2;
        return 0;
    }
    bool is_width = g_str_equal(fields[length].name, "w");
    return length == buffer + 1 && may_be_size(&fields[length]) && !is_width;
}

bool length_is_in_doubt(const Field *buffer, const Field *length, unsigned uses)
{
    if (length->type->kind != TYPE_INT || uses & USE_INDEX)
        return false;
    bool is_related = words_are_related(buffer->name, length->name);
    g_autoptr(GPtrArray) words = words_split(length->name);
    for (guint i = 0; i < words->len && words->len > 1 && !is_related; i++) {
        if (!(words_of_variable(words->pdata[i]) & (HINT_LENGTH | HINT_DATA | HINT_INPUT)))
            return true;
    }
    return length < buffer && !(uses & USE_VALUE);
}

bool length_may_count_elements(const Signature *signature, const Field *buffer, const Field *length)
{
    if (buffer->type->target->size > 1 || !name_has_word(length->name, " n num count ") ||
        name_has_word(length->name, " bytes "))
        return false;
    /* As `num_vertices` beside `const void *vertices`. */
    g_autoptr(GPtrArray) words = words_split(length->name);
    if (buffer->type->target->kind == TYPE_VOID && words->len > 1 &&
        !name_has_word(length->name, " byte chars octets len length size data "))
        return true;
    for (size_t i = 0; i < signature->n_params; i++) {
        const Type *type = signature->params[i].type;
        if (type->kind == TYPE_ENUM && type->tag && name_has_word(type->tag, " format type "))
            return true;
    }
    return false;
}

int *fields_pair(const Field *fields, size_t count, const unsigned *uses)
{
    int *partners = g_new(int, count + 1);
    g_autofree bool *taken = g_new0(bool, count + 1);
    memset(partners, -1, count * sizeof *partners);
    for (int confidence = 4; confidence > 0; confidence--) {
        for (int i = 0; i < (int)count; i++) {
            if (taken[i] || !may_be_buffer(&fields[i], uses ? uses[i] : USE_ARRAY | USE_READ))
                continue;
            for (int j = 0; j < (int)count && !taken[i]; j++) {
                if (j != i && !taken[j] && rate_pair(fields, i, j) == confidence) {
                    partners[i] = j;
                    taken[i] = taken[j] = true;
                }
            }
        }
    }
    return partners;
}
