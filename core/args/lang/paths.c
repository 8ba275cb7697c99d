#include "core/args/lang/spec.h"
#include "core/args/lang/types.h"

#include <string.h>

#define MAX_PATHS 4096
#define MAX_LEVELS 8

static void path_free(void *data)
{
    ArgPath *path = data;
    g_free(path->name);
    g_free(path);
}

static bool type_is_fuzzable(const Type *type, unsigned level)
{
    if (level > MAX_LEVELS)
        return false;
    if (type->kind == TYPE_POINTER)
        return type_is_stream(type) || type->target->kind == TYPE_VOID ||
               type_is_fuzzable(type->target, level + 1);
    if (type->kind == TYPE_ARRAY)
        return type->length && type_is_fuzzable(type->target, level + 1);
    for (size_t i = 0; type_is_record(type) && i < type->n_fields; i++) {
        const Type *member = type->fields[i].type;
        if (member->kind != TYPE_POINTER && type_is_fuzzable(member, level + 1))
            return true;
    }
    return type_is_scalar(type);
}

static ArgPath *add_path(GPtrArray *paths, const ArgPath *parent, char *name, const Field *field)
{
    ArgPath *path = g_new(ArgPath, 1);
    bool indirect = parent && parent->type->kind == TYPE_POINTER;
    *path = (ArgPath){
        .name = name,
        .type = field->type,
        .parent = parent,
        .indirect = indirect,
        .offset = field->offset,
        .bit_offset = field->bit_offset,
        .bit_size = field->bit_size,

        .fuzzable = type_is_fuzzable(field->type, 0),
    };
    if (parent) {
        path->param = parent->param;
        path->depth = parent->depth + indirect;
    }
    g_ptr_array_add(paths, path);
    return path;
}

static void add_children(GPtrArray *paths, const ArgPath *path, unsigned depth, unsigned level)
{
    bool pointer = path->type->kind == TYPE_POINTER;
    if (level > MAX_LEVELS || (pointer && (path->depth >= depth || type_is_stream(path->type))))
        return;

    const Type *inner = pointer ? path->type->target : path->type;
    g_autofree char *name = NULL;
    if (pointer)
        name = path_of_element(path->name, NULL);
    else
        name = g_strdup(path->name);
    /* Bytes behind a pointer are a buffer, of which the first is nothing special. */
    if (pointer && (inner->kind == TYPE_POINTER || (type_is_scalar(inner) && inner->size > 1))) {
        const ArgPath *child = add_path(paths, path, g_strdup(name), &(Field){.type = inner});
        add_children(paths, child, depth, level + 1);
    }
    g_autoptr(GArray) members = type_members(inner);
    for (guint i = 0; i < members->len && paths->len < MAX_PATHS; i++) {
        const Field *member = &g_array_index(members, Field, i);
        add_children(paths, add_path(paths, path, path_of_member(name, member->name), member),
                     depth, level + 1);
    }
}

GPtrArray *arg_paths(const Signature *signature, unsigned depth)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(path_free);
    for (unsigned i = 0; i < signature->n_params; i++) {
        ArgPath *path = add_path(paths, NULL, path_of_param(signature, i), &signature->params[i]);
        path->param = i;
        add_children(paths, path, depth, 0);
    }
    return paths;
}

static size_t word_start(const char *text, size_t cursor)
{
    for (;;) {
        if (cursor >= 2 && text[cursor - 2] == '-' && text[cursor - 1] == '>')
            cursor -= 2;
        else if (cursor && (g_ascii_isalnum(text[cursor - 1]) || strchr("_.@", text[cursor - 1])))
            cursor--;
        else
            return cursor;
    }
}

static void offer(GStrvBuilder *words, const char *typed, const char *word)
{
    /* One member at a time, or a large struct would drown the rest. */
    if (g_str_has_prefix(word, typed) && !strpbrk(word + strlen(typed), ".>*"))
        g_strv_builder_add(words, word);
}

char **arg_complete(const Signature *signature, const char *text, size_t cursor, size_t *start)
{
    static const char *const functions[] = {"count(",   "orig(",     "string(", "range(",
                                            "is_file(", "nullable(", "stream("};
    cursor = MIN(cursor, strlen(text));
    *start = word_start(text, cursor);
    g_autofree char *typed = g_strndup(text + *start, cursor - *start);
    unsigned arrows = 0;
    for (const char *c = typed; *c; c++)
        arrows += *c == '>';

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(GPtrArray) paths = arg_paths(signature, arrows);
    for (guint i = 0; i < paths->len; i++)
        offer(words, typed, ((const ArgPath *)paths->pdata[i])->name);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        offer(words, typed, functions[i]);
    if (typed[0] == ARG_INPUT_NAME[0] && signature != arg_input_signature())
        offer(words, typed, ARG_INPUT_NAME);
    g_autoptr(GPtrArray) enumerators = signature_enumerators(signature);
    for (guint i = 0; typed[0] && i < enumerators->len; i++)
        offer(words, typed, ((const Enumerator *)enumerators->pdata[i])->name);
    return g_strv_builder_end(words);
}
