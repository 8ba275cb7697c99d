#include "core/store/candidates.h"

#include "core/store/query.h"

static void candidate_free(void *data)
{
    StoredCandidate *candidate = data;
    g_free(candidate->point);
    g_free(candidate->fuzz);
    g_free(candidate->reason);
    g_free(candidate);
}

GPtrArray *candidates_list(Store *store, GError **error)
{
    g_autoptr(Query) query = query_new(store, "SELECT * FROM candidates ORDER BY rowid");
    g_autoptr(GPtrArray) list = g_ptr_array_new_with_free_func(candidate_free);
    while (query_next(query)) {
        StoredCandidate *candidate = g_new(StoredCandidate, 1);
        *candidate = (StoredCandidate){
            .point = g_strdup(query_text(query, "point")),
            .state = (CandidateState)query_int(query, "state"),
            .fuzz = g_strdup(query_text(query, "fuzz")),
            .reason = g_strdup(query_text(query, "reason")),
            .trials = (unsigned)query_int(query, "trials"),
        };
        g_ptr_array_add(list, candidate);
    }
    return query_finish(query, error) ? g_steal_pointer(&list) : NULL;
}

const StoredCandidate *candidates_find(const GPtrArray *list, const char *point)
{
    for (unsigned i = 0; i < list->len; i++) {
        const StoredCandidate *candidate = list->pdata[i];
        if (g_str_equal(candidate->point, point))
            return candidate;
    }
    return NULL;
}

bool candidates_add(Store *store, const char *point, const char *fuzz, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "INSERT INTO candidates (point, state, fuzz, trials)"
                         " VALUES (:point, :state, :fuzz, 0)"
                         " ON CONFLICT (point) DO UPDATE SET fuzz = excluded.fuzz");
    query_bind(query, ":point", point);
    query_bind(query, ":state", CANDIDATE_WAITING);
    query_bind(query, ":fuzz", fuzz);
    return query_run(query, error);
}

bool candidates_set_state(Store *store, const char *point, CandidateState state, const char *reason,
                          GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "UPDATE candidates SET state = :state, reason = coalesce(:reason, reason),"
                         " trials = trials + :lost WHERE point = :point");
    query_bind(query, ":point", point);
    query_bind(query, ":state", state);
    query_bind(query, ":reason", reason);
    query_bind(query, ":lost", state == CANDIDATE_RETIRED);
    return query_run(query, error);
}

bool candidates_remove(Store *store, const char *point, GError **error)
{
    g_autoptr(Query) query = query_new(store, "DELETE FROM candidates WHERE point = :point");
    query_bind(query, ":point", point);
    return query_run(query, error);
}
