#include "core/driver_build/library.h"

#include <glib/gstdio.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/install.h"
#include "core/base/process.h"
#include "core/base/strings.h"
#include "core/base/syntax.h"
#include "core/base/text.h"
#include "core/program/system_libraries.h"

struct Library {
    const Workspace *workspace;
    const Program *program;
    Task *task;
    GPtrArray *units;
};

static void unit_free(void *data)
{
    LibraryUnit *unit = data;
    g_free(unit->bitcode);
    g_free(unit->object);
    g_free(unit->folder);
    g_strfreev(unit->flags);
    g_free(unit);
}

static char *in_tree(const Library *library, const char *path)
{
    return g_canonicalize_filename(path, workspace_tree(library->workspace));
}

static char *read_path(const Library *library, GKeyFile *file, const char *group, const char *key)
{
    g_autofree char *path = g_key_file_get_string(file, group, key, NULL);
    if (!path || !*path)
        return NULL;
    return in_tree(library, path);
}

static GStrv read_words(GKeyFile *file, const char *group, const char *key)
{
    GStrv words = g_key_file_get_string_list(file, group, key, NULL, NULL);
    if (words)
        return words;
    return g_new0(char *, 1);
}

const LibraryUnit *library_find_unit(const Library *library, const char *file)
{
    for (guint i = 0; i < library->units->len; i++) {
        const LibraryUnit *unit = library->units->pdata[i];
        if (g_str_equal(unit->file, file))
            return unit;
    }
    return NULL;
}

