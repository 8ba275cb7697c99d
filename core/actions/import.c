#include "core/actions/import.h"

#include <errno.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/findings/minimize/minimize.h"
#include "core/findings/triage/import.h"
#include "core/tagging/own_points.h"
#include "core/tagging/tag.h"
#include "plugins/wire/channel.h"

/* Each costs a run of the hosts that reach it. */
#define MAX_PROPOSALS 16

typedef struct {
    ActionContext context;
    Target *target;
    ImportResult *result;
} Import;

static void imported_file_clear(void *data)
{
    ImportedFile *file = data;
    g_free(file->path);
    g_free(file->problem);
}

void import_result_free(ImportResult *result)
{
    if (!result)
        return;
    g_array_unref(result->files);
    g_ptr_array_unref(result->points);
    g_free(result);
}

static FilesVerdict visit_file(const FilesEntry *entry, void *files, GError **error G_GNUC_UNUSED)
{
    if (entry->name[0] == '.')
        return FILES_SKIP;
    g_autofree char *folder = g_path_get_dirname(entry->path);
    g_autofree char *crashes = g_build_filename(folder, "crashes", NULL);
    g_autofree char *queue = g_build_filename(folder, "queue", NULL);
    bool in_afl_output =
        g_file_test(crashes, G_FILE_TEST_IS_DIR) && g_file_test(queue, G_FILE_TEST_IS_DIR);
    /* A resumed AFL++ keeps the earlier ones in crashes.DATE. */
    if (in_afl_output && !g_str_has_prefix(entry->name, "crashes"))
        return FILES_SKIP;
    if (g_file_test(entry->path, G_FILE_TEST_IS_REGULAR) && !g_str_equal(entry->name, "README.txt"))
        g_array_append_val(files, ((ImportedFile){.path = g_strdup(entry->path)}));
    return FILES_CONTINUE;
}

static bool list_files(const char *path, GArray *files, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_set(error, VIVO_ERROR_USAGE, "cannot read %s: %s", path, g_strerror(errno));
    if (S_ISREG(status.st_mode)) {
        g_array_append_val(files, ((ImportedFile){.path = g_strdup(path)}));
        return true;
    }
    if (!S_ISDIR(status.st_mode))
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s is neither a file nor a folder; save the bytes in a file", path);
    guint before = files->len;
    if (!files_walk(path, visit_file, files, error))
        return false;
    return files->len > before ||
           error_set(error, VIVO_ERROR_USAGE, "the folder %s holds no crash file", path);
}

static bool is_pending(const ImportedFile *file)
{
    return file->triage.news == TRIAGE_NOTHING && !file->problem;
}

static bool has_pending(const Import *import)
{
    const GArray *files = import->result->files;
    for (guint i = 0; i < files->len; i++) {
        if (is_pending(&g_array_index(files, ImportedFile, i)))
            return true;
    }
    return false;
}

