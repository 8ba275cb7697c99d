/* Finds what a build has left, and makes a Program of it.
 *
 * vivo-cc puts a record of each compiled source (a unit) into a section of its object, and the
 * linker carries those sections into libraries and executables (modules). So the build system
 * need not be understood: the tree is searched for ELF files and archives, and each unit is
 * taken once, however many modules hold it. The steps that follow are listed in internal.h. They
 * drop what an earlier build left behind, merge the copies of each function, tell library code
 * from the hosts', bind calls across units as the linker did, and find the public API.
 * Types are read from DWARF only when a signature is asked for. */
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/install.h"
#include "core/program/install_rules.h"
#include "core/program/internal.h"
#include "core/project/names.h"

/* What build systems make to learn about the compiler, and what holds no build output. */
static const char *const passed_over[] = {
    ".git",         "conftest",      "conftest.*", "CompilerIdC*", "CMakeDetermineCompilerABI*",
    "CMakeScratch", "meson-private", "CMakeTmp",   NULL,
};

static const char *const source_patterns[] = {"*.[cC]", "*.cc", "*.cpp", "*.cxx", NULL};
static const char *const own_objects[] = {"vivo-runtime.o", "vivo-malloc.o"};

typedef struct {
    Program *program;
    Task *task;
    GHashTable *source_names; /* the base names of the tree's sources */
    InstallRules *install_rules;
} BuildScan;

static FilesVerdict visit(const FilesEntry *entry, void *data, GError **error)
{
    BuildScan *scan = data;
    if (task_cancelled(scan->task, error))
        return FILES_FAIL;
    if (name_matches(entry->name, passed_over))
        return FILES_SKIP;
    if (name_matches(entry->name, source_patterns)) {
        g_hash_table_add(scan->source_names, g_strdup(entry->name));
        return FILES_CONTINUE;
    }
    if (!S_ISREG(entry->status.st_mode))
        return FILES_CONTINUE;
    if (install_rules_may_be_in(entry->name)) {
        g_autofree char *text = program_read_source(scan->program, entry->path);
        install_rules_add(scan->install_rules, entry->name, text);
        return FILES_CONTINUE;
    }
    Binary *binary = binary_read(entry->path);
    if (binary && !program_add_module(scan->program, entry->relative, binary, error))
        return FILES_FAIL;
    return FILES_CONTINUE;
}

/* Every executable holds the runtime, whose sources may be named as some of the project's are. */
static void forget_own_sources(GHashTable *source_names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(own_objects); i++) {
        g_autofree char *path = install_lib_path(own_objects[i]);
        g_autoptr(Binary) binary = binary_read(path);
        for (unsigned j = 0; binary && j < binary->sources->len; j++)
            g_hash_table_remove(source_names, binary->sources->pdata[j]);
    }
}

static void find_foreign(LoadedModule *module, GHashTable *source_names)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < module->units->len; i++)
        g_hash_table_add(known, g_path_get_basename(((Unit *)module->units->pdata[i])->file));
    for (unsigned i = 0; i < module->binary->sources->len; i++) {
        char *name = module->binary->sources->pdata[i];
        if (g_hash_table_contains(source_names, name) && g_hash_table_add(known, g_strdup(name)))
            g_ptr_array_add(module->foreign, name);
    }
}

/* An object is worth listing only for a unit that is nowhere else. */
static bool is_listed(const LoadedModule *module)
{
    bool listed = module->module.kind != MODULE_OBJECT;
    for (unsigned i = 0; !listed && i < module->units->len; i++) {
        const GPtrArray *holders = ((LoadedUnit *)module->units->pdata[i])->holders;
        listed = true;
        for (unsigned j = 0; j < holders->len; j++)
            listed &= ((Module *)holders->pdata[j])->kind == MODULE_OBJECT;
    }
    return listed;
}

static void list_module(Program *program, LoadedModule *loaded)
{
    for (unsigned i = loaded->units->len; i-- > 0;) {
        if (((LoadedUnit *)loaded->units->pdata[i])->is_dropped)
            g_ptr_array_remove_index(loaded->units, i);
    }
    Module *module = &loaded->module;
    module->units = (const Unit *const *)loaded->units->pdata;
    module->n_units = loaded->units->len;
    module->foreign = (const char *const *)loaded->foreign->pdata;
    module->n_foreign = loaded->foreign->len;
    module->needed = (const char *const *)loaded->binary->needed->pdata;
    module->n_needed = loaded->binary->needed->len;
    if (module->n_units > 0 && module->n_foreign > 0)
        module->instrumented = INSTRUMENTED_PARTLY;
    else if (module->n_units > 0)
        module->instrumented = INSTRUMENTED_FULLY;
    if (is_listed(loaded))
        g_ptr_array_add(program->modules, loaded);
}

static int compare_units(const void *left, const void *right)
{
    const Unit *a = *(Unit *const *)left, *b = *(Unit *const *)right;
    int order = strcmp(a->file, b->file);
    if (order)
        return order;
    return (a->id > b->id) - (a->id < b->id);
}

void program_complete(Program *program, bool read_sources)
{
    g_ptr_array_sort(program->all_units, compare_units);
    for (unsigned i = 0; i < program->all_units->len; i++) {
        LoadedUnit *unit = program->all_units->pdata[i];
        if (unit->is_dropped)
            continue;
        g_ptr_array_add(program->units, unit);
        program->id = model_hash(program->id, &unit->unit.id, sizeof unit->unit.id);
    }
    for (unsigned i = 0; i < program->all_modules->len; i++)
        list_module(program, program->all_modules->pdata[i]);
    program_assemble(program);
    program_list_checks(program);
    program_index_names(program);
    program_find_aliases(program);
    if (read_sources)
        program_find_renames(program);
    program_name_functions(program);
    program_find_library(program);
    program_bind_calls(program);
    if (read_sources)
        program->signatures = signatures_new(program);
    program_find_api(program, read_sources);
}

static bool add_others(Program *program, const char *const *others, GError **error)
{
    for (; others && *others; others++) {
        Binary *binary = binary_read(*others);
        if (binary && !program_add_module(program, *others, binary, error))
            return false;
    }
    return true;
}

Program *program_load(const char *root, Task *task, GError **error)
{
    return program_load_with(root, NULL, task, error);
}

Program *program_load_with(const char *root, const char *const *others, Task *task, GError **error)
{
    g_autofree char *resolved = realpath(root, NULL);
    if (!resolved) {
        error_set_errno(error, "%s: cannot read what was built", root);
        return NULL;
    }
    g_autoptr(Program) program = program_new(resolved);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(InstallRules) install_rules = install_rules_new();
    BuildScan scan = {program, task, names, install_rules};
    if (!files_walk(resolved, visit, &scan, error) || !add_others(program, others, error))
        return NULL;
    program->installed_headers = install_rules_patterns(install_rules);
    forget_own_sources(names);
    for (unsigned i = 0; i < program->all_modules->len; i++)
        find_foreign(program->all_modules->pdata[i], names);
    program_drop_stale(program);
    program_complete(program, true);
    return g_steal_pointer(&program);
}
