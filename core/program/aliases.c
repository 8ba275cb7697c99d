/* The further symbols that a function's code has in the build's files. Calls of those are calls of
 * it, and where its own symbol is hidden from the library's users, they know it by another. */
#include "core/program/internal.h"

static void add_symbol(Program *program, Function *function, const char *symbol)
{
    FunctionCopy *copy = &program->copies[function->index];
    if (g_str_equal(symbol, copy->symbol) ||
        g_slist_find_custom(copy->aliases, symbol, (GCompareFunc)strcmp))
        return;
    copy->aliases = g_slist_prepend(copy->aliases, (char *)symbol);
    if (!g_ptr_array_find((GPtrArray *)program_named(program, symbol), function, NULL))
        program_add_name(program, function, symbol);
}

/* From each symbol that the module's units define to its function, or to NULL if several have it.
 * A function's copies may differ in their symbols, which are all noted here. */
static GHashTable *index_module(Program *program, const LoadedModule *module)
{
    GHashTable *owners = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < module->units->len; i++) {
        const LoadedUnit *unit = module->units->pdata[i];
        for (uint32_t j = 0; j < record_rows(unit->record, MODEL_FUNCTIONS); j++) {
            const char *symbol = unit->record->text + unit->record->functions[j].symbol;
            Function *function = &program->functions[unit->functions[j]];
            add_symbol(program, function, symbol);
            void *known;
            if (g_hash_table_lookup_extended(owners, symbol, NULL, &known) && known != function)
                function = NULL;
            g_hash_table_insert(owners, (char *)symbol, function);
        }
    }
    return owners;
}

/* NULL also where a linker has folded several functions into one. */
static Function *find_owner(GHashTable *owners, const GArray *symbols)
{
    Function *owner = NULL;
    for (unsigned i = 0; i < symbols->len; i++) {
        Function *function =
            g_hash_table_lookup(owners, g_array_index(symbols, BinarySymbol, i).name);
        if (function && owner && function != owner)
            return NULL;
        if (function)
            owner = function;
    }
    return owner;
}

/* Libraries keep names with a leading underscore for themselves. */
static bool is_better_name(const Function *function, const char *alias, bool own_is_visible)
{
    if (function_is_mangled(function) || strpbrk(alias, ".$"))
        return false;
    return !own_is_visible || (function->name[0] == '_' && alias[0] != '_');
}

static bool is_visible_by(const GArray *symbols, const char *name)
{
    for (unsigned i = 0; i < symbols->len; i++) {
        const BinarySymbol *symbol = &g_array_index(symbols, BinarySymbol, i);
        if (symbol->is_visible && g_str_equal(symbol->name, name))
            return true;
    }
    return false;
}

static void take_symbols(Program *program, Function *function, const GArray *symbols)
{
    for (unsigned i = 0; i < symbols->len; i++) {
        const BinarySymbol *symbol = &g_array_index(symbols, BinarySymbol, i);
        add_symbol(program, function, symbol->name);
        if (!symbol->is_visible)
            continue;
        function->is_static = function->is_hidden = false;
        if (is_better_name(function, symbol->name, is_visible_by(symbols, function->symbol)))
            function->name = function->symbol = symbol->name;
    }
}

void program_find_aliases(Program *program)
{
    for (unsigned i = 0; i < program->all_modules->len; i++) {
        const LoadedModule *module = program->all_modules->pdata[i];
        g_autoptr(GHashTable) owners = index_module(program, module);
        const GPtrArray *groups = module->binary->aliases;
        for (unsigned j = 0; j < groups->len; j++) {
            Function *function = find_owner(owners, groups->pdata[j]);
            if (function)
                take_symbols(program, function, groups->pdata[j]);
        }
    }
}
