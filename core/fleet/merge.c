#include "core/fleet/merge.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/findings/triage/triage.h"
#include "core/project/project.h"
#include "core/store/corpus.h"

#define REPORT_EVERY_SEEDS 10000

static Store *open_other(const char *folder, GError **error)
{
    g_autofree char *state = g_build_filename(folder, PROJECT_STATE_NAME, NULL);
    if (store_exists(state))
        return store_open_copy(state, error);
    if (store_exists(folder))
        return store_open_copy(folder, error);
    error_set(error, VIVO_ERROR_USAGE,
              "%s holds no store; name a project that has been fuzzed, its " PROJECT_STATE_NAME
              " folder, or a snapshot",
              folder);
    return NULL;
}

static bool has_sound_values(const PortableSeed *seed)
{
    g_autoptr(ArgValues) values =
        arg_values_load(g_bytes_get_data(seed->values, NULL), g_bytes_get_size(seed->values), NULL);
    return values != NULL;
}

static bool add_batch(Store *store, const GPtrArray *seeds, MergeGain *gain, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok = true;
    unsigned n_added = 0;
    for (guint i = 0; ok && i < seeds->len; i++) {
        bool added = false;
        if (has_sound_values(seeds->pdata[i]))
            ok = corpus_add_merged(store, seeds->pdata[i], &added, error);
        if (added)
            n_added++;
    }
    if (!store_end(store, ok, error))
        return false;
    gain->seeds += n_added;
    return true;
}

static bool merge_seeds(Store *store, Store *other, MergeGain *gain, Task *task, GError **error)
{
    int64_t last_id = 0;
    unsigned n_read = 0;
    unsigned n_reported = 0;
    while (!task_cancelled(task, error)) {
        g_autoptr(GPtrArray) seeds = corpus_next_batch(other, last_id, error);
        if (!seeds)
            return false;
        if (seeds->len == 0)
            return true;
        if (!add_batch(store, seeds, gain, error))
            return false;
        last_id = ((const PortableSeed *)seeds->pdata[seeds->len - 1])->id;
        n_read += seeds->len;
        if (n_read - n_reported >= REPORT_EVERY_SEEDS) {
            task_report(task, TASK_STEP, "merging seeds (%u so far)", n_read);
            n_reported = n_read;
        }
        store_give_way(store);
    }
    return false;
}

bool merge_from(Store *store, const char *folder, MergeGain *gain, Task *task, GError **error)
{
    g_autoptr(Store) other = open_other(folder, error);
    unsigned findings = 0;
    if (!other || !triage_merge(store, other, &findings, task, error))
        return false;
    gain->findings += findings;
    return merge_seeds(store, other, gain, task, error);
}

bool merge_write_snapshot(Store *store, const char *folder, GError **error)
{
    if (project_is_state_folder(folder) && store_exists(folder))
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s holds a project's own store; put the snapshot elsewhere", folder);
    return store_snapshot(store, folder, error);
}
