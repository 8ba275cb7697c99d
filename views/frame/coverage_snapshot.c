#include "views/frame/coverage_snapshot.h"

#include "core/store/corpus.h"

enum {
    MOST_BLOCKERS = 2000
};

CoverageFilter coverage_filter_copy(CoverageFilter coverage_filter)
{
    return (CoverageFilter){g_strdup(coverage_filter.point), coverage_filter.seed,
                            g_strdup(coverage_filter.finding),
                            coverage_filter.path ? g_array_ref(coverage_filter.path) : NULL};
}

void coverage_filter_clear(CoverageFilter *coverage_filter)
{
    g_free((char *)coverage_filter->point);
    g_free((char *)coverage_filter->finding);
    g_clear_pointer(&coverage_filter->path, g_array_unref);
    *coverage_filter = (CoverageFilter){0};
}

void coverage_snapshot_free(void *data)
{
    CoverageSnapshot *snapshot = data;
    coverage_filter_clear(&snapshot->coverage_filter);
    if (snapshot->overlay != snapshot->overall)
        overlay_free(snapshot->overlay);
    g_clear_pointer(&snapshot->overall, overlay_free);
    g_clear_pointer(&snapshot->blockers, g_ptr_array_unref);
    g_clear_pointer(&snapshot->indirect_calls, g_array_unref);
    g_clear_pointer(&snapshot->progress, g_hash_table_unref);
    g_free(snapshot);
}

/* A campaign that resumes counts from the host's blocks again until its seeds have run. */
static void fill_dips(GArray *progress)
{
    Progress *rows = (Progress *)progress->data;
    for (unsigned i = 1; i + 1 < progress->len; i++)
        rows[i].blocks =
            MAX(rows[i].blocks, MIN(rows[i - 1].blocks, rows[progress->len - 1].blocks));
}

static bool read_progress(const JobContext *context, CoverageSnapshot *snapshot, GError **error)
{
    snapshot->progress =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < config_point_count(context->config); i++) {
        const char *name = config_point(context->config, i)->name;
        /* The first signature is slow to read, which must not happen while drawing. */
        const Function *function = program_find(reach_program(context->reach), name, NULL);
        if (function)
            program_signature(reach_program(context->reach), function);
        GArray *progress = corpus_progress(context->store, name, error);
        if (!progress)
            return false;
        fill_dips(progress);
        g_hash_table_insert(snapshot->progress, g_strdup(name), progress);
    }
    return true;
}

/* The first names of a file's cases are slow to read, which must not happen while drawing. */
static void read_case_names(const Program *program, const GPtrArray *blockers)
{
    for (unsigned i = 0; i < blockers->len; i++) {
        const Blocker *blocker = blockers->pdata[i];
        program_is_switch(program, program_block(program, blocker->block));
    }
}

bool coverage_snapshot_read(const JobContext *context, void *data, GError **error)
{
    CoverageSnapshot *snapshot = data;
    Reach *reach = context->reach;
    if (!reach_refresh(reach, context->config, context->store, error))
        return false;
    if (!snapshot->forced && snapshot->revision == reach_revision(reach))
        return true;
    const CoverageFilter *coverage_filter = &snapshot->coverage_filter;
    const char *point = NULL;
    if (coverage_filter->point)
        point = reach_find_point(reach, coverage_filter->point, NULL);
    snapshot->revision = reach_revision(reach);
    snapshot->overall = overlay_new(reach, NULL);
    if (coverage_filter->path)
        snapshot->overlay = overlay_new_path(reach, point, coverage_filter->path);
    else if (coverage_filter->seed && point)
        snapshot->overlay = overlay_new_seed(reach, coverage_filter->seed);
    else if (point)
        snapshot->overlay = overlay_new(reach, point);
    else
        snapshot->overlay = snapshot->overall;
    snapshot->blockers = blockers_find(reach, point, MOST_BLOCKERS);
    read_case_names(reach_program(reach), snapshot->blockers);
    snapshot->indirect_calls = g_array_copy((GArray *)reach_indirect_calls(reach));
    return read_progress(context, snapshot, error);
}
