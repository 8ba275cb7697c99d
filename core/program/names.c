/* The names by which users know functions. Each is shown by the shortest that tells it from the
 * others of its base name; lookup.c also takes the longer ones. */
#include "core/base/function_name.h"
#include "core/base/text.h"
#include "core/program/internal.h"

/* The longer the form, the more C++ functions it tells apart. */
typedef struct {
    bool all_scopes;
    bool params;
    bool scoped_types;
} NameForm;

static const NameForm forms[] = {
    {0},
    {.all_scopes = true},
    {.params = true},
    {.all_scopes = true, .params = true},
    {.all_scopes = true, .params = true, .scoped_types = true},
};

/* The same for the functions that share all of that, such as static ones. */
typedef enum {
    PLACE_NONE,
    PLACE_BASE,
    PLACE_PATH,
} PlaceForm;

const GPtrArray *program_named(const Program *program, const char *name)
{
    static const GPtrArray none;
    const GPtrArray *functions = g_hash_table_lookup(program->functions_by_name, name);
    return functions ? functions : &none;
}

void program_add_name(Program *program, Function *function, const char *name)
{
    GPtrArray *functions = g_hash_table_lookup(program->functions_by_name, name);
    if (!functions) {
        functions = g_ptr_array_sized_new(1);
        g_hash_table_insert(program->functions_by_name, (char *)name, functions);
    }
    if (functions->len == 0 || functions->pdata[functions->len - 1] != function)
        g_ptr_array_add(functions, function);
}

bool function_is_mangled(const Function *function)
{
    return g_str_has_prefix(function->symbol, "_Z");
}

void program_index_names(Program *program)
{
    for (uint32_t i = 0; i < program->n_functions; i++) {
        Function *function = &program->functions[i];
        program_add_name(program, function, function->name);
        program_add_name(program, function, function->symbol);
        if (!function_is_mangled(function))
            continue;
        g_autofree char *base = function_name_base(function->symbol);
        /* A symbol that cannot be demangled says less than the debug information. */
        if (!g_str_equal(base, function->symbol))
            function->name = g_string_chunk_insert_const(program->strings, base);
        program_add_name(program, function, function->name);
    }
}

FunctionName *function_full_name(const Function *function)
{
    g_autofree char *plain = function_name_demangle(function->symbol);
    return function_name_parse(g_str_equal(plain, function->symbol) ? function->name : plain);
}

/* A compiler makes several functions of one constructor or destructor. Their symbols differ in one
 * digit, which is 2 for the one with the code that was written. */
const char *function_variant(const Program *program, const Function *function)
{
    static const struct {
        const char *code, *word;
    } variants[] = {{"C1", "[complete]"}, {"D1", "[complete]"}, {"D0", "[deleting]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        const char *code = variants[i].code;
        for (const char *at = strstr(function->symbol, code); at; at = strstr(at + 1, code)) {
            g_autofree char *other = g_strdup(function->symbol);
            other[at + 1 - function->symbol] = '2';
            const GPtrArray *named = program_named(program, other);
            if (named->len && named->pdata[0] != function &&
                ((const Function *)named->pdata[0])->line == function->line)
                return variants[i].word;
        }
    }
    return "";
}

static char *spell(const Program *program, const Function *function, NameForm form)
{
    g_autoptr(FunctionName) name = function_full_name(function);
    unsigned count = g_strv_length(name->parts);
    /* A lambda's class has no name, so the function around it is added. */
    bool is_lambda = count > 1 && strpbrk(name->parts[count - 2], "${");
    if (!form.all_scopes)
        count = MIN(count, is_lambda ? 3U : 2U);
    GString *text = g_string_new(NULL);
    for (char **part = name->parts + g_strv_length(name->parts) - count; *part; part++) {
        g_autofree char *tidy = function_name_tidy_types(*part, !form.scoped_types);
        g_string_append_printf(text, "%s%s", text->len ? "::" : "", tidy);
    }
    g_string_append(text, function_variant(program, function));
    if (form.params) {
        g_autofree char *params = function_name_tidy_types(name->params, !form.scoped_types);
        g_string_append(text, params);
    }
    return g_string_free(text, false);
}

/* Copies of a static function in several files have one symbol, and get one name here. */
static void qualify_where_unique(Program *program, const GPtrArray *group, NameForm form,
                                 bool is_last)
{
    g_autoptr(GPtrArray) spelt = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) shared = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < group->len; i++) {
        const Function *function = group->pdata[i];
        char *text = spell(program, function, form);
        const char *owner = g_hash_table_lookup(symbols, text);
        if (owner && !g_str_equal(owner, function->symbol))
            g_hash_table_add(shared, text);
        g_hash_table_insert(symbols, text, (char *)function->symbol);
        g_ptr_array_add(spelt, text);
    }
    for (unsigned i = 0; i < group->len; i++) {
        Function *function = group->pdata[i];
        if (!function->qualified_name &&
            (is_last || !g_hash_table_contains(shared, spelt->pdata[i])))
            function->qualified_name = g_string_chunk_insert(program->strings, spelt->pdata[i]);
    }
}

