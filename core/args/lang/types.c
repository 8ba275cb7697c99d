#include "core/args/lang/types.h"

#include <string.h>

#include "core/args/layout.h"

#define MAX_TYPES_SEARCHED 4096
#define MAX_ANONYMOUS_DEPTH 8

bool type_is_scalar(const Type *type)
{
    if (type->kind == TYPE_FLOAT)
        return type->size == 4 || type->size == 8 || type->size == 16;
    return (type->kind == TYPE_BOOL || type->kind == TYPE_INT || type->kind == TYPE_ENUM) &&
           type->size >= 1 && type->size <= 16;
}

bool type_is_wide_character(const Type *type)
{
    static const char *const names[] = {"wchar", "char16", "char32", "unichar", "uni_char"};
    if (type->kind != TYPE_INT || type->size <= 1)
        return false;
    g_autofree char *spelling = g_ascii_strdown(type->spelling, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (strstr(spelling, names[i]))
            return true;
    }
    return false;
}

bool type_is_va_list(const Type *type)
{
    return strstr(type->spelling, "va_list") != NULL;
}

bool type_is_stream(const Type *type)
{
    const char *tag = NULL;
    if (type->kind == TYPE_POINTER && type->target)
        tag = type->target->tag;
    return tag && (g_str_equal(tag, "_IO_FILE") || g_str_equal(tag, "FILE"));
}

bool type_has_layout(const Type *type)
{
    if (type->kind == TYPE_FUNCTION || type->kind == TYPE_OPAQUE)
        return false;
    return type->kind == TYPE_VOID || (type->size > 0 && type->size <= MAX_DATA);
}

ArgNumber type_number(const Type *type)
{
    if (type->kind == TYPE_FLOAT)
        return ARG_FLOAT;
    if (type->kind == TYPE_BOOL)
        return ARG_BOOL;
    return type->is_signed ? ARG_SIGNED : ARG_UNSIGNED;
}

static void add_members(GArray *members, const Type *type, uint32_t offset, unsigned depth)
{
    for (size_t i = 0; i < type->n_fields; i++) {
        Field field = type->fields[i];
        field.offset += offset;
        if (field.name[0])
            g_array_append_val(members, field);
        else if (type_is_record(field.type) && depth < MAX_ANONYMOUS_DEPTH)
            add_members(members, field.type, field.offset, depth + 1);
    }
}

GArray *type_members(const Type *type)
{
    GArray *members = g_array_new(FALSE, FALSE, sizeof(Field));
    if (type_is_record(type))
        add_members(members, type, 0, 0);
    return members;
}

static void enqueue(GPtrArray *queue, GHashTable *seen, const Type *type)
{
    if (type && queue->len < MAX_TYPES_SEARCHED && g_hash_table_add(seen, (void *)type))
        g_ptr_array_add(queue, (void *)type);
}

GPtrArray *signature_enumerators(const Signature *signature)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    for (size_t i = 0; i < signature->n_params; i++)
        enqueue(queue, seen, signature->params[i].type);
    enqueue(queue, seen, signature->result);

    GPtrArray *enumerators = g_ptr_array_new();
    for (guint next = 0; next < queue->len; next++) {
        const Type *type = queue->pdata[next];
        for (size_t i = 0; i < type->n_enumerators; i++)
            g_ptr_array_add(enumerators, (void *)&type->enumerators[i]);
        for (size_t i = 0; i < type->n_fields; i++)
            enqueue(queue, seen, type->fields[i].type);
        enqueue(queue, seen, type->target);
    }
    return enumerators;
}

char *path_of_param(const Signature *signature, unsigned position)
{
    const char *name = signature->params[position].name;
    if (name[0])
        return g_strdup(name);
    return g_strdup_printf("arg%u", position + 1);
}

char *path_of_element(const char *parent, const char *index)
{
    if (!index)
        return g_strconcat("*", parent, NULL);
    if (parent[0] == '*')
        return g_strdup_printf("(%s)[%s]", parent, index);
    return g_strdup_printf("%s[%s]", parent, index);
}

char *path_of_member(const char *parent, const char *member)
{
    if (parent[0] != '*')
        return g_strdup_printf("%s.%s", parent, member);
    if (parent[1] == '*')
        return g_strdup_printf("(%s)->%s", parent + 1, member);
    return g_strdup_printf("%s->%s", parent + 1, member);
}
