#include "core/tagging/settings.h"

#include "core/tagging/passed.h"
#include "core/tagging/words.h"

#define FLAG_WORDS " flags flag options opts opt features extensions "
#define MODE_WORDS " mode method level strategy encoding style dialect syntax variant flavor "
#define INDEX_WORDS " index idx offset off ofs pos position start "

/* These say who owns the data, or promise something of it. */
#define PROMISE_WORDS                                                                              \
    " own owns owned owner ownership copy free take keep dup static const borrow alloc allocated " \
    "release close ref reference place inplace insitu trusted unsafe unchecked check validate "    \
    "valid terminated padded aligned sorted "

/* These say how data is laid out, which the host has allowed for in its other buffers. */
#define LAYOUT_WORDS \
    " type kind format fmt depth channels comp components color bits width height stride "

#define FUNCTIONS_MAX 64 /* that a parameter is followed into */
#define VALUES_MAX 32
#define BITS_LISTED 3 /* whose combinations are written out */

/* What the library's code tests a parameter for. */
typedef struct {
    GArray *values; /* of int64_t: it is compared with these for equality */
    uint64_t bits;
    bool is_ordered;  /* it is compared for less or more */
    bool has_default; /* 0 stands for another value */
} Tests;

static void add_value(GArray *values, int64_t value)
{
    for (guint i = 0; i < values->len; i++) {
        if (g_array_index(values, int64_t, i) == value)
            return;
    }
    if (values->len < VALUES_MAX)
        g_array_append_val(values, value);
}

static uint32_t find_parameter(const Program *program, const Function *function, const char *name)
{
    const Signature *signature = program_signature(program, function);
    for (uint32_t i = 0; signature && i < signature->n_params; i++) {
        if (g_str_equal(signature->params[i].name, name))
            return i;
    }
    return PROGRAM_NONE;
}

static void add_tests(Tests *tests, const Function *function, uint32_t param)
{
    for (uint32_t i = 0; i < function->n_constants; i++) {
        const Constant *constant = &function->constants[i];
        if (!constant->is_integer || constant->param != param)
            continue;
        if (constant->is_bit)
            tests->bits |= (uint64_t)constant->value;
        else if (constant->is_default)
            tests->has_default = true;
        else if (constant->is_bound)
            tests->is_ordered = true;
        else
            add_value(tests->values, constant->value);
    }
}

/* A callee's parameter of the same name is taken to be the same. */
static void find_tests(Tests *tests, const Program *program, const Function *first,
                       const char *name)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new();
    g_ptr_array_add(functions, (void *)first);
    for (guint i = 0; i < functions->len && i < FUNCTIONS_MAX; i++) {
        const Function *function = functions->pdata[i];
        add_tests(tests, function, find_parameter(program, function, name));
        for (uint32_t j = 0; j < function->n_callees; j++) {
            const Function *callee = program_function(program, function->callees[j]);
            if (find_parameter(program, callee, name) != PROGRAM_NONE &&
                !g_ptr_array_find(functions, callee, NULL))
                g_ptr_array_add(functions, (void *)callee);
        }
    }
}

/* Values that fit any integer type of this size, whatever its sign. */
static uint64_t positive_bits(const Type *type)
{
    return ((uint64_t)1 << (8 * MIN(type->size, sizeof(uint64_t)) - 1)) - 1;
}

static int compare_values(const void *a, const void *b)
{
    int64_t left = *(const int64_t *)a;
    int64_t right = *(const int64_t *)b;
    return (left > right) - (left < right);
}

