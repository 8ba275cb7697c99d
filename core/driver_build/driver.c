#include "core/driver_build/driver.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/file_lock.h"
#include "core/base/hash.h"
#include "core/base/install.h"
#include "core/driver_build/library.h"

/* In a driver's folder, written last: "plain", "lazy", or a line break and why it failed. */
#define VERDICT "verdict.txt"

typedef struct {
    const Workspace *workspace;
    Task *task;
    Program *program; /* these three are made for the first driver that is missing */
    Library *library;
    FileLock *lock;
} DriverBuilder;

static void builder_clear(DriverBuilder *builder)
{
    library_free(builder->library);
    g_clear_pointer(&builder->program, program_free);
    g_clear_pointer(&builder->lock, file_lock_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DriverBuilder, builder_clear)

uint64_t driver_hash(const ConfigPoint *point, uint64_t seed)
{
    seed = hash_bytes(seed, point->name, strlen(point->name) + 1);
    for (size_t i = 0; i < point->driver.count; i++) {
        const char *line = point->driver.items[i].text;
        seed = hash_bytes(seed, line, strlen(line) + 1);
    }
    return seed;
}

static bool has_same_driver(const Config *config, const ConfigPoint *point)
{
    const ConfigPoint *other = config ? config_find_point(config, point->name) : NULL;
    return other && driver_hash(other, 0) == driver_hash(point, 0);
}

uint64_t drivers_hash(const Config *config, const Config *except, uint64_t seed)
{
    for (size_t i = 0; config && i < config_point_count(config); i++) {
        const ConfigPoint *point = config_point(config, i);
        if (point->driver.count && !has_same_driver(except, point))
            seed = driver_hash(point, seed);
    }
    return seed;
}

char *drivers_proposed_path(const Workspace *workspace)
{
    return g_build_filename(workspace_records_folder(workspace), "proposed-drivers.conf", NULL);
}

Config *drivers_load_proposed(const Workspace *workspace)
{
    g_autofree char *path = drivers_proposed_path(workspace);
    size_t size;
    g_autofree char *text = files_read(path, &size, NULL);
    return text ? config_parse(text, size, NULL) : NULL;
}

static char *drivers_folder(const Workspace *workspace)
{
    return g_build_filename(workspace_records_folder(workspace), "drivers", NULL);
}

static char *source_path(const char *root, const char *name)
{
    return g_strdup_printf("%s/" DRIVER_SOURCES "/%s.c", root, name);
}

static bool put_source(const char *path, const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *old = files_read(path, NULL, NULL);
    return g_strcmp0(old, text) == 0 ||
           (files_make_folder(folder, error) && files_write(path, text, -1, error));
}

/* Another plan or revision may have left its source there. The tree's may be being compiled. */
static void show_source(const DriverBuilder *builder, const Driver *driver)
{
    g_autofree char *kept = g_strconcat(driver->executable, ".c", NULL);
    g_autofree char *text = files_read(kept, NULL, NULL);
    g_autofree char *folder = drivers_folder(builder->workspace);
    g_autofree char *in_tree = source_path(workspace_tree(builder->workspace), driver->name);
    g_autofree char *in_project =
        source_path(project_root(workspace_project(builder->workspace)), driver->name);
    if (!text || !put_source(in_project, text, NULL) || files_equal(kept, in_tree))
        return;
    g_autoptr(FileLock) lock = NULL;
    if (!builder->lock)
        lock = file_lock_try(folder, FILE_LOCK_EXCLUSIVE, NULL);
    if (builder->lock || lock)
        put_source(in_tree, text, NULL);
}

static bool builder_prepare(DriverBuilder *builder, GError **error)
{
    if (builder->library)
        return true;
    g_autofree char *folder = drivers_folder(builder->workspace);
    if (!files_make_folder(folder, error))
        return false;
    builder->lock = file_lock_new(folder, FILE_LOCK_EXCLUSIVE, builder->task, error);
    if (!builder->lock)
        return false;
    builder->program = program_load(workspace_tree(builder->workspace), builder->task, error);
    if (!builder->program)
        return false;
    builder->library = library_new(builder->workspace, builder->program, builder->task);
    return true;
}

static bool compile(const DriverBuilder *builder, const DriverCode *code, const char *executable,
                    GError **error)
{
    bool lazy = driver_code_is_lazy(code);
    g_auto(LibraryView) view = library_view(builder->library, code);
    g_autofree char *text = driver_code_host(code, (const char *const *)view.includes);
    g_autofree char *kept = g_strconcat(executable, ".c", NULL);
    g_autofree char *source =
        source_path(workspace_tree(builder->workspace), driver_code_name(code));
    g_autofree char *bitcode = NULL;
    if (lazy && driver_code_unit(code))
        bitcode = g_strconcat(executable, ".bc", NULL);
    g_autofree char *archive = library_archive(builder->library, lazy, error);
    if (!archive || !files_write(kept, text, -1, error) || !put_source(source, text, error) ||
        (bitcode && !library_compile_lazy(builder->library, &view, source, bitcode, error)))
        return false;
    g_autofree char *support = install_lib_path("driver");
    g_autofree char *runtime = install_lib_path("vivo-lazy.o");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "vivo-cc", "-O1", "-Wno-everything",
                            "-Werror=implicit-function-declaration", "-Werror=int-conversion", "-I",
                            support, bitcode ? bitcode : source, "-o", executable, NULL);
    if (lazy)
        g_strv_builder_add(words, runtime);
    g_strv_builder_addv(words, (const char **)view.flags);
    library_add_link_words(builder->library, archive, words);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return library_run(builder->library, view.folder, NULL, argv, error);
}

