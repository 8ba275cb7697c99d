/* Questions about types and names that the compiler and completion share. Private to
 * core/args/lang. */
#pragma once

#include "core/args/lang/paths.h"

static inline bool type_is_record(const Type *type)
{
    return type->kind == TYPE_STRUCT || type->kind == TYPE_UNION;
}

/* Whether a pointer to it can be followed: it is void, or data of a known size within the limit. */
bool type_has_layout(const Type *type);

/* The named members of a struct or union as Fields, those of anonymous members among them. */
GArray *type_members(const Type *type);

/* The Enumerators of all types that a signature leads to, the nearest first. */
GPtrArray *signature_enumerators(const Signature *signature);

/* A parameter that has no name is `arg1`, `arg2` and so on. */
char *path_of_param(const Signature *signature, unsigned position);

/* `*p`, `p[3]` or `p[*]`, as `index` is NULL, "3" or "*". */
char *path_of_element(const char *parent, const char *index);

/* `s.member`, and for a parent `*p`, `p->member`. */
char *path_of_member(const char *parent, const char *member);