static bool all_are_qualified(const GPtrArray *group)
{
    for (unsigned i = 0; i < group->len; i++) {
        if (!((const Function *)group->pdata[i])->qualified_name)
            return false;
    }
    return true;
}

/* NULL for a static function's bare name, which is left to one that is not static. */
static char *spell_with_place(const Function *function, PlaceForm form)
{
    if (form == PLACE_NONE) {
        if (function->is_static && g_str_equal(function->qualified_name, function->name))
            return NULL;
        return g_strdup(function->qualified_name);
    }
    const char *slash = strrchr(function->file, '/');
    const char *file = function->file;
    if (form == PLACE_BASE && slash)
        file = slash + 1;
    return g_strconcat(file, ":", function->qualified_name, NULL);
}

static void place_where_unique(Program *program, const GPtrArray *group, PlaceForm form)
{
    g_autoptr(GHashTable) owners = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < group->len; i++) {
        char *spelt = spell_with_place(group->pdata[i], form);
        if (spelt)
            g_hash_table_insert(owners, spelt,
                                g_hash_table_contains(owners, spelt) ? NULL : group->pdata[i]);
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, owners);
    for (void *spelt, *owner; g_hash_table_iter_next(&each, &spelt, &owner);) {
        Function *function = owner;
        if (function && !function->display_name)
            function->display_name = g_string_chunk_insert(program->strings, spelt);
    }
}

/* Further tests and drivers are built later, and a point must not lose its name to them. */
static bool is_main_of_test(const Function *function)
{
    return g_str_equal(function->name, "main") && program_file_is_test(function->file);
}

static void name_group(Program *program, const char *name)
{
    g_autoptr(GPtrArray) group = g_ptr_array_new();
    const GPtrArray *named = program_named(program, name);
    for (unsigned i = 0; i < named->len; i++) {
        Function *function = named->pdata[i];
        if (!g_str_equal(function->name, name))
            continue;
        g_ptr_array_add(group, function);
        if (!function_is_mangled(function))
            function->qualified_name = function->name;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(forms) && !all_are_qualified(group); i++)
        qualify_where_unique(program, group, forms[i], i + 1 == G_N_ELEMENTS(forms));
    for (PlaceForm form = PLACE_NONE; group->len > 1 && form <= PLACE_PATH; form++)
        place_where_unique(program, group, form);
    if (group->len == 1 && is_main_of_test(group->pdata[0]))
        place_where_unique(program, group, PLACE_BASE);
    for (unsigned i = 0; i < group->len; i++) {
        Function *function = group->pdata[i];
        if (group->len == 1 && !function->display_name)
            function->display_name = function->qualified_name;
        if (!function->display_name)
            function->display_name =
                text_format_in(program->strings, "%s:%s", function->file, function->symbol);
    }
}

void program_name_functions(Program *program)
{
    for (uint32_t i = 0; i < program->n_functions; i++) {
        if (!program->functions[i].display_name)
            name_group(program, program->functions[i].name);
    }
}