/* A call that was not sampled may have yet another value. */
static char *format_set(const ArgPath *path, GArray *values)
{
    g_array_sort(values, compare_values);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s in {orig(%s)", path->name, path->name);
    unsigned count = 0;
    for (guint i = 0; i < values->len; i++) {
        int64_t value = g_array_index(values, int64_t, i);
        bool fits =
            value < 0 ? path->type->is_signed : (uint64_t)value <= positive_bits(path->type);
        if (fits)
            g_string_append_printf(text, ", %" G_GINT64_FORMAT, value);
        count += fits;
    }
    return count > 1 ? g_strconcat(text->str, "}", NULL) : NULL;
}

static void add_combinations(GArray *values, uint64_t bits)
{
    add_value(values, 0);
    for (uint64_t some = bits; some; some = (some - 1) & bits)
        add_value(values, (int64_t)some);
}

/* The flags that may say "ignore the length, the text is terminated": those of every call that
 * passes a text with the length 0, and of no other call. */
static uint64_t flags_instead_of_length(const InputEvidence *evidence, const ArgPath *flags,
                                        const Region *region)
{
    uint64_t without_length = UINT64_MAX;
    uint64_t with_length = 0;
    for (guint i = 0; region->length && region->all_text && i < evidence->samples->len; i++) {
        const Sample *sample = evidence->samples->pdata[i];
        const SampleObject *object = passed_object(evidence->samples, i, region->path);
        if (passed_at(sample, region->length).integer > 0)
            with_length |= (uint64_t)passed_at(sample, flags).integer;
        else if (object && object->text > 0)
            without_length &= (uint64_t)passed_at(sample, flags).integer;
    }
    return without_length == UINT64_MAX ? 0 : without_length & ~with_length;
}

static char *format_flags(const InputEvidence *evidence, const ArgPath *path, GArray *values,
                          uint64_t bits)
{
    uint64_t unsafe = 0;
    for (guint i = 0; i < evidence->regions->len; i++)
        unsafe |=
            flags_instead_of_length(evidence, path, &g_array_index(evidence->regions, Region, i));
    if (unsafe || __builtin_popcountll(bits) > BITS_LISTED)
        return g_strdup_printf("%s in bits(0x%" G_GINT64_MODIFIER "x)", path->name, bits & ~unsafe);
    add_combinations(values, bits);
    return format_set(path, values);
}

/* A flag that no host has set may let the function work in place, in room that no host has. */
static bool has_writable_input(const InputEvidence *evidence)
{
    for (guint i = 0; i < evidence->regions->len; i++) {
        const Region *region = &g_array_index(evidence->regions, Region, i);
        if (!path_owner(region->path) && !region->path->type->target->is_const &&
            input_of_region(evidence, region) != INPUT_NONE)
            return true;
    }
    return false;
}

static bool is_mode(const InputEvidence *evidence, const ArgPath *path)
{
    return name_has_word(path->name, MODE_WORDS) ||
           (path->type->kind == TYPE_ENUM && (evidence->verbs & VERB_PARSE));
}

static bool is_switch(const ArgPath *path, const Tests *tests, uint64_t passed_bits)
{
    if (path->type->kind == TYPE_BOOL)
        return true;
    if (path->type->kind != TYPE_INT || passed_bits > 1 || tests->is_ordered ||
        tests->has_default || tests->bits ||
        (words_of_variable(path->name) & (HINT_LENGTH | HINT_OFFSET | HINT_DESCRIPTOR)))
        return false;
    return tests->values->len == 1 && g_array_index(tests->values, int64_t, 0) == 0;
}

char *setting_constraint(const InputEvidence *evidence, const ArgPath *path)
{
    TypeKind kind = path->type->kind;
    if ((kind != TYPE_INT && kind != TYPE_ENUM && kind != TYPE_BOOL) || path->type->is_char ||
        name_has_word(path->name, PROMISE_WORDS) || name_has_word(path->name, LAYOUT_WORDS))
        return NULL;
    g_autoptr(GArray) values = g_array_new(false, false, sizeof(int64_t));
    uint64_t passed_bits = 0;
    for (guint i = 0; i < evidence->samples->len; i++) {
        int64_t passed = passed_at(evidence->samples->pdata[i], path).integer;
        add_value(values, passed);
        passed_bits |= (uint64_t)passed;
    }
    bool is_ever_negative = (int64_t)passed_bits < 0;
    if (kind == TYPE_INT && name_has_word(path->name, INDEX_WORDS)) {
        if (passed_bits == 0 || is_ever_negative)
            return NULL;
        return g_strdup_printf("%1$s >= 0 && %1$s <= orig(%1$s)", path->name);
    }

    g_autoptr(GArray) tested = g_array_new(false, false, sizeof(int64_t));
    Tests tests = {.values = tested};
    find_tests(&tests, evidence->program, evidence->function, path->name);
    if (kind != TYPE_BOOL && name_has_word(path->name, FLAG_WORDS) && !is_ever_negative &&
        !is_switch(path, &tests, passed_bits)) {
        uint64_t bits = has_writable_input(evidence) ? passed_bits : passed_bits | tests.bits;
        return format_flags(evidence, path, values, bits & positive_bits(path->type));
    }
    if (kind != TYPE_BOOL && is_mode(evidence, path)) {
        for (guint i = 0; i < tested->len; i++)
            add_value(values, g_array_index(tested, int64_t, i));
    } else if (is_switch(path, &tests, passed_bits)) {
        add_combinations(values, 1);
    } else {
        return NULL;
    }
    return format_set(path, values);
}

static bool takes_zero_for_default(const Program *program, const Function *function,
                                   const char *name)
{
    g_autoptr(GArray) tested = g_array_new(false, false, sizeof(int64_t));
    Tests tests = {.values = tested};
    find_tests(&tests, program, function, name);
    return tests.has_default;
}

/* A wrapper may hand its length on under another name. */
static bool callee_has_default_length(const Program *program, const Function *function)
{
    for (uint32_t i = 0; i < function->n_callees; i++) {
        const Function *callee = program_function(program, function->callees[i]);
        const Signature *signature = callee->is_public ? program_signature(program, callee) : NULL;
        for (size_t j = 0; signature && j < signature->n_params; j++) {
            const char *name = signature->params[j].name;
            if (words_of_integer(name) & HINT_LENGTH &&
                takes_zero_for_default(program, callee, name))
                return true;
        }
    }
    return false;
}

bool setting_zero_is_default(const InputEvidence *evidence, const ArgPath *path)
{
    return !path->parent &&
           (takes_zero_for_default(evidence->program, evidence->function, path->name) ||
            callee_has_default_length(evidence->program, evidence->function));
}
