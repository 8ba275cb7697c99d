#include "core/driver_build/host_program.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/base/hash.h"
#include "core/base/install.h"
#include "core/project/c_sources.h"

enum {
    HEADER_FOLDERS_MAX = 12
};

#define SCRIPT_MAIN HOST_PROGRAM_FOLDER "/.main.c"
#define SCRIPT_ARCHIVE HOST_PROGRAM_FOLDER "/.library.a"

struct HostCompiler {
    const Workspace *workspace;
    Task *task;
    char *programs; /* the folder in the tree */
    char *records;  /* holds, for each program, a file with its sources; a build empties it */

    /* Made for the first program that is missing. */
    FileLock *lock;
    Program *program;
    Library *library;
    GPtrArray *header_folders;
};

HostCompiler *host_compiler_new(const Workspace *workspace, Task *task)
{
    HostCompiler *compiler = g_new0(HostCompiler, 1);
    compiler->workspace = workspace;
    compiler->task = task;
    compiler->programs = g_build_filename(workspace_tree(workspace), HOST_PROGRAM_FOLDER, NULL);
    compiler->records = g_build_filename(workspace_records_folder(workspace), "programs", NULL);
    return compiler;
}

void host_compiler_free(HostCompiler *compiler)
{
    if (!compiler)
        return;
    g_clear_pointer(&compiler->header_folders, g_ptr_array_unref);
    library_free(compiler->library);
    g_clear_pointer(&compiler->program, program_free);
    g_clear_pointer(&compiler->lock, file_lock_free);
    g_free(compiler->programs);
    g_free(compiler->records);
    g_free(compiler);
}

static bool prepare(HostCompiler *compiler, GError **error)
{
    if (compiler->library)
        return true;
    const char *tree = workspace_tree(compiler->workspace);
    /* Drivers take this lock too, for the library's archive. */
    g_autofree char *drivers =
        g_build_filename(workspace_records_folder(compiler->workspace), "drivers", NULL);
    if (!files_make_folder(drivers, error))
        return false;
    g_clear_pointer(&compiler->lock, file_lock_free);
    compiler->lock = file_lock_new(drivers, FILE_LOCK_EXCLUSIVE, compiler->task, error);
    if (!compiler->lock)
        return false;
    bool outdated = !g_file_test(compiler->records, G_FILE_TEST_EXISTS);
    if ((outdated && !files_remove(compiler->programs, error)) ||
        !files_make_folder(compiler->programs, error) ||
        !files_make_folder(compiler->records, error))
        return false;
    compiler->program = program_load(tree, compiler->task, error);
    if (!compiler->program)
        return false;
    compiler->library = library_new(compiler->workspace, compiler->program, compiler->task);
    g_autoptr(GPtrArray) sources = c_sources_scan(tree);
    compiler->header_folders = c_sources_header_folders(sources, HEADER_FOLDERS_MAX);
    return true;
}

/* The source's own, if the build compiled it too; or else those of the library. */
static const LibraryUnit *unit_with_flags(const Library *library, const char *source)
{
    const LibraryUnit *own = library_find_unit(library, source);
    const GPtrArray *units = library_units(library);
    for (unsigned i = 0; !own && i < units->len; i++) {
        if (((const LibraryUnit *)units->pdata[i])->is_library)
            return units->pdata[i];
    }
    return own;
}

static void add_flags(const HostCompiler *compiler, const char *source, GStrvBuilder *words)
{
    const LibraryUnit *unit = unit_with_flags(compiler->library, source);
    if (unit) {
        g_auto(GStrv) flags = library_unit_flags(unit);
        g_strv_builder_addv(words, (const char **)flags);
    }
    g_strv_builder_add(words, "-I.");
    /* These are guesses, so they must not hide a header of the system. */
    for (unsigned i = 0; i < compiler->header_folders->len; i++)
        g_strv_builder_add_many(words, "-idirafter", compiler->header_folders->pdata[i], NULL);
}

static bool is_harness(const char *tree, const char *source)
{
    g_autofree char *path = g_build_filename(tree, source, NULL);
    return c_source_role(path) == C_SOURCE_HARNESS;
}

static void add_sources(const char *tree, const char *const *sources, const char *harness_main,
                        GStrvBuilder *words)
{
    g_autofree char *first = g_build_filename(tree, sources[0], NULL);
    g_auto(GStrv) macros = c_source_entry_macros(first);
    for (char **macro = macros; *macro; macro++)
        g_strv_builder_add_many(words, "-D", *macro, NULL);
    /* It comes first, so that it wins over a main() beside the harness. */
    if (is_harness(tree, sources[0]))
        g_strv_builder_add_many(words, harness_main, "-Wl,--allow-multiple-definition", NULL);
    bool has_cxx = false;
    for (; *sources; sources++) {
        g_strv_builder_add(words, *sources);
        has_cxx |= !g_str_has_suffix(*sources, ".c");
    }
    if (has_cxx)
        g_strv_builder_add(words, "-lstdc++");
}

static bool compile(const HostCompiler *compiler, const char *const *sources,
                    const char *executable, GError **error)
{
    const char *tree = workspace_tree(compiler->workspace);
    g_autofree char *archive = library_archive(compiler->library, false, error);
    if (!archive)
        return false;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "vivo-cc", "-O1", "-w", "-o", executable, NULL);
    add_flags(compiler, sources[0], words);
    g_autofree char *harness_main = install_lib_path("vivo-harness.o");
    add_sources(tree, sources, harness_main, words);
    library_add_link_words(compiler->library, archive, words);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return library_run(compiler->library, tree, workspace_keep_folder(compiler->workspace), argv,
                       error);
}

