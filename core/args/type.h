/* C types and function signatures, as plain data. core/program fills them from DWARF and owns
 * them. Typedefs and qualifiers are resolved; the graph may have cycles. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    TYPE_VOID,
    TYPE_BOOL,
    TYPE_INT,
    TYPE_ENUM,
    TYPE_FLOAT,
    TYPE_POINTER,
    TYPE_ARRAY,
    TYPE_STRUCT,
    TYPE_UNION,
    TYPE_FUNCTION,
    TYPE_OPAQUE, /* incomplete in the whole program, or nothing that C has */
} TypeKind;

typedef struct Type Type;

/* A member of a struct or union, or a parameter. */
typedef struct {
    const char *name; /* "" if it has none */
    const Type *type;
    uint32_t offset;    /* in bytes: within the struct, or a parameter's within the frame */
    uint8_t bit_offset; /* of a bit-field: its lowest bit within the byte at `offset` */
    uint8_t bit_size;   /* 0 unless a bit-field */
} Field;

typedef struct {
    const char *name;
    int64_t value;
} Enumerator;

struct Type {
    TypeKind kind;
    const char *spelling; /* as declared, typedef names kept: "const uint8_t *" */
    const char *tag;      /* of a struct, union or enum, else its first typedef name, else NULL */
    uint64_t size;
    bool is_signed;
    bool is_const;
    bool is_char;        /* plain `char`, under any typedef */
    bool is_variadic;    /* of a function */
    const Type *target;  /* the pointee, the element or the result */
    uint64_t length;     /* of an array; 0 if unknown */
    const Field *fields; /* members, or a function type's parameters */
    size_t n_fields;
    const Enumerator *enumerators;
    size_t n_enumerators;
};

typedef struct {
    const char *name;
    const Type *result;
    const Field *params;
    size_t n_params;
    uint32_t frame_size; /* see plugins/wire/unit.h */
} Signature;
