/* Binds calls to functions of other units, as the linkers did, and lists callers and callees. */
#include "core/program/internal.h"

typedef struct {
    Program *program;
    GHashTable *definitions; /* for each symbol, a GPtrArray of the Functions that have it */
} Binder;

static bool is_held_alike(const LoadedUnit *one, const LoadedUnit *other)
{
    return one->holders->len == other->holders->len &&
           memcmp(one->holders->pdata, other->holders->pdata, one->holders->len * sizeof(void *)) ==
               0;
}

/* Whether resolve() would rank an earlier definition as high for every caller. Without those, a
 * symbol has no more definitions than the files of the build allow. */
static bool is_shadowed(const Program *program, const GPtrArray *earlier, const Function *function)
{
    for (unsigned i = 0; i < earlier->len; i++) {
        const Function *other = earlier->pdata[i];
        if (other->is_library >= function->is_library &&
            is_held_alike(program->copies[other->index].unit,
                          program->copies[function->index].unit))
            return true;
    }
    return false;
}

static void add_definition(Binder *binder, Function *function, const char *symbol)
{
    GPtrArray *functions = g_hash_table_lookup(binder->definitions, symbol);
    if (!functions) {
        functions = g_ptr_array_sized_new(1);
        g_hash_table_insert(binder->definitions, (char *)symbol, functions);
    }
    if (!is_shadowed(binder->program, functions, function))
        g_ptr_array_add(functions, function);
}

static void index_definitions(Binder *binder)
{
    for (uint32_t i = 0; i < binder->program->n_functions; i++) {
        Function *function = &binder->program->functions[i];
        const FunctionCopy *copy = &binder->program->copies[i];
        if (!function->is_static)
            add_definition(binder, function, copy->symbol);
        for (const GSList *alias = copy->aliases; alias; alias = alias->next)
            add_definition(binder, function, alias->data);
    }
}

static bool are_together(const LoadedUnit *one, const LoadedUnit *other)
{
    for (unsigned i = 0; i < one->holders->len; i++) {
        if (g_ptr_array_find(other->holders, one->holders->pdata[i], NULL))
            return true;
    }
    return false;
}

/* A definition in the same file of the build comes first, and library code before a test's. */
static Function *resolve(const Binder *binder, const LoadedUnit *unit, const char *symbol)
{
    const GPtrArray *candidates = g_hash_table_lookup(binder->definitions, symbol);
    Function *best = NULL;
    int best_rank = 0;
    for (unsigned i = 0; candidates && i < candidates->len; i++) {
        Function *function = candidates->pdata[i];
        int rank = 2 * are_together(unit, binder->program->copies[function->index].unit) +
                   function->is_library;
        if (rank > best_rank) {
            best = function;
            best_rank = rank;
        }
    }
    return best;
}

static void mark_taken(const Binder *binder, const LoadedUnit *unit)
{
    ModelSpan taken = unit->record->header->taken;
    for (uint32_t i = 0; i < taken.count; i++) {
        Function *function = resolve(binder, unit, record_listed_text(unit->record, taken, i));
        if (function)
            function->is_address_taken = true;
    }
}

static void mark_exported(const Binder *binder, const LoadedModule *module)
{
    const GPtrArray *exports = module->binary->exports;
    for (unsigned i = 0; module->units->len > 0 && i < exports->len; i++) {
        Function *function = resolve(binder, module->units->pdata[0], exports->pdata[i]);
        if (function)
            function->is_exported = true;
    }
}

static uint32_t caller_of(const Program *program, const CallSite *call)
{
    return program->blocks[call->block].function;
}

/* Call sites lie in the order of their callers, which so come out ascending; and going through
 * the callers of each function in turn gives ascending callees. */
static void list_neighbours(Program *program)
{
    Function *functions = program->functions;
    for (uint32_t i = 0; i < program->n_calls; i++) {
        const CallSite *call = &program->calls[i];
        if (call->callee != PROGRAM_NONE) {
            functions[call->callee].n_callers++;
            functions[caller_of(program, call)].n_callees++;
        }
    }
    uint32_t *room = program->neighbours = g_new(uint32_t, 2 * (size_t)program->n_calls + 1);
    for (uint32_t i = 0; i < program->n_functions; i++) {
        functions[i].callers = room;
        functions[i].callees = room + functions[i].n_callers;
        room += functions[i].n_callers + functions[i].n_callees;
        functions[i].n_callers = functions[i].n_callees = 0;
    }
    for (uint32_t i = 0; i < program->n_calls; i++) {
        const CallSite *call = &program->calls[i];
        Function *callee = NULL;
        if (call->callee != PROGRAM_NONE)
            callee = &functions[call->callee];
        uint32_t caller = caller_of(program, call);
        if (callee && (callee->n_callers == 0 || callee->callers[callee->n_callers - 1] != caller))
            ((uint32_t *)callee->callers)[callee->n_callers++] = caller;
    }
    for (uint32_t i = 0; i < program->n_functions; i++) {
        for (uint32_t j = 0; j < functions[i].n_callers; j++) {
            Function *caller = &functions[functions[i].callers[j]];
            ((uint32_t *)caller->callees)[caller->n_callees++] = i;
        }
    }
}

void program_bind_calls(Program *program)
{
    g_autoptr(GHashTable) definitions =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    Binder binder = {program, definitions};
    index_definitions(&binder);
    for (uint32_t i = 0; i < program->n_calls; i++) {
        CallSite *call = &program->calls[i];
        if (call->name && call->callee == PROGRAM_NONE) {
            const Function *callee =
                resolve(&binder, program->copies[caller_of(program, call)].unit, call->name);
            call->callee = callee ? callee->index : PROGRAM_NONE;
        }
        if (call->name && call->callee != PROGRAM_NONE)
            call->name = program->functions[call->callee].name;
    }
    for (unsigned i = 0; i < program->units->len; i++)
        mark_taken(&binder, program->units->pdata[i]);
    for (unsigned i = 0; i < program->modules->len; i++)
        mark_exported(&binder, program->modules->pdata[i]);
    list_neighbours(program);
}
