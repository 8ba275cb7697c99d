/* One named value within an ArgValues. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers of both enums are stored: only append. */
typedef enum {
    ARG_SCALAR,
    ARG_ARRAY,   /* an array of scalars that lies within a struct */
    ARG_BUFFER,  /* a pointer to scalars */
    ARG_STRING,  /* a pointer or an array; neither count nor data includes the terminator */
    ARG_FILE,    /* the contents of a file whose name is passed */
    ARG_STREAM,  /* what is left to read from a `FILE *` or a descriptor */
    ARG_POINTER, /* only a count: what lies behind it, if anything, is in other values */
    ARG_END,     /* the end of a range; its data is the name of the buffer, with a NUL */
} ArgKind;

typedef enum {
    ARG_UNSIGNED,
    ARG_SIGNED,
    ARG_BOOL,
    ARG_FLOAT,
} ArgNumber;

/* In `counts`, a NULL pointer. */
#define ARG_NULL UINT32_MAX

/* A view that borrows from its ArgValues. Structs are stored member by member: `s->mode`, `p.x`.
 * Below an array, a value has one instance for each element: `points[*].x`, `argv[*]`. */
typedef struct {
    const char *name;     /* a C expression over the parameters, but for `[*]` */
    const char *spelling; /* its C type */
    ArgKind kind;
    ArgNumber number;       /* of the scalar, or of each element */
    uint32_t width;         /* in bytes, likewise; 0 for ARG_POINTER */
    bool fuzzed;            /* or else the host's, kept because a constraint refers to it */
    bool is_inline;         /* an array within a struct, not a pointer */
    uint32_t param;         /* the position of the parameter that it hangs from */
    uint32_t place;         /* a hash of the offsets that lead to it, for matching by position */
    uint32_t rank;          /* values are shown in this order, which is that of declaration */
    uint32_t instances;     /* 1 unless the name has `[*]` */
    const uint32_t *counts; /* elements behind each instance; NULL for ARG_SCALAR and ARG_END */
    uint32_t count;         /* their sum; for ARG_SCALAR, `instances` */
    bool is_null;           /* the only instance is a NULL pointer */
    const uint8_t *data;    /* `count` little-endian scalars, instance after instance */
    size_t size;
} ArgValue;