/* Returns the verdict. A fault of the plan is one, and a fault of the machine is an error. */
static char *build(const DriverBuilder *builder, const ConfigPoint *point, const char *executable,
                   GError **error)
{
    task_report(builder->task, TASK_STEP, "compiling the driver %s", point->name);
    g_autoptr(GError) problem = NULL;
    g_autoptr(DriverCode) code =
        driver_code_new(builder->program, point->name, &point->driver, &problem);
    if (code && compile(builder, code, executable, &problem))
        return g_strdup(driver_code_is_lazy(code) ? "lazy" : "plain");
    if (problem->code == VIVO_ERROR_USAGE)
        return g_strconcat("\n", problem->message, NULL);
    g_propagate_error(error, g_steal_pointer(&problem));
    return NULL;
}

/* A verdict that names a line of vivo.conf would outlast a move of that line. */
static char *read_verdict(const char *path, bool building)
{
    char *verdict = files_read(path, NULL, NULL);
    if (verdict && building && g_str_has_prefix(verdict, "\n" CONFIG_FILE_NAME))
        g_clear_pointer(&verdict, g_free);
    return verdict;
}

static Driver *open_driver(DriverBuilder *builder, const ConfigPoint *point, bool building,
                           GError **error)
{
    g_autofree char *folder = g_strdup_printf("%s/drivers/%016" G_GINT64_MODIFIER "x",
                                              workspace_records_folder(builder->workspace),
                                              driver_hash(point, hash_text(VIVO_VERSION)));
    g_autofree char *path = g_build_filename(folder, VERDICT, NULL);
    g_autofree char *executable = g_build_filename(folder, point->name, NULL);
    g_autofree char *verdict = read_verdict(path, building);
    if (!verdict && (!building || !builder_prepare(builder, error)))
        return NULL;
    /* Another vivo may have built it while this one waited for the lock. */
    if (!verdict)
        verdict = read_verdict(path, building);
    if (!verdict) {
        if (!files_make_folder(folder, error))
            return NULL;
        verdict = build(builder, point, executable, error);
        if (!verdict || !files_write(path, verdict, -1, error))
            return NULL;
    }
    Driver *driver = g_new(Driver, 1);
    *driver = (Driver){.name = g_strdup(point->name), .is_lazy = g_str_equal(verdict, "lazy")};
    if (*verdict == '\n')
        driver->failure = g_strdup(verdict + 1);
    else
        driver->executable = g_steal_pointer(&executable);
    return driver;
}

static void driver_free(void *data)
{
    Driver *driver = data;
    g_free(driver->name);
    g_free(driver->executable);
    g_free(driver->failure);
    g_free(driver);
}

static Driver *add_driver(GPtrArray *drivers, DriverBuilder *builder, const ConfigPoint *point,
                          bool building, GError **error)
{
    Driver *driver = open_driver(builder, point, building, error);
    if (!driver)
        return NULL;
    if (driver->executable)
        show_source(builder, driver);
    g_ptr_array_add(drivers, driver);
    return driver;
}

GPtrArray *drivers_open(const Workspace *workspace, const Config *config, const Config *proposed,
                        bool building, Task *task, GError **error)
{
    g_auto(DriverBuilder) builder = {.workspace = workspace, .task = task};
    g_autoptr(GPtrArray) drivers = g_ptr_array_new_with_free_func(driver_free);
    for (size_t i = 0; proposed && i < config_point_count(proposed); i++) {
        const ConfigPoint *point = config_point(proposed, i);
        const ConfigPoint *written = config_find_point(config, point->name);
        if (written && written->driver.count && !has_same_driver(proposed, written))
            continue;
        Driver *driver = add_driver(drivers, &builder, point, building, error);
        if (!driver)
            return NULL;
        driver->is_guessed = true;
    }
    for (size_t i = 0; i < config_point_count(config); i++) {
        const ConfigPoint *point = config_point(config, i);
        if (!point->driver.count || has_same_driver(proposed, point))
            continue;
        Driver *driver = add_driver(drivers, &builder, point, building, error);
        if (!driver)
            return NULL;
        driver->is_guessed = point->automatic.text != NULL;
    }
    return g_steal_pointer(&drivers);
}

char *driver_standalone_source(const Driver *driver)
{
    g_autofree char *path = g_strconcat(driver->executable, ".c", NULL);
    g_autofree char *header_path = install_lib_path("driver/vivo_fuzz.h");
    if (driver->is_lazy || !path)
        return NULL;
    g_autofree char *source = files_read(path, NULL, NULL);
    g_autofree char *header = files_read(header_path, NULL, NULL);
    if (!source || !header)
        return NULL;
    GString *text = g_string_new(source);
    g_string_replace(text, "#include \"vivo_fuzz.h\"\n", header, 1);
    g_string_replace(text, "#pragma once\n", "", 1);
    g_string_replace(text, "\nint main(void)\n", "\nint driver_main(void)\n", 1);
    return g_string_free(text, false);
}
