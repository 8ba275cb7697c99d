#include "core/base/files.h"
#include "core/program/internal.h"
#include "core/project/c_sources.h"

static void unit_free(void *data)
{
    LoadedUnit *unit = data;
    record_free(unit->record);
    g_ptr_array_unref(unit->holders);
    g_free(unit->functions);
    g_free(unit->blocks);

    g_free(unit->calls);
    g_free(unit->jump_targets);
    g_free(unit);
}

static void module_free(void *data)
{
    LoadedModule *module = data;
    g_free(module->path);
    binary_free(module->binary);
    g_ptr_array_unref(module->units);
    g_ptr_array_unref(module->foreign);
    g_free(module);
}

Program *program_new(const char *root)
{
    Program *program = g_new0(Program, 1);
    program->root = g_strdup(root);
    program->all_units = g_ptr_array_new_with_free_func(unit_free);
    program->all_modules = g_ptr_array_new_with_free_func(module_free);
    program->units = g_ptr_array_new();
    program->modules = g_ptr_array_new();
    program->units_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    program->functions_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    program->functions_by_name =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    program->strings = g_string_chunk_new(4096);
    program->case_names = case_names_new();
    return program;
}

void program_free(Program *program)
{
    if (!program)
        return;
    g_clear_pointer(&program->signatures, signatures_free);
    case_names_free(program->case_names);
    g_strfreev(program->installed_headers);
    g_string_chunk_free(program->strings);
    g_hash_table_unref(program->functions_by_name);
    g_hash_table_unref(program->functions_by_id);
    g_hash_table_unref(program->units_by_id);
    g_ptr_array_unref(program->modules);
    g_ptr_array_unref(program->units);
    g_ptr_array_unref(program->all_modules);
    g_ptr_array_unref(program->all_units);
    g_free(program->functions);
    for (uint32_t i = 0; i < program->n_functions; i++)
        g_slist_free(program->copies[i].aliases);
    g_free(program->copies);
    g_free(program->blocks);
    g_free(program->edges);
    g_free(program->calls);
    g_free(program->constants);
    g_free(program->checks);
    g_free(program->check_switches);
    g_free(program->neighbours);
    g_free(program->root);
    g_free(program);
}

static LoadedUnit *add_unit(Program *program, ModelRecord *record)
{
    LoadedUnit *unit = g_new0(LoadedUnit, 1);
    unit->record = record;
    unit->holders = g_ptr_array_new();
    unit->unit.id = record->header->id;
    unit->unit.file = record->text + record->header->file;
    for (uint32_t i = 0; i < record_rows(record, MODEL_FUNCTIONS); i++) {
        const char *symbol = record->text + record->functions[i].symbol;
        unit->unit.defines_main |=
            strcmp(symbol, "main") == 0 || strcmp(symbol, HARNESS_FUNCTION) == 0;
    }
    g_ptr_array_add(program->all_units, unit);
    g_hash_table_insert(program->units_by_id, &unit->unit.id, unit);
    return unit;
}

static bool add_section(Program *program, LoadedModule *module, GBytes *section, GError **error)
{
    g_autoptr(GError) problem = NULL;
    const void *start;
    size_t offset = 0, size;
    uint64_t id;
    while (record_next(section, &offset, &start, &size, &id, &problem)) {
        LoadedUnit *unit = g_hash_table_lookup(program->units_by_id, &id);
        if (!unit) {
            ModelRecord *record = record_new(start, size, &problem);
            if (!record)
                break;
            unit = add_unit(program, record);
        }
        if (g_ptr_array_find(unit->holders, module, NULL))
            continue;
        bool is_linked = module->module.kind <= MODULE_SHARED;
        g_ptr_array_insert(unit->holders, is_linked ? 0 : -1, module);
        g_ptr_array_add(module->units, unit);
    }
    if (!problem)
        return true;
    g_autofree char *path = program_path(program, module->path);
    g_propagate_prefixed_error(error, g_steal_pointer(&problem), "%s: ", path);
    return false;
}

