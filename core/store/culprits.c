#include "core/store/culprits.h"

#include "core/store/query.h"

bool culprits_save(Store *store, const char *finding, const Culprit *culprit, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "INSERT OR REPLACE INTO culprits (finding, fix, result, candidates, hash, subject,"
               " author, date) SELECT id, :fix, :result, :candidates, :commit, :subject, :author,"
               " :date FROM findings WHERE id = :finding");
    query_bind(query, ":finding", finding);
    query_bind(query, ":fix", culprit->fix);
    query_bind(query, ":result", culprit->result);
    query_bind(query, ":candidates", culprit->candidates);
    query_bind(query, ":commit", culprit->commit);
    query_bind(query, ":subject", culprit->subject);
    query_bind(query, ":author", culprit->author);
    query_bind(query, ":date", culprit->date);
    return query_run(query, error);
}

static void culprit_free(void *data)
{
    Culprit *culprit = data;
    g_free(culprit->result);
    g_free(culprit->commit);
    g_free(culprit->subject);
    g_free(culprit->author);
    g_free(culprit->date);
    g_free(culprit);
}

GPtrArray *culprits_read(Store *store, const char *finding, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT * FROM culprits WHERE finding = :finding ORDER BY fix");
    query_bind(query, ":finding", finding);
    g_autoptr(GPtrArray) culprits = g_ptr_array_new_with_free_func(culprit_free);
    while (query_next(query)) {
        Culprit culprit = {
            .fix = query_int(query, "fix"),
            .result = g_strdup(query_text(query, "result")),
            .candidates = (unsigned)query_int(query, "candidates"),
            .commit = g_strdup(query_text(query, "hash")),
            .subject = g_strdup(query_text(query, "subject")),
            .author = g_strdup(query_text(query, "author")),
            .date = g_strdup(query_text(query, "date")),
        };
        g_ptr_array_add(culprits, g_memdup2(&culprit, sizeof culprit));
    }
    return query_finish(query, error) ? g_steal_pointer(&culprits) : NULL;
}

static bool has_sort(const GPtrArray *culprits, bool fix)
{
    for (guint i = 0; i < culprits->len; i++) {
        if (((const Culprit *)culprits->pdata[i])->fix == fix)
            return true;
    }
    return false;
}

bool culprits_adopt(Store *store, const char *finding, const GPtrArray *others, GError **error)
{
    g_autoptr(GPtrArray) own = culprits_read(store, finding, error);
    for (guint i = 0; own && i < others->len; i++) {
        const Culprit *other = others->pdata[i];
        if (!has_sort(own, other->fix) && !culprits_save(store, finding, other, error))
            return false;
    }
    return own != NULL;
}
