/* Types and signatures written by hand, for tests that need no compiler. All that these return
 * lives until the process ends. */
#pragma once

#include "core/args/type.h"

extern const Type c_void, c_bool, c_char, c_const_char, c_u8, c_i16, c_int, c_unsigned, c_i64,
    c_size, c_u128, c_float, c_double, c_long_double, c_file, c_opaque;

const Type *c_pointer(const Type *target);
const Type *c_array(const Type *element, uint64_t length);

/* The lists end in an item whose name is NULL. */
const Type *c_record(TypeKind kind, const char *tag, size_t size, const Field *fields);
const Type *c_enum(const char *tag, const Enumerator *enumerators);

/* Takes a name and a type for each parameter, then NULL. */
const Signature *c_signature(const char *name, ...);

#define C_FIELD(record, member, member_type)                                       \
    {                                                                              \
        .name = #member, .type = (member_type), .offset = offsetof(record, member) \
    }