static void add_unit(Library *library, const Unit *built)
{
    g_autofree char *stem = g_strdup_printf("%s/units/%016" G_GINT64_MODIFIER "x",
                                            workspace_keep_folder(library->workspace), built->id);
    g_autofree char *path = g_strconcat(stem, ".ini", NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (library_find_unit(library, built->file) || !g_key_file_load_from_file(file, path, 0, NULL))
        return;
    LibraryUnit *unit = g_new(LibraryUnit, 1);
    *unit = (LibraryUnit){
        .file = built->file,
        .bitcode = g_strconcat(stem, ".bc", NULL),
        .object = read_path(library, file, "unit", "object"),
        .folder = read_path(library, file, "unit", "folder"),
        .flags = read_words(file, "unit", "flags"),
        .is_cxx = g_key_file_get_boolean(file, "unit", "c++", NULL),
        .is_library = built->is_library,
    };
    if (unit->object && !g_file_test(unit->object, G_FILE_TEST_IS_REGULAR))
        g_clear_pointer(&unit->object, g_free);
    if (!unit->folder || !g_file_test(unit->folder, G_FILE_TEST_IS_DIR)) {
        g_free(unit->folder);
        unit->folder = in_tree(library, ".");
    }
    g_ptr_array_add(library->units, unit);
}

Library *library_new(const Workspace *workspace, const Program *program, Task *task)
{
    static const ModuleKind best_first[] = {MODULE_ARCHIVE, MODULE_SHARED, MODULE_OBJECT,
                                            MODULE_EXECUTABLE};
    Library *library = g_new(Library, 1);
    *library = (Library){workspace, program, task, g_ptr_array_new_with_free_func(unit_free)};
    for (size_t rank = 0; rank < G_N_ELEMENTS(best_first); rank++) {
        for (uint32_t i = 0; i < program_n_modules(program); i++) {
            const Module *module = program_module(program, i);
            for (uint32_t j = 0; module->kind == best_first[rank] && j < module->n_units; j++)
                add_unit(library, module->units[j]);
        }
    }
    return library;
}

void library_free(Library *library)
{
    if (!library)
        return;
    g_ptr_array_unref(library->units);
    g_free(library);
}

const GPtrArray *library_units(const Library *library)
{
    return library->units;
}

/* Copies the flags that begin with one of `options`, each joined to its value. */
static void copy_flags(GPtrArray *words, char *const *flags, const char *const *options,
                       const char *folder)
{
    for (; *flags; flags++) {
        const char *const *option = options;
        while (*option && !g_str_has_prefix(*flags, *option))
            option++;
        const char *value = NULL;
        if (*option)
            value = *flags + strlen(*option);
        if (value && !*value)
            value = flags[1] ? *++flags : NULL;
        if (!value)
            continue;
        g_autofree char *path = NULL;
        if (folder)
            path = g_canonicalize_filename(value, folder);
        strings_add_once(words, g_strconcat(*option, path ? path : value, NULL));
    }
}

static void copy_unit_flags(GPtrArray *words, const LibraryUnit *unit)
{
    static const char *const of_paths[] = {"-I",         "-isystem", "-iquote",
                                           "-idirafter", "-include", NULL};
    copy_flags(words, unit->flags, of_paths, unit->folder);
    copy_flags(words, unit->flags, (const char *[]){"-D", "-U", NULL}, NULL);
}

GStrv library_unit_flags(const LibraryUnit *unit)
{
    GPtrArray *words = g_ptr_array_new();
    copy_unit_flags(words, unit);
    return strings_end(words);
}

/* As its users would write it: from the nearest folder that is searched. */
static char *spell_include(const Library *library, const char *file, GPtrArray *flags)
{
    g_autofree char *path = in_tree(library, file);
    const char *shortest = NULL;
    for (guint i = 0; i < flags->len; i++) {
        const char *flag = flags->pdata[i];
        const char *rest = NULL;
        if (g_str_has_prefix(flag, "-I"))
            rest = files_relative(flag + 2, path);
        if (rest && (!shortest || strlen(rest) < strlen(shortest)))
            shortest = rest;
    }
    if (shortest)
        return g_strdup(shortest);
    g_autofree char *folder = g_path_get_dirname(path);
    strings_add_once(flags, g_strconcat("-I", folder, NULL));
    return g_path_get_basename(path);
}

LibraryView library_view(const Library *library, const DriverCode *code)
{
    GPtrArray *flags = g_ptr_array_new(), *includes = g_ptr_array_new();
    const GPtrArray *calls = driver_code_calls(code), *files = driver_code_includes(code);
    const char *folder = workspace_tree(library->workspace);
    for (guint i = 0; i < calls->len; i++) {
        const Function *function = calls->pdata[i];
        const LibraryUnit *unit =
            library_find_unit(library, program_find_unit(library->program, function->unit)->file);
        if (!unit)
            continue;
        folder = unit->folder;
        copy_unit_flags(flags, unit);
    }
    for (guint i = 0; i < files->len; i++)
        g_ptr_array_add(includes, spell_include(library, files->pdata[i], flags));
    return (LibraryView){strings_end(includes), strings_end(flags), folder};
}

void library_view_clear(LibraryView *view)
{
    g_strfreev(view->includes);
    g_strfreev(view->flags);
}

static bool is_own_library(const Library *library, const char *flag)
{
    g_autofree char *prefix = g_strdup_printf("lib%s.", flag + strlen("-l"));
    for (uint32_t i = 0; i < program_n_modules(library->program); i++) {
        const Module *module = program_module(library->program, i);
        g_autofree char *name = g_path_get_basename(module->path);
        if (module->instrumented == INSTRUMENTED_FULLY && g_str_has_prefix(name, prefix))
            return true;
    }
    return false;
}

static void add_link_flags(const Library *library, GPtrArray *words, const char *path)
{
    g_autoptr(GKeyFile) file = g_key_file_new();
    g_key_file_load_from_file(file, path, 0, NULL);
    g_autofree char *folder = read_path(library, file, "link", "folder");
    g_auto(GStrv) inputs = read_words(file, "link", "inputs");
    if (!folder)
        return;
    copy_flags(words, inputs, (const char *[]){"-L", NULL}, folder);
    copy_flags(words, inputs, (const char *[]){"-l", NULL}, NULL);
    for (char **input = inputs; *input; input++) {
        bool is_library = g_str_has_suffix(*input, ".so") || g_str_has_suffix(*input, ".a");
        if (is_library && g_path_is_absolute(*input) &&
            !files_relative(workspace_tree(library->workspace), *input))
            strings_add_once(words, g_strdup(*input));
    }
}

GStrv library_link_flags(const Library *library)
{
    g_autofree char *folder =
        g_build_filename(workspace_keep_folder(library->workspace), "links", NULL);
    g_auto(GStrv) names = files_list(folder, NULL);
    GPtrArray *words = g_ptr_array_new();
    for (char **name = names; name && *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        add_link_flags(library, words, path);
    }
    for (guint i = words->len; i-- > 0;) {
        if (g_str_has_prefix(words->pdata[i], "-l") && is_own_library(library, words->pdata[i]))
            g_free(g_ptr_array_steal_index(words, i));
    }
    for (guint i = 0; i < library->units->len; i++) {
        if (((LibraryUnit *)library->units->pdata[i])->is_cxx)
            strings_add_once(words, g_strdup("-lstdc++"));
    }
    g_auto(GStrv) installed = system_libraries_find(library->program);
    for (char **flag = installed; *flag; flag++)
        strings_add_once(words, g_strdup(*flag));
    return strings_end(words);
}

/* The project's own archives come last, for what was not compiled from C: assembly, say. */
void library_add_link_words(const Library *library, const char *archive, GStrvBuilder *words)
{
    g_strv_builder_add_many(words, "-Wl,--start-group", archive, NULL);
    for (uint32_t i = 0; i < program_n_modules(library->program); i++) {
        const Module *module = program_module(library->program, i);
        g_autofree char *path =
            g_canonicalize_filename(module->path, program_root(library->program));
        if (module->kind == MODULE_ARCHIVE)
            g_strv_builder_add(words, path);
    }
    g_auto(GStrv) flags = library_link_flags(library);
    g_strv_builder_add_many(words, "-Wl,--end-group", "-Wl,--as-needed", NULL);
    g_strv_builder_addv(words, (const char **)flags);
}

void library_append_words(const Library *library, GString *text, char *const *words)
{
    for (; *words; words++) {
        g_autoptr(GString) word = g_string_new(*words);
        g_string_replace(word, workspace_tree(library->workspace), ".", 1);
        g_autofree char *quoted = syntax_shell_word(word->str);
        g_string_append_printf(text, " %s", quoted);
    }
}

static char *first_complaint(const char *output)
{
    static const char *const signs[] = {"undefined reference", "multiple definition", "error: "};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
        const char *sign = strstr(output, signs[i]);
        if (sign)
            return g_strndup(sign, strcspn(sign, "\n"));
    }
    return text_last_lines(output, 1);
}

