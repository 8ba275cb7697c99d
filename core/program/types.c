#include "core/program/types.h"

#include <string.h>

/* No real declaration nests this deep, and a damaged one may be a cycle. */
#define MAX_DEPTH 128
#define MAX_DIMENSIONS 16
#define POINTER_SIZE 8

/* A struct whose members are still to be read. Cycles of types lead through members, so putting
 * those off keeps the recursion finite. */
typedef struct {
    Dwarf_Die die;
    Field *fields;
} PendingRecord;

struct TypeConverter {
    TypeCompleter complete;
    void *data;
    GHashTable *by_die;
    GPtrArray *memory;
    GArray *pending;
    unsigned depth;
};

static const Type void_type = {.kind = TYPE_VOID, .spelling = "void"};
static const Type unknown_type = {.kind = TYPE_OPAQUE, .spelling = "?"};

static const Type *convert(TypeConverter *types, Dwarf_Die *die);

TypeConverter *types_new(TypeCompleter complete, void *data)
{
    TypeConverter *types = g_new(TypeConverter, 1);
    *types = (TypeConverter){
        .complete = complete,
        .data = data,
        .by_die = g_hash_table_new(NULL, NULL),
        .memory = g_ptr_array_new_with_free_func(g_free),
        .pending = g_array_new(FALSE, FALSE, sizeof(PendingRecord)),
    };
    return types;
}

void types_free(TypeConverter *types)
{
    g_hash_table_unref(types->by_die);
    g_ptr_array_unref(types->memory);
    g_array_unref(types->pending);
    g_free(types);
}

static void *own(TypeConverter *types, void *memory)
{
    g_ptr_array_add(types->memory, memory);
    return memory;
}

static const Type *convert_type_of(TypeConverter *types, Dwarf_Die *die)
{
    Dwarf_Die room;
    return convert(types, die_type(die, &room));
}

static bool is_child(Dwarf_Die *die, int tag)
{
    /* C++ lists static members among the others. */
    return dwarf_tag(die) == tag && !dwarf_hasattr(die, DW_AT_declaration);
}

static size_t count_children(Dwarf_Die *die, int tag)
{
    size_t count = 0;
    DIE_EACH_CHILD (child, die)
        count += is_child(child, tag);
    return count;
}

static const char *name_or_empty(Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (!name)
        return "";
    return name;
}

/* Where a declarator's name would stand in a spelling: "int (*|)[4]". */
static size_t declarator_place(const char *spelling)
{
    const char *at = spelling + strcspn(spelling, "([");
    while (at[0] == '(' && at[1] == '*')
        at += 1 + strcspn(at + 1, "()[");
    return at - spelling;
}

static const char *spell_around(TypeConverter *types, const char *spelling, const char *part)
{
    size_t place = declarator_place(spelling);
    bool after_word = place > 0 && !strchr("*( ", spelling[place - 1]);
    return own(types,
               g_strdup_printf("%.*s%s%s%s", (int)place, spelling,
                               after_word && part[0] != '[' ? " " : "", part, spelling + place));
}

static Type base_type(Dwarf_Die *die)
{
    uint64_t encoding = die_number(die, DW_AT_encoding, 0);
    Type type = {.kind = TYPE_OPAQUE,
                 .spelling = name_or_empty(die),
                 .size = die_number(die, DW_AT_byte_size, 0)};
    type.is_signed = encoding == DW_ATE_signed || encoding == DW_ATE_signed_char;
    type.is_char = strcmp(type.spelling, "char") == 0;
    if (encoding == DW_ATE_boolean)
        type.kind = TYPE_BOOL;
    else if (encoding == DW_ATE_float)
        type.kind = TYPE_FLOAT;
    else if (type.is_signed || encoding == DW_ATE_unsigned || encoding == DW_ATE_unsigned_char ||
             encoding == DW_ATE_UTF)
        type.kind = TYPE_INT;
    type.is_signed |= type.kind == TYPE_FLOAT;
    return type;
}

