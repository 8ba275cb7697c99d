#include "core/store/unexamined.h"

#include "core/store/query.h"

bool unexamined_add(Store *store, const char *point, const UnexaminedFailure *failure,
                    GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "INSERT OR IGNORE INTO unexamined_failures"
                         " (point, signature, outcome, call, host, arguments)"
                         " VALUES (:point, :signature, :outcome, :call, :host, :arguments)");
    query_bind(query, ":point", point);
    query_bind(query, ":signature", failure->signature);
    query_bind(query, ":outcome", failure->outcome);
    query_bind(query, ":call", failure->call);
    query_bind(query, ":host", failure->host);
    query_bind(query, ":arguments", failure->values);
    return query_run(query, error);
}

bool unexamined_remove(Store *store, const char *point, uint64_t signature, GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "DELETE FROM unexamined_failures WHERE point = :point AND signature = :signature");
    query_bind(query, ":point", point);
    query_bind(query, ":signature", signature);
    return query_run(query, error);
}

static void failure_free(void *data)
{
    UnexaminedFailure *failure = data;
    g_free(failure->call);
    g_free(failure->host);
    g_bytes_unref(failure->values);
    g_free(failure);
}

GPtrArray *unexamined_list(Store *store, const char *point, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "SELECT * FROM unexamined_failures WHERE point = :point ORDER BY rowid");
    query_bind(query, ":point", point);
    g_autoptr(GPtrArray) failures = g_ptr_array_new_with_free_func(failure_free);
    while (query_next(query)) {
        UnexaminedFailure *failure = g_new(UnexaminedFailure, 1);
        *failure = (UnexaminedFailure){
            .signature = (uint64_t)query_int(query, "signature"),
            .outcome = (Outcome)query_int(query, "outcome"),
            .call = g_strdup(query_text(query, "call")),
            .host = g_strdup(query_text(query, "host")),
            .values = query_bytes(query, "arguments"),
        };
        g_ptr_array_add(failures, failure);
    }
    return query_finish(query, error) ? g_steal_pointer(&failures) : NULL;
}
