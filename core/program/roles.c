/* Tells library code from host, test and example code, by where it is and what it is linked into.
 */
#include "core/program/internal.h"
#include "core/project/names.h"

/* As a folder, or as a word of a file's name. */
static const char *const test_words[] = {
    "test",     "tests",   "testing", "testsuite", "unittest",   "unittests", "example",
    "examples", "demo",    "demos",   "bench",     "benchmark",  "fuzz",      "fuzzer",
    "fuzzers",  "fuzzing", "gtest",   "gmock",     "googletest", "cmocka",    "benchmarks",
    "tinytest", "munit",   "minunit", "cutest",    "acutest",    "utest",     NULL,
};

/* The folders above the tree say nothing about the project. */
bool program_file_is_test(const char *file)
{
    if (g_path_is_absolute(file))
        file = strrchr(file, '/');
    return path_has_word(file, test_words);
}

static bool is_in_library_file(const LoadedUnit *unit)
{
    for (unsigned i = 0; i < unit->holders->len; i++) {
        ModuleKind kind = ((Module *)unit->holders->pdata[i])->kind;
        if (kind == MODULE_SHARED || kind == MODULE_ARCHIVE)
            return true;
    }
    return false;
}

static bool holds_library(const LoadedModule *module)
{
    for (unsigned i = 0; i < module->units->len; i++) {
        const LoadedUnit *unit = module->units->pdata[i];
        if (unit->unit.is_library && is_in_library_file(unit))
            return true;
    }
    return false;
}

static bool needs_one_of(const Module *module, const GPtrArray *libraries)
{
    for (uint32_t i = 0; i < module->n_needed; i++) {
        for (unsigned j = 0; j < libraries->len; j++) {
            if (g_str_has_prefix(libraries->pdata[j], module->needed[i]))
                return true;
        }
    }
    return false;
}

/* A program that links one of the project's libraries is a client of it, with all its other units.
 * In a program that links none, the units beside main() are the library. */
static void demote_clients(Program *program)
{
    g_autoptr(GPtrArray) libraries = g_ptr_array_new_with_free_func(g_free);
    for (unsigned i = 0; i < program->modules->len; i++) {
        const LoadedModule *module = program->modules->pdata[i];
        if (module->module.kind == MODULE_SHARED && holds_library(module))
            g_ptr_array_add(libraries, g_path_get_basename(module->path));
    }
    for (unsigned i = 0; i < program->modules->len; i++) {
        const LoadedModule *module = program->modules->pdata[i];
        if (module->module.kind != MODULE_EXECUTABLE ||
            !(holds_library(module) || needs_one_of(&module->module, libraries)))
            continue;
        for (unsigned j = 0; j < module->units->len; j++) {
            LoadedUnit *unit = module->units->pdata[j];
            unit->unit.is_library &= is_in_library_file(unit);
        }
    }
}

/* As tool.h is to tool.c. */
static bool is_companion(const char *file, const char *unit_file)
{
    const char *dot = strrchr(unit_file, '.');
    g_autofree char *stem = NULL;
    if (dot)
        stem = g_strndup(unit_file, dot + 1 - unit_file);
    else
        stem = g_strdup(unit_file);
    return g_str_has_prefix(file, stem);
}

/* What a host includes from elsewhere is a library in a header, or a library's source. */
static void mark_functions(Program *program, const LoadedUnit *unit)
{
    const char *judged = NULL;
    bool is_library = false;
    for (uint32_t i = 0; i < record_rows(unit->record, MODEL_FUNCTIONS); i++) {
        const char *file = unit->record->text + unit->record->functions[i].file;
        if (file != judged) {
            if (is_companion(file, unit->unit.file))
                is_library = unit->unit.is_library;
            else
                is_library = !program_file_is_test(file);
        }
        judged = file;
        program->functions[unit->functions[i]].is_library |= is_library;
    }
}

void program_find_library(Program *program)
{
    for (unsigned i = 0; i < program->units->len; i++) {
        Unit *unit = program->units->pdata[i];
        unit->is_library = !unit->defines_main && !program_file_is_test(unit->file);
    }
    demote_clients(program);
    for (unsigned i = 0; i < program->units->len; i++)
        mark_functions(program, program->units->pdata[i]);

    /* A project that is all one program has nothing else to fuzz. */
    bool has_library = false;
    for (uint32_t i = 0; i < program->n_functions; i++)
        has_library |= program->functions[i].is_library;
    for (uint32_t i = 0; i < program->n_functions; i++) {
        Function *function = &program->functions[i];
        function->is_library =
            (function->is_library || !has_library) && strcmp(function->name, "main") != 0;
    }
}