static bool is_recorded(const char *record, const char *sources)
{
    g_autofree char *recorded = files_read(record, NULL, NULL);
    return g_strcmp0(recorded, sources) == 0;
}

bool host_compiler_build(HostCompiler *compiler, const char *name, const char *const *sources,
                         GError **error)
{
    if (strchr(name, '/') || *name == '.')
        return error_set(error, VIVO_ERROR_USAGE, "its name cannot be that of a program");
    g_autofree char *record = g_build_filename(compiler->records, name, NULL);
    g_autofree char *executable = g_build_filename(compiler->programs, name, NULL);
    g_autofree char *listed = g_strjoinv("\n", (char **)sources);
    if (is_recorded(record, listed))
        return true;
    if (!prepare(compiler, error))
        return false;
    /* Another vivo may have built it while this one waited for the lock. */
    if (is_recorded(record, listed))
        return true;
    task_report(compiler->task, TASK_STEP, "compiling %s", sources[0]);
    host_compiler_remove(compiler, name);
    return compile(compiler, sources, executable, error) && files_write(record, listed, -1, error);
}

void host_compiler_remove(HostCompiler *compiler, const char *name)
{
    g_autofree char *record = g_build_filename(compiler->records, name, NULL);
    g_autofree char *executable = g_build_filename(compiler->programs, name, NULL);
    files_remove(record, NULL);
    files_remove(executable, NULL);
}

bool host_programs_build(const Workspace *workspace, const Config *config, bool lenient, Task *task,
                         GError **error)
{
    g_autoptr(HostCompiler) compiler = host_compiler_new(workspace, task);
    for (size_t i = 0; i < config_host_count(config); i++) {
        const ConfigHost *host = config_host(config, i);
        g_autofree const char **sources = g_new0(const char *, host->sources.count + 1);
        for (size_t j = 0; j < host->sources.count; j++)
            sources[j] = host->sources.items[j].text;
        g_autoptr(GError) problem = NULL;
        if (!*sources || host_compiler_build(compiler, host->name, sources, &problem))
            continue;
        bool is_the_sources = problem->code == VIVO_ERROR_USAGE;
        if (is_the_sources)
            g_prefix_error(&problem, CONFIG_FILE_NAME ":%u: the source of host \"%s\": ",
                           host->sources.items[0].line, host->name);
        if (!is_the_sources || !(lenient || host->guessed)) {
            g_propagate_error(error, g_steal_pointer(&problem));
            return false;
        }
        task_report(task, TASK_WARNING, "%s", problem->message);
    }
    return true;
}

/* A unit whose object the build does not keep is compiled again. */
static void write_archive(GString *script, const Library *library)
{
    const GPtrArray *units = library_units(library);
    g_autoptr(GStrvBuilder) objects = g_strv_builder_new();
    for (unsigned i = 0; i < units->len; i++) {
        const LibraryUnit *unit = units->pdata[i];
        if (!unit->is_library)
            continue;
        g_autofree char *made = g_strdup_printf(HOST_PROGRAM_FOLDER "/.%u.o", i);
        g_strv_builder_add(objects, unit->object ? unit->object : made);
        if (unit->object)
            continue;
        g_auto(GStrv) flags = library_unit_flags(unit);
        library_append_words(library, g_string_append(script, "$CC -O1 -w -c"), flags);
        library_append_words(library, script, (char *[]){(char *)unit->file, NULL});
        g_string_append_printf(script, " -o %s\n", made);
    }
    g_auto(GStrv) words = g_strv_builder_end(objects);
    g_string_append(script, "rm -f " SCRIPT_ARCHIVE "\nar qcs " SCRIPT_ARCHIVE);
    library_append_words(library, script, words);
    g_string_append_c(script, '\n');
}

char *host_program_script(const Workspace *workspace, const Program *program,
                          const ConfigHost *host)
{
    if (!host || host->sources.count == 0)
        return NULL;
    g_autofree const char **sources = g_new0(const char *, host->sources.count + 1);
    for (size_t i = 0; i < host->sources.count; i++)
        sources[i] = host->sources.items[i].text;
    const char *tree = workspace_tree(workspace);
    g_autoptr(HostCompiler) compiler = host_compiler_new(workspace, NULL);
    compiler->library = library_new(workspace, program, NULL);
    g_autoptr(GPtrArray) all_sources = c_sources_scan(tree);
    compiler->header_folders = c_sources_header_folders(all_sources, HEADER_FOLDERS_MAX);

    GString *script = g_string_new("mkdir -p " HOST_PROGRAM_FOLDER "\n");
    g_autofree char *main_path = install_lib_path("vivo-harness.c");
    g_autofree char *main_text = files_read(main_path, NULL, NULL);
    if (main_text && is_harness(tree, sources[0]))
        g_string_append_printf(script, "cat >" SCRIPT_MAIN " <<'END'\n%sEND\n", main_text);
    write_archive(script, compiler->library);
    g_autofree char *executable = g_build_filename(HOST_PROGRAM_FOLDER, host->name, NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "-O1", "-w", "-o", executable, NULL);
    add_flags(compiler, sources[0], words);
    add_sources(tree, sources, SCRIPT_MAIN, words);
    library_add_link_words(compiler->library, SCRIPT_ARCHIVE, words);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    library_append_words(compiler->library, g_string_append(script, "$CC"), argv);
    return g_string_free(g_string_append_c(script, '\n'), false);
}

uint64_t host_programs_hash(const Config *config, uint64_t seed)
{
    for (size_t i = 0; i < config_host_count(config); i++) {
        const ConfigList *sources = &config_host(config, i)->sources;
        for (size_t j = 0; j < sources->count; j++)
            seed = hash_bytes(seed, sources->items[j].text, strlen(sources->items[j].text) + 1);
    }
    return seed;
}
