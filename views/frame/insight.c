#include "views/frame/insight.h"

#include "core/store/corpus.h"

enum {
    MOST_BLOCKERS = 2000
};

Lens lens_copy(Lens lens)
{
    return (Lens){g_strdup(lens.point), lens.seed, g_strdup(lens.finding),
                  lens.path ? g_array_ref(lens.path) : NULL};
}

void lens_clear(Lens *lens)
{
    g_free((char *)lens->point);
    g_free((char *)lens->finding);
    g_clear_pointer(&lens->path, g_array_unref);
    *lens = (Lens){0};
}

void insight_free(void *data)
{
    Insight *insight = data;
    lens_clear(&insight->lens);
    if (insight->overlay != insight->overall)
        overlay_free(insight->overlay);
    g_clear_pointer(&insight->overall, overlay_free);
    g_clear_pointer(&insight->blockers, g_ptr_array_unref);
    g_clear_pointer(&insight->indirect_calls, g_array_unref);
    g_clear_pointer(&insight->progress, g_hash_table_unref);
    g_free(insight);
}

/* A campaign that resumes counts from the host's blocks again until its seeds have run. */
static void fill_dips(GArray *progress)
{
    Progress *rows = (Progress *)progress->data;
    for (unsigned i = 1; i + 1 < progress->len; i++)
        rows[i].blocks =
            MAX(rows[i].blocks, MIN(rows[i - 1].blocks, rows[progress->len - 1].blocks));
}

static bool read_progress(const Work *work, Insight *insight, GError **error)
{
    insight->progress =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (size_t i = 0; i < config_point_count(work->config); i++) {
        const char *name = config_point(work->config, i)->name;
        /* The first signature is slow to read, which must not happen while drawing. */
        const Function *function = program_find(reach_program(work->reach), name, NULL);
        if (function)
            program_signature(reach_program(work->reach), function);
        GArray *progress = corpus_progress(work->store, name, error);
        if (!progress)
            return false;
        fill_dips(progress);
        g_hash_table_insert(insight->progress, g_strdup(name), progress);
    }
    return true;
}

bool insight_read(const Work *work, void *data, GError **error)
{
    Insight *insight = data;
    Reach *reach = work->reach;
    if (!reach_refresh(reach, work->config, work->store, error))
        return false;
    if (!insight->forced && insight->revision == reach_revision(reach))
        return true;
    const Lens *lens = &insight->lens;
    const char *point = lens->point ? reach_find_point(reach, lens->point, NULL) : NULL;
    insight->revision = reach_revision(reach);
    insight->overall = overlay_new(reach, NULL);
    insight->overlay = lens->path            ? overlay_new_path(reach, point, lens->path)
                       : lens->seed && point ? overlay_new_seed(reach, lens->seed)
                       : point               ? overlay_new(reach, point)
                                             : insight->overall;
    insight->blockers = blockers_find(reach, point, MOST_BLOCKERS);
    insight->indirect_calls = g_array_copy((GArray *)reach_indirect_calls(reach));
    return read_progress(work, insight, error);
}