static Type tagged_type(TypeConverter *types, Dwarf_Die *die, TypeKind kind, const char *keyword)
{
    const char *tag = dwarf_diename(die);
    return (Type){.kind = kind,
                  .spelling = own(types, g_strconcat(keyword, " ", tag ? tag : "{...}", NULL)),
                  .tag = tag,
                  .size = die_number(die, DW_AT_byte_size, 0)};
}

static Type enum_type(TypeConverter *types, Dwarf_Die *die)
{
    Type type = tagged_type(types, die, TYPE_ENUM, "enum");
    type.is_signed = convert_type_of(types, die)->is_signed;
    Enumerator *enumerators =
        own(types, g_new0(Enumerator, count_children(die, DW_TAG_enumerator)));
    DIE_EACH_CHILD (child, die) {
        if (is_child(child, DW_TAG_enumerator))
            enumerators[type.n_enumerators++] = (Enumerator){
                name_or_empty(child), (int64_t)die_number(child, DW_AT_const_value, 0)};
    }
    type.enumerators = enumerators;
    type.kind = type.size > 0 ? TYPE_ENUM : TYPE_OPAQUE;
    return type;
}

static Type record_type(TypeConverter *types, Dwarf_Die *die, TypeKind kind, const char *keyword)
{
    if (dwarf_hasattr(die, DW_AT_declaration)) {
        Dwarf_Die *definition = types->complete(die, types->data);
        if (definition)
            return *convert(types, definition);
        return tagged_type(types, die, TYPE_OPAQUE, keyword);
    }
    Type type = tagged_type(types, die, kind, keyword);
    type.n_fields = count_children(die, DW_TAG_member);
    PendingRecord pending = {*die, own(types, g_new0(Field, type.n_fields))};
    g_array_append_val(types->pending, pending);
    type.fields = pending.fields;
    return type;
}

static Field member_field(TypeConverter *types, Dwarf_Die *die)
{
    Field field = {.name = name_or_empty(die), .type = convert_type_of(types, die)};
    uint64_t size = die_number(die, DW_AT_bit_size, 0);
    uint64_t bit = 8 * die_number(die, DW_AT_data_member_location, 0) +
                   die_number(die, DW_AT_data_bit_offset, 0);
    /* The older form counts from the top of the storage unit. */
    if (dwarf_hasattr(die, DW_AT_bit_offset))
        bit += 8 * die_number(die, DW_AT_byte_size, field.type->size) -
               die_number(die, DW_AT_bit_offset, 0) - size;
    field.offset = bit / 8;
    field.bit_offset = bit % 8;
    field.bit_size = size;
    return field;
}

static void fill_records(TypeConverter *types)
{
    while (types->pending->len > 0) {
        PendingRecord next = g_array_index(types->pending, PendingRecord, types->pending->len - 1);
        g_array_set_size(types->pending, types->pending->len - 1);
        DIE_EACH_CHILD (child, &next.die) {
            if (is_child(child, DW_TAG_member))
                *next.fields++ = member_field(types, child);
        }
    }
}

static Type pointer_type(TypeConverter *types, Dwarf_Die *die)
{
    const Type *target = convert_type_of(types, die);
    char following = target->spelling[declarator_place(target->spelling)];
    bool binds_tighter = following == '(' || following == '[';
    return (Type){.kind = TYPE_POINTER,
                  .spelling = spell_around(types, target->spelling, binds_tighter ? "(*)" : "*"),
                  .size = POINTER_SIZE,
                  .target = target};
}

static Type array_type(TypeConverter *types, Dwarf_Die *die)
{
    uint64_t lengths[MAX_DIMENSIONS];
    unsigned n_dimensions = 0;
    DIE_EACH_CHILD (child, die) {
        if (is_child(child, DW_TAG_subrange_type) && n_dimensions < MAX_DIMENSIONS)
            lengths[n_dimensions++] = die_number(
                child, DW_AT_count, die_number(child, DW_AT_upper_bound, UINT64_MAX) + 1);
    }
    const Type *element = convert_type_of(types, die);
    while (n_dimensions > 0) {
        uint64_t length = lengths[--n_dimensions];
        g_autofree char *brackets = NULL;
        if (length)
            brackets = g_strdup_printf("[%" G_GUINT64_FORMAT "]", length);
        else
            brackets = g_strdup("[]");
        Type array = {.kind = TYPE_ARRAY,
                      .spelling = spell_around(types, element->spelling, brackets),
                      .size = length * element->size,
                      .is_const = element->is_const,
                      .target = element,
                      .length = length};
        element = own(types, g_memdup2(&array, sizeof array));
    }
    return *element;
}

