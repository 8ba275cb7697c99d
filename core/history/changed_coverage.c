#include "core/history/changed_coverage.h"

#include "core/coverage/overlay.h"
#include "core/findings/record/finding.h"
#include "core/history/changed_lines.h"

static void changed_file_free(void *data)
{
    ChangedFile *file = data;
    g_free(file->name);
    for (ChangeState state = 0; state < CHANGE_STATE_COUNT; state++)
        g_array_unref(file->lines[state]);
    g_free(file);
}

static ChangedFile *add_file(GPtrArray *files, const char *name)
{
    ChangedFile *file = g_new(ChangedFile, 1);
    file->name = g_strdup(name);
    for (ChangeState state = 0; state < CHANGE_STATE_COUNT; state++)
        file->lines[state] = g_array_new(false, false, sizeof(uint32_t));
    g_ptr_array_add(files, file);
    return file;
}

static void mark_frame(const Program *program, const GArray *lines, const Frame *frame,
                       bool *crashed)
{
    for (guint i = 0; frame->file && i < lines->len; i++) {
        const SourceLine *line = &g_array_index(lines, SourceLine, i);
        if (line->line == frame->line &&
            g_str_equal(program_function(program, line->file)->file, frame->file))
            crashed[line->block] = true;
    }
}

/* An input that crashes is no seed, so a line that always crashes would pass for uncovered. */
static bool mark_crashes(const Target *target, Store *store, const GArray *lines, bool *crashed,
                         GError **error)
{
    g_auto(GStrv) ids = findings_list_open(store, NULL, error);
    for (char **id = ids; id && *id; id++) {
        g_autoptr(Finding) finding = finding_load(store, *id, error);
        if (!finding)
            return false;
        const GPtrArray *stack = finding_best_input(finding)->report->stack;
        for (guint i = 0; !finding->untested && i < stack->len; i++)
            mark_frame(target_program(target), lines, stack->pdata[i], crashed);
    }
    return ids != NULL;
}

static ChangeState state_of(const Overlay *overlay, const bool *crashed, uint32_t block)
{
    const BlockView *view = overlay_block(overlay, block);
    if (view->seeds > 0 || view->state == STATE_GAINED || crashed[block])
        return CHANGE_FUZZED;
    return view->state == STATE_HOST ? CHANGE_HOST_ONLY : CHANGE_UNCOVERED;
}

static GPtrArray *sort_lines(const Overlay *overlay, const GArray *lines, const bool *crashed)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(changed_file_free);
    ChangedFile *file = NULL;
    for (guint i = 0; i < lines->len;) {
        const SourceLine *line = &g_array_index(lines, SourceLine, i);
        const char *name = program_function(overlay_program(overlay), line->file)->file;
        if (!file || !g_str_equal(file->name, name))
            file = add_file(files, name);
        ChangeState best = CHANGE_UNCOVERED;
        for (guint end = source_lines_next(lines, i); i < end; i++) {
            ChangeState state =
                state_of(overlay, crashed, g_array_index(lines, SourceLine, i).block);
            best = MIN(best, state);
        }
        g_array_append_val(file->lines[best], line->line);
    }
    return files;
}

GPtrArray *changed_coverage_measure(Target *target, const Config *config, Store *store,
                                    const char *revision, Task *task, GError **error)
{
    const Program *program = target_program(target);
    g_autoptr(GArray) lines = changed_lines_find(workspace_project(target_workspace(target)),
                                                 program, revision, task, error);
    g_autoptr(Reach) reach = reach_new(target);
    g_autofree bool *crashed = g_new0(bool, program_n_blocks(program) + 1);
    if (!lines || !reach_refresh(reach, config, store, error) ||
        !mark_crashes(target, store, lines, crashed, error))
        return NULL;
    g_autoptr(Overlay) overlay = overlay_new(reach, NULL);
    return sort_lines(overlay, lines, crashed);
}

unsigned changed_coverage_count(const GPtrArray *files, ChangeState state)
{
    unsigned count = 0;
    for (guint i = 0; i < files->len; i++)
        count += ((const ChangedFile *)files->pdata[i])->lines[state]->len;
    return count;
}
