#include "tests/support/c_types.h"

#include "plugins/wire/unit.h"

#include <glib.h>

const Type c_void = {.kind = TYPE_VOID, .spelling = "void"};
const Type c_bool = {.kind = TYPE_BOOL, .spelling = "bool", .size = 1};
const Type c_char = {TYPE_INT, "char", .size = 1, .is_signed = true, .is_char = true};
const Type c_const_char = {TYPE_INT,          "const char",     .size = 1,
                           .is_signed = true, .is_const = true, .is_char = true};
const Type c_u8 = {TYPE_INT, "uint8_t", .size = 1};
const Type c_i16 = {TYPE_INT, "int16_t", .size = 2, .is_signed = true};
const Type c_int = {TYPE_INT, "int", .size = 4, .is_signed = true};
const Type c_unsigned = {TYPE_INT, "unsigned", .size = 4};
const Type c_i64 = {TYPE_INT, "int64_t", .size = 8, .is_signed = true};
const Type c_size = {TYPE_INT, "size_t", .size = 8};
const Type c_u128 = {TYPE_INT, "unsigned __int128", .size = 16};
const Type c_float = {TYPE_FLOAT, "float", .size = 4, .is_signed = true};
const Type c_double = {TYPE_FLOAT, "double", .size = 8, .is_signed = true};
const Type c_long_double = {TYPE_FLOAT, "long double", .size = 16, .is_signed = true};
const Type c_file = {TYPE_OPAQUE, "FILE", .tag = "_IO_FILE"};
const Type c_opaque = {TYPE_OPAQUE, "struct handle", .tag = "handle"};

/* Reachable, so that it is no leak. */
static void *keep(void *block)
{
    static GSList *kept;
    kept = g_slist_prepend(kept, block);
    return block;
}

static const Type *type_new(Type type)
{
    return keep(g_memdup2(&type, sizeof type));
}

const Type *c_pointer(const Type *target)
{
    const char *spelling = keep(g_strconcat(target->spelling, " *", NULL));
    return type_new((Type){TYPE_POINTER, spelling, .size = sizeof(void *), .target = target});
}

const Type *c_array(const Type *element, uint64_t length)
{
    const char *spelling = keep(g_strdup_printf("%s[%u]", element->spelling, (unsigned)length));
    return type_new((Type){TYPE_ARRAY, spelling, .size = element->size * length, .target = element,
                           .length = length});
}

const Type *c_record(TypeKind kind, const char *tag, size_t size, const Field *fields)
{
    size_t count = 0;
    while (fields[count].name)
        count++;
    return type_new((Type){kind, tag, tag, size, .n_fields = count,
                           .fields = keep(g_memdup2(fields, count * sizeof *fields))});
}

const Type *c_enum(const char *tag, const Enumerator *enumerators)
{
    size_t count = 0;
    while (enumerators[count].name)
        count++;
    return type_new(
        (Type){TYPE_ENUM, tag, tag, sizeof(int), .n_enumerators = count,
               .enumerators = keep(g_memdup2(enumerators, count * sizeof *enumerators))});
}

const Signature *c_signature(const char *name, ...)
{
    GArray *params = g_array_new(FALSE, FALSE, sizeof(Field));
    Signature signature = {.name = name, .result = &c_int};
    va_list arguments;
    va_start(arguments, name);
    for (const char *param; (param = va_arg(arguments, const char *));) {
        Field field = {param, va_arg(arguments, const Type *), .offset = signature.frame_size};
        g_array_append_val(params, field);
        signature.frame_size += (field.type->size + VIVO_FRAME_ALIGN - 1) & -VIVO_FRAME_ALIGN;
    }
    va_end(arguments);
    signature.n_params = params->len;
    signature.params = keep(g_array_free(params, FALSE));
    return keep(g_memdup2(&signature, sizeof signature));
}
