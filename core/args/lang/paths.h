/* What can be named in a `fuzz` list or a constraint, for completion and for the tag form. */
#pragma once

#include "core/args/type.h"
#include "core/args/value.h"

#include <glib.h>

typedef struct ArgPath ArgPath;

struct ArgPath {
    char *name; /* `len`, `*out_len`, `strm->next_in`, `box.size.x` */
    const Type *type;
    const ArgPath *parent; /* NULL for a parameter */
    bool indirect;         /* it lies in what the parent points at, not in the parent */
    uint32_t offset;       /* from the start of that, or of the frame */
    uint8_t bit_offset;
    uint8_t bit_size;
    unsigned param;
    unsigned depth; /* how many pointers lead to it */
    bool fuzzable;
};

/* Each parameter followed by what lies within it and behind it, through at most `depth` pointers.
 * The array owns its ArgPaths, of which there are at most a few thousand. */
GPtrArray *arg_paths(const Signature *signature, unsigned depth);

/* The words that may complete the one that ends at byte `cursor` of a constraint or a `fuzz` list:
 * paths, enumerators and the language's own. `start` gets where that word begins. */
char **arg_complete(const Signature *signature, const char *text, size_t cursor, size_t *start);

bool type_is_scalar(const Type *type);
ArgNumber type_number(const Type *type);

/* Whether it is `FILE *`. */
bool type_is_stream(const Type *type);

/* Whether it is `va_list` or a pointer to one, by its name. */
bool type_is_va_list(const Type *type);

/* Whether it is `wchar_t` or the like, by its name. */
bool type_is_wide_character(const Type *type);