/* NULL if the file has a problem, which is noted in it. */
static GBytes *read_file(ImportedFile *file)
{
    struct stat status;
    if (stat(file->path, &status) == 0 && status.st_size > CHANNEL_INPUT_MAX) {
        file->problem = g_strdup_printf("it is larger than the %u MiB that an input can be",
                                        CHANNEL_INPUT_MAX >> 20);
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    GBytes *content = files_read_bytes(file->path, &failure);
    if (!content)
        file->problem = g_strdup(failure->message);
    return content;
}

/* `config` has the point. */
static bool try_point(const Import *import, const Config *config, const char *name,
                      ImportForms forms, GError **error)
{
    const ActionContext *context = &import->context;
    g_autoptr(Point) point = point_new(import->target, config, name, error);
    if (!point)
        return false;
    /* A crash on invented state would be taken for the one that was reported. */
    if (point->invented && forms == IMPORT_AS_DATA)
        return true;
    task_report(context->task, TASK_STEP, "trying %s", name);
    const GArray *files = import->result->files;
    for (guint i = 0; i < files->len; i++) {
        ImportedFile *file = &g_array_index(files, ImportedFile, i);
        g_autoptr(GBytes) bytes = is_pending(file) ? read_file(file) : NULL;
        if (bytes && !triage_import(context->store, config, point, bytes, forms, &file->triage,
                                    context->task, error))
            return false;
    }
    g_ptr_array_add(import->result->points, g_strdup(name));
    return true;
}

static bool try_suggestion(const Import *import, const Suggestion *suggestion, ImportForms forms,
                           GError **error)
{
    const char *name = suggestion->function->display_name;
    g_autoptr(Config) config = own_point_preview(import->context.project, suggestion, error);
    if (!config)
        return false;
    if (!config_find_point(config, name))
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s is banned in " CONFIG_FILE_NAME "; tag it to try it", name);
    return try_point(import, config, name, forms, error);
}

static bool try_named_point(const Import *import, const char *name, GError **error)
{
    const ActionContext *context = &import->context;
    const ConfigPoint *tagged = tag_find_point(context->project, context->config, name, NULL);
    if (tagged)
        return try_point(import, context->config, tagged->name, IMPORT_ANY_FORM, error);
    const Program *program = target_program(import->target);
    const Function *function = program_find(program, name, error);
    if (!function)
        return false;
    g_autoptr(Suggestion) suggestion =
        suggestion_new_automatic(program, target_survey(import->target), function);
    if (!suggestion)
        return error_set(error, VIVO_ERROR_USAGE,
                         "vivo cannot tell how %s takes its input; say so with `vivo tag "
                         "FUNC --fuzz PARAMETERS`",
                         function->display_name);
    return try_suggestion(import, suggestion, IMPORT_ANY_FORM, error);
}

/* One point that does not work must not keep the file from the others. */
static bool pass_over(const Import *import, const GError *failure, GError **error)
{
    if (task_cancelled(import->context.task, error))
        return false;
    if (failure)
        task_report(import->context.task, TASK_WARNING, "%s", failure->message);
    return true;
}

static bool try_tagged_points(const Import *import, GError **error)
{
    const Config *config = import->context.config;
    for (size_t i = 0; i < config_point_count(config) && has_pending(import); i++) {
        g_autoptr(GError) failure = NULL;
        try_point(import, config, config_point(config, i)->name, IMPORT_AS_DATA, &failure);
        if (!pass_over(import, failure, error))
            return false;
    }
    return true;
}

static bool try_proposals(const Import *import, GError **error)
{
    const Config *config = import->context.config;
    g_autoptr(GPtrArray) proposed = tag_propose(import->target, config);
    for (guint i = 0, tried = 0; i < proposed->len && tried < MAX_PROPOSALS; i++) {
        const Suggestion *suggestion = proposed->pdata[i];
        if (!has_pending(import) || suggestion->driver ||
            own_point_is_banned(config, suggestion->function->display_name) ||
            tag_find_function(config, target_program(import->target), suggestion->function))
            continue;
        tried++;
        g_autoptr(GError) failure = NULL;
        try_suggestion(import, suggestion, IMPORT_AS_DATA, &failure);
        if (!pass_over(import, failure, error))
            return false;
    }
    return true;
}

/* A file that is too long for its point is excluded, but what matters of it seldom is. */
static bool minimize_excluded(const Import *import, GError **error)
{
    const ActionContext *context = &import->context;
    const GArray *files = import->result->files;
    for (guint i = 0; i < files->len; i++) {
        const TriageResult *triage = &g_array_index(files, ImportedFile, i).triage;
        if (triage->news != TRIAGE_NEW)
            continue;
        g_autoptr(Finding) finding = finding_load(context->store, triage->id, error);
        if (!finding)
            return false;
        g_autoptr(GError) failure = NULL;
        MinimizeResult result;
        if (finding->state == FINDING_EXCLUDED)
            minimize_finding(context->store, finding, import->target, context->config, &result,
                             context->task, &failure);
        if (!pass_over(import, failure, error))
            return false;
    }
    return true;
}

static bool import_files(const Import *import, const char *point, GError **error)
{
    if (point && !try_named_point(import, point, error))
        return false;
    if (!point && (!try_tagged_points(import, error) || !try_proposals(import, error)))
        return false;
    return action_refresh(&import->context, error) && minimize_excluded(import, error);
}

ImportResult *action_import(const ActionContext *context, const char *const *paths,
                            const char *point, GError **error)
{
    g_autoptr(ImportResult) result = g_new(ImportResult, 1);
    result->files = g_array_new(false, false, sizeof(ImportedFile));
    g_array_set_clear_func(result->files, imported_file_clear);
    result->points = g_ptr_array_new_with_free_func(g_free);
    for (; *paths; paths++) {
        if (!list_files(*paths, result->files, error))
            return NULL;
    }
    g_autoptr(Target) target = action_build_to_extent(context, SUITE_ALL, error);
    /* A first build adds the hosts that it finds. */
    g_autoptr(Config) config = target ? project_load_config(context->project, error) : NULL;
    if (!config)
        return NULL;
    Import import = {*context, target, result};
    import.context.config = config;
    return import_files(&import, point, error) ? g_steal_pointer(&result) : NULL;
}