bool program_add_module(Program *program, const char *path, Binary *binary, GError **error)
{
    LoadedModule *module = g_new0(LoadedModule, 1);
    module->module.path = module->path = g_strdup(path);
    module->module.kind = binary->kind;
    module->binary = binary;
    module->units = g_ptr_array_new();
    module->foreign = g_ptr_array_new();
    g_ptr_array_add(program->all_modules, module);
    for (unsigned i = 0; i < binary->models->len; i++) {
        if (!add_section(program, module, binary->models->pdata[i], error))
            return false;
    }
    g_ptr_array_set_size(binary->models, 0);
    return true;
}

char *program_path(const Program *program, const char *file)
{
    return g_canonicalize_filename(file, program->root);
}

char *program_name_file(const Program *program, const char *folder, const char *path)
{
    /* Debug information names the place where the tree was built, and it may have moved. */
    const char *built_in = program->root;
    if (program->units->len > 0) {
        const ModelRecord *record = ((LoadedUnit *)program->units->pdata[0])->record;
        built_in = record->text + record->header->root;
    }
    const char *base = built_in;
    if (folder && g_path_is_absolute(folder))
        base = folder;
    g_autofree char *absolute = g_canonicalize_filename(path, base);
    const char *inside = NULL;
    if (strcmp(built_in, program->root) != 0)
        inside = files_relative(built_in, absolute);
    if (inside)
        return model_name_path(program->root, program->root, inside);
    return model_name_path(program->root, folder ? folder : program->root, path);
}

char *program_read_source(const Program *program, const char *file)
{
    g_autofree char *path = program_path(program, file);
    char *text = NULL;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        text = files_read(path, NULL, NULL);
    return text ? text : g_strdup("");
}

const LoadedUnit *program_loaded_unit(const Program *program, uint64_t id)
{
    const LoadedUnit *unit = g_hash_table_lookup(program->units_by_id, &id);
    if (!unit || unit->is_dropped)
        return NULL;
    return unit;
}

const char *program_root(const Program *program)
{
    return program->root;
}

uint64_t program_id(const Program *program)
{
    return program->id;
}

uint32_t program_n_functions(const Program *program)
{
    return program->n_functions;
}

uint32_t program_n_blocks(const Program *program)
{
    return program->n_blocks;
}

uint32_t program_n_edges(const Program *program)
{
    return program->n_edges;
}

uint32_t program_n_calls(const Program *program)
{
    return program->n_calls;
}

uint32_t program_n_modules(const Program *program)
{
    return program->modules->len;
}

const Function *program_function(const Program *program, uint32_t index)
{
    return &program->functions[index];
}

const Block *program_block(const Program *program, uint32_t index)
{
    return &program->blocks[index];
}

const Edge *program_edge(const Program *program, uint32_t index)
{
    return &program->edges[index];
}

const Module *program_module(const Program *program, uint32_t index)
{
    return program->modules->pdata[index];
}

const Function *program_find_id(const Program *program, uint64_t id)
{
    return g_hash_table_lookup(program->functions_by_id, &id);
}

const Unit *program_find_unit(const Program *program, uint64_t id)
{
    return (const Unit *)program_loaded_unit(program, id);
}

const CallSite *program_find_call(const Program *program, uint64_t unit, uint32_t call)
{
    const LoadedUnit *loaded = program_loaded_unit(program, unit);
    if (!loaded || call >= record_rows(loaded->record, MODEL_CALLS) ||
        loaded->calls[call] == PROGRAM_NONE)
        return NULL;
    return &program->calls[loaded->calls[call]];
}

bool module_has_unit(const Module *module, uint64_t unit)
{
    for (uint32_t i = 0; i < module->n_units; i++) {
        if (module->units[i]->id == unit)
            return true;
    }
    return false;
}

bool program_calls_any(const Program *program, const Function *function, const char *const *names)
{
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(program, function->first_block + i);
        for (uint32_t j = 0; j < block->n_calls; j++) {
            if (block->calls[j].name && g_strv_contains(names, block->calls[j].name))
                return true;
        }
    }
    return false;
}

/* Blocks are in source order, so a loop has an edge that leads back. */
bool program_has_loop(const Program *program, uint32_t index)
{
    if (index == PROGRAM_NONE)
        return false;
    const Function *function = program_function(program, index);
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(program, function->first_block + i);
        for (uint32_t j = 0; j < block->n_successors; j++) {
            if (block->successors[j].to <= block->index)
                return true;
        }
    }
    return false;
}
