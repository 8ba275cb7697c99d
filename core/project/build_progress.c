#include "core/project/build_progress.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/base/ticker.h"
#include "core/project/names.h"

#define LOOK_EVERY_US 500000

struct BuildProgress {
    Task *task;
    char *units;
    GHashTable *seen;     /* the names in that folder that have been looked at */
    GHashTable *compiled; /* sources */
    unsigned n_sources;   /* in the tree, or 0 */
    Ticker *ticker;
};

static void note_unit(BuildProgress *progress, const char *name)
{
    g_autofree char *path = g_build_filename(progress->units, name, NULL);
    g_autoptr(GKeyFile) unit = g_key_file_new();
    g_key_file_load_from_file(unit, path, G_KEY_FILE_NONE, NULL);
    char *source = g_key_file_get_value(unit, "unit", "source", NULL);
    if (source)
        g_hash_table_add(progress->compiled, source);
}

static void report(const BuildProgress *progress)
{
    unsigned count = g_hash_table_size(progress->compiled);
    /* A build seldom compiles all of the tree's sources, and may generate others. */
    if (count == 0)
        task_set_progress(progress->task, "nothing compiled yet");
    else if (count <= progress->n_sources)
        task_set_progress(progress->task, "compiled %u of the tree's %u source%s", count,
                          progress->n_sources, text_plural(progress->n_sources));
    else
        task_set_progress(progress->task, "compiled %u source%s", count, text_plural(count));
}

static void look(void *data)
{
    BuildProgress *progress = data;
    g_auto(GStrv) names = files_list(progress->units, NULL);
    for (char **name = names; name && *name; name++) {
        if (g_str_has_suffix(*name, ".ini") && g_hash_table_add(progress->seen, g_strdup(*name)))
            note_unit(progress, *name);
    }
    report(progress);
}

BuildProgress *build_progress_new(const char *keep, const Manifest *sources, Task *task)
{
    BuildProgress *progress = g_new(BuildProgress, 1);
    *progress = (BuildProgress){
        .task = task,
        .units = g_build_filename(keep, "units", NULL),
        .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .compiled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    for (size_t i = 0; i < manifest_count(sources); i++)
        progress->n_sources += name_is_unit(manifest_entry(sources, i)->relative);
    g_auto(GStrv) earlier = files_list(progress->units, NULL);
    for (char **name = earlier; name && *name; name++)
        g_hash_table_add(progress->seen, g_strdup(*name));
    progress->ticker = ticker_new(LOOK_EVERY_US, look, progress);
    return progress;
}

void build_progress_free(BuildProgress *progress)
{
    if (!progress)
        return;
    ticker_free(progress->ticker);
    g_hash_table_unref(progress->compiled);
    g_hash_table_unref(progress->seen);
    g_free(progress->units);
    g_free(progress);
}