bool library_run(const Library *library, const char *folder, const char *keep, GStrv argv,
                 GError **error)
{
    g_auto(GStrv) environment = workspace_environment(library->workspace);
    g_autofree char *keeping = NULL;
    if (keep)
        keeping = g_strconcat("VIVO_KEEP=", keep, NULL);
    else
        keeping = g_strdup("VIVO_KEEP"); /* unsets it */
    ProcessSpec spec = {.argv = (const char *const *)argv,
                        .cwd = folder,
                        .env = (const char *const *)environment,
                        .extra_env = (const char *[]){keeping, "LC_ALL=C", NULL}};
    ProcessStatus status;
    g_autofree char *output = NULL;
    if (!process_run(&spec, library->task, &status, &output, error))
        return false;
    g_autofree char *complaint = first_complaint(output);
    if (process_status_ok(&status))
        return true;
    VivoError code = status.signal ? VIVO_ERROR_ENVIRONMENT : VIVO_ERROR_USAGE;
    return error_set(error, code, "it does not build: %s", complaint);
}

static bool run_built(const Library *library, const char *folder, const char *keep,
                      GStrvBuilder *words, GError **error)
{
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return library_run(library, folder, keep, argv, error);
}

bool library_make_lazy(const Library *library, const char *from, const char *to, GError **error)
{
    g_autofree char *tool = install_lib_path("vivo-ir");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, tool, "lazy", from, to, NULL);
    return run_built(library, NULL, NULL, words, error);
}

bool library_compile_lazy(const Library *library, const LibraryView *view, const char *source,
                          const char *to, GError **error)
{
    g_autofree char *keep = g_strconcat(to, ".keep", NULL);
    g_autofree char *units = g_build_filename(keep, "units", NULL);
    g_autofree char *object = g_build_filename(keep, "unit.o", NULL);
    g_autofree char *support = install_lib_path("driver");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "vivo-cc", "-O1", "-w", "-c", source, "-o", object, "-I",
                            support, NULL);
    g_strv_builder_addv(words, (const char **)view->flags);
    if (!files_make_folder(units, error) || !run_built(library, view->folder, keep, words, error))
        return false;
    g_auto(GStrv) kept = files_list(units, error);
    if (!kept)
        return false;
    g_autofree char *bitcode = g_build_filename(units, kept[0], NULL);
    return library_make_lazy(library, bitcode, to, error) && files_remove(keep, error);
}

/* Adds the unit's object to `objects`, making it at `stem` if the build's does not serve. */
static bool add_object(const Library *library, const LibraryUnit *unit, bool lazy, const char *stem,
                       GStrvBuilder *objects, GError **error)
{
    if (unit->object && !lazy) {
        g_strv_builder_add(objects, unit->object);
        return true;
    }
    g_autofree char *bitcode = NULL;
    if (lazy)
        bitcode = g_strconcat(stem, ".bc", NULL);
    else
        bitcode = g_strdup(unit->bitcode);
    g_autofree char *object = g_strconcat(stem, ".o", NULL);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "vivo-cc");
    g_strv_builder_addv(words, (const char **)unit->flags);
    g_strv_builder_add_many(words, "-w", "-c", bitcode, "-o", object, NULL);
    g_strv_builder_add(objects, object);
    return (!lazy || library_make_lazy(library, unit->bitcode, bitcode, error)) &&
           run_built(library, unit->folder, NULL, words, error);
}

char *library_archive(const Library *library, bool lazy, GError **error)
{
    g_autofree char *folder = g_build_filename(workspace_records_folder(library->workspace),
                                               "drivers", lazy ? "lazy" : "plain", NULL);
    g_autofree char *archive = g_build_filename(folder, "library.a", NULL);
    g_autofree char *draft = g_build_filename(folder, "draft.a", NULL);
    if (g_file_test(archive, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&archive);
    if (!files_remove(folder, error) || !files_make_folder(folder, error))
        return NULL;
    if (lazy)
        task_report(library->task, TASK_STEP, "compiling the library with lazy store");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "ar", "qcs", draft, NULL);
    for (guint i = 0; i < library->units->len; i++) {
        const LibraryUnit *unit = library->units->pdata[i];
        g_autofree char *stem = g_strdup_printf("%s/%u", folder, i);
        if (unit->is_library && !add_object(library, unit, lazy, stem, words, error))
            return NULL;
    }
    if (!run_built(library, NULL, NULL, words, error))
        return NULL;
    if (g_rename(draft, archive) != 0) {
        error_set_errno(error, "%s: cannot write it", archive);
        return NULL;
    }
    return g_steal_pointer(&archive);
}
