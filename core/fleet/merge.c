#include "core/fleet/merge.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/findings/triage/triage.h"
#include "core/project/project.h"
#include "core/store/corpus.h"

static Store *open_other(const char *folder, GError **error)
{
    g_autofree char *state = g_build_filename(folder, PROJECT_STATE_NAME, NULL);
    if (store_exists(state))
        return store_open(state, error);
    if (store_exists(folder))
        return store_open(folder, error);
    error_set(error, VIVO_ERROR_USAGE,
              "%s holds no store; name a project that has been fuzzed, its " PROJECT_STATE_NAME
              " folder, or a snapshot",
              folder);
    return NULL;
}

static bool count_seeds(Store *store, int64_t *count, GError **error)
{
    g_autoptr(Query) query = store_query(store, "SELECT count(*) FROM seeds", "");
    *count = query_next(query) ? query_int(query, 0) : 0;
    return query_finish(query, error);
}

/* Traces stay behind: they are of another build. */
static bool copy_seeds(Store *store, Store *other, GError **error)
{
    static char origin[] = "merged";
    g_autoptr(Query) theirs =
        store_query(other, "SELECT point, arguments FROM seeds ORDER BY id", "");
    while (query_next(theirs)) {
        g_autoptr(GBytes) values = query_bytes(theirs, 1);
        g_autoptr(ArgValues) sound =
            values ? arg_values_load(g_bytes_get_data(values, NULL), g_bytes_get_size(values), NULL)
                   : NULL;
        if (sound && !corpus_add(store, query_text(theirs, 0), 0,
                                 &(Seed){.origin = origin, .values = values}, error))
            return false;
    }
    return query_finish(theirs, error);
}

bool merge_from(Store *store, const char *folder, MergeGain *gain, GError **error)
{
    g_autoptr(Store) other = open_other(folder, error);
    if (!other || !store_begin(store, error))
        return false;
    int64_t before = 0;
    int64_t after = 0;
    unsigned findings = 0;
    bool ok = count_seeds(store, &before, error) && copy_seeds(store, other, error) &&
              count_seeds(store, &after, error) && triage_merge(store, other, &findings, error);
    if (!store_end(store, ok, error))
        return false;
    gain->seeds += (unsigned)(after - before);
    gain->findings += findings;
    return true;
}