static Type function_type(TypeConverter *types, Dwarf_Die *die)
{
    Type type = {.kind = TYPE_FUNCTION, .target = convert_type_of(types, die)};
    Field *params = own(types, g_new0(Field, count_children(die, DW_TAG_formal_parameter)));
    g_autoptr(GString) list = g_string_new("(");
    DIE_EACH_CHILD (child, die) {
        const char *separator = type.n_fields ? ", " : "";
        if (is_child(child, DW_TAG_unspecified_parameters)) {
            type.is_variadic = true;
            if (type.n_fields)
                g_string_append(list, ", ...");
        } else if (is_child(child, DW_TAG_formal_parameter)) {
            Field param = {.name = name_or_empty(child), .type = convert_type_of(types, child)};
            params[type.n_fields++] = param;
            g_string_append_printf(list, "%s%s", separator, param.type->spelling);
        }
    }
    if (!type.n_fields && !type.is_variadic)
        g_string_append(list, "void");
    g_string_append_c(list, ')');
    type.spelling = spell_around(types, type.target->spelling, list->str);
    type.fields = params;
    return type;
}

static Type named_type(TypeConverter *types, Dwarf_Die *die)
{
    Type type = *convert_type_of(types, die);
    type.spelling = name_or_empty(die);
    if (!type.tag &&
        (type.kind == TYPE_STRUCT || type.kind == TYPE_UNION || type.kind == TYPE_ENUM))
        type.tag = type.spelling;
    return type;
}

static Type const_type(TypeConverter *types, Dwarf_Die *die)
{
    Type type = *convert_type_of(types, die);
    size_t place = declarator_place(type.spelling);
    bool of_pointer = place > 0 && type.spelling[place - 1] == '*';
    if (of_pointer)
        type.spelling = spell_around(types, type.spelling, "const");
    else
        type.spelling = own(types, g_strconcat("const ", type.spelling, NULL));
    type.is_const = true;
    return type;
}

static Type describe(TypeConverter *types, Dwarf_Die *die)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
        return base_type(die);
    case DW_TAG_enumeration_type:
        return enum_type(types, die);
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
        return record_type(types, die, TYPE_STRUCT, "struct");
    case DW_TAG_union_type:
        return record_type(types, die, TYPE_UNION, "union");
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return pointer_type(types, die);
    case DW_TAG_array_type:
        return array_type(types, die);
    case DW_TAG_subroutine_type:
    case DW_TAG_subprogram:
        return function_type(types, die);
    case DW_TAG_typedef:
        return named_type(types, die);
    case DW_TAG_const_type:
        return const_type(types, die);
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        return *convert_type_of(types, die);
    default:
        return unknown_type;
    }
}

static const Type *convert(TypeConverter *types, Dwarf_Die *die)
{
    if (!die)
        return &void_type;
    Type *type = g_hash_table_lookup(types->by_die, die->addr);
    if (type)
        return type;
    if (types->depth == MAX_DEPTH)
        return &unknown_type;
    types->depth++;
    type = own(types, g_new(Type, 1));
    *type = describe(types, die);
    types->depth--;
    g_hash_table_insert(types->by_die, die->addr, type);
    return type;
}

Signature *types_signature(TypeConverter *types, Dwarf_Die *subprogram)
{
    const Type *type = convert(types, subprogram);
    fill_records(types);
    Signature *signature = own(types, g_new0(Signature, 1));
    signature->result = type->target;
    signature->params = type->fields;
    signature->n_params = type->n_fields;
    return signature;
}
