#include "tui/cli/new_seeds.h"

#include <inttypes.h>

#include "core/actions/seed_drafts.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/syntax.h"
#include "core/coverage/overlay.h"
#include "core/program/blocks.h"
#include "tui/cli/coverage_command.h"
#include "tui/cli/output.h"
#include "tui/cli/progress.h"

typedef struct {
    Invocation *call;
    CoverageCommand *command;
    ActionContext context;
    SeedDraft *draft;
    GArray *known;
    json_t *results;
} Adding;

static void adding_clear(Adding *adding)
{
    seed_draft_free(adding->draft);
    g_clear_pointer(&adding->known, g_array_unref);
    json_decref(adding->results);
    coverage_command_free(adding->command);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Adding, adding_clear)

static bool begin(Adding *adding, int64_t seed, GError **error)
{
    Invocation *call = adding->call;
    CoverageCommand *command = adding->command = coverage_command_open(call, call->argv[0], error);
    if (!command)
        return false;
    adding->context = (ActionContext){call->project, command->config, command->store, call->task};
    g_autoptr(Overlay) overlay = overlay_new(command->reach, NULL);
    adding->known = overlay_covered_blocks(overlay);
    adding->results = json_array();
    adding->draft = seed_draft_new(&adding->context, command->target, command->point, seed, error);
    return adding->draft != NULL;
}

static json_t *run_to_json(const SeedRun *run, const char *file)
{
    return json_pack("{so so so si si so sb}", "file", output_json_text(file), "seed",
                     run->seed ? json_integer(run->seed) : json_null(), "finding",
                     output_json_text(run->finding ? run->finding->id : NULL), "blocks",
                     run->blocks->len, "new_blocks", run->new_blocks->len, "warning",
                     output_json_text(run->warning), "repaired", run->is_repaired);
}

static void print_way_to_path(const SeedRun *run, const Program *program)
{
    const Function *function =
        program_function(program, program_block(program, run->landmark)->function);
    g_autofree char *name = syntax_shell_word(function->display_name);
    if (run->finding)
        output_line("next: vivo show %s", run->finding->id);
    else
        output_line("its path: vivo graph cfg %s --seed %" PRId64, name, run->seed);
}

/* `file` is NULL for the edited one. */
static bool run_file(Adding *adding, const char *file, bool is_alone, GError **error)
{
    g_autoptr(SeedRun) run =
        seed_draft_run(&adding->context, adding->draft, file, adding->known, error);
    if (!run)
        return false;
    g_autoptr(GArray) before = adding->known;
    adding->known = blocks_union(before, run->blocks);
    if (run->finding && run->finding->state == FINDING_OPEN)
        adding->call->status = 1;
    json_array_append_new(adding->results, run_to_json(run, file));
    if (adding->call->json)
        return true;
    const Program *program = target_program(adding->command->target);
    g_autofree char *outcome = seed_run_describe(run, program);
    g_autofree char *text = g_strjoin("; ", outcome, run->warning, NULL);
    output_line("%s%s%s", is_alone ? "" : file, is_alone ? "" : ": ", text);
    if (is_alone)
        print_way_to_path(run, program);
    return true;
}

static void finish(Adding *adding)
{
    if (adding->call->json)
        output_json(g_steal_pointer(&adding->results));
}

static FilesVerdict visit_file(const FilesEntry *entry, void *paths, GError **error G_GNUC_UNUSED)
{
    if (entry->name[0] == '.')
        return FILES_SKIP;
    if (g_file_test(entry->path, G_FILE_TEST_IS_REGULAR))
        g_ptr_array_add(paths, g_strdup(entry->path));
    return FILES_CONTINUE;
}

static bool list_files(GPtrArray *paths, const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return files_walk(path, visit_file, paths, error);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return error_set(error, VIVO_ERROR_USAGE, "there is no file %s to add as a seed", path);
    g_ptr_array_add(paths, g_strdup(path));
    return true;
}

bool new_seeds_add(Invocation *call, char **files, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    bool ok = true;
    for (size_t i = 0; ok && files[i]; i++)
        ok = list_files(paths, files[i], error);
    for (int i = 1; ok && i < call->argc; i++)
        ok = list_files(paths, call->argv[i], error);
    if (ok && paths->len == 0)
        return error_set(error, VIVO_ERROR_USAGE, "%s holds no file to add as a seed", files[0]);
    g_auto(Adding) adding = {.call = call};
    ok = ok && begin(&adding, 0, error);
    for (unsigned i = 0; ok && i < paths->len; i++)
        ok = run_file(&adding, paths->pdata[i], paths->len == 1, error);
    if (ok)
        finish(&adding);
    return ok;
}

bool new_seeds_edit(Invocation *call, const char *seed, GError **error)
{
    gint64 id = 0;
    if (!g_str_equal(seed, "host") && !g_ascii_string_to_signed(seed, 10, 1, G_MAXINT64, &id, NULL))
        return error_set(error, VIVO_ERROR_USAGE,
                         "--edit takes the number of a seed, or `host`, not \"%s\"", seed);
    g_auto(Adding) adding = {.call = call};
    if (!begin(&adding, id, error) || !seed_draft_write(adding.draft, call->project, error))
        return false;
    progress_clear();
    bool changed;
    if (!seed_draft_edit(adding.draft, call->project, &changed, error))
        return false;
    if (changed && !run_file(&adding, NULL, true, error)) {
        g_prefix_error(error,
                       "the seed is not added, and --add takes its file once it is mended: ");
        return false;
    }
    if (!changed && !call->json)
        output_line("the seed is unchanged");
    finish(&adding);
    return true;
}
