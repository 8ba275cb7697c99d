#include "core/store/finding_aliases.h"

#include <string.h>

#include "core/store/query.h"

static void alias_free(void *data)
{
    FindingAlias *alias = data;
    g_free(alias->id);
    report_free(alias->report);
    g_free(alias);
}

GPtrArray *finding_aliases_read(Store *store, const char *finding, GError **error)
{
    g_autoptr(Query) query = query_new(
        store,
        "SELECT * FROM finding_aliases WHERE finding = :finding AND id NOT NULL ORDER BY id");
    query_bind(query, ":finding", finding);
    g_autoptr(GPtrArray) aliases = g_ptr_array_new_with_free_func(alias_free);
    while (query_next(query)) {
        const char *report = query_text(query, "report");
        FindingAlias *alias = g_new0(FindingAlias, 1);
        alias->id = g_strdup(query_text(query, "id"));
        alias->report = report_parse(report, strlen(report));
        g_ptr_array_add(aliases, alias);
    }
    return query_finish(query, error) ? g_steal_pointer(&aliases) : NULL;
}

bool finding_alias_add(Store *store, const char *id, const char *finding, const Report *report,
                       GError **error)
{
    g_autoptr(Query) query = query_new(
        store, "INSERT OR IGNORE INTO finding_aliases (id, finding, report)"
               " SELECT :id, :finding, :report WHERE :id NOT IN (SELECT id FROM findings)");
    query_bind(query, ":id", id);
    query_bind(query, ":finding", finding);
    query_bind(query, ":report", report->text);
    return query_run(query, error);
}

bool finding_alias_move(Store *store, const char *id, const char *finding, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "UPDATE finding_aliases SET finding = :finding WHERE id = :id");
    query_bind(query, ":id", id);
    query_bind(query, ":finding", finding);
    return query_run(query, error);
}

bool finding_alias_delete(Store *store, const char *id, GError **error)
{
    g_autoptr(Query) query = query_new(store, "DELETE FROM finding_aliases WHERE id = :id");
    query_bind(query, ":id", id);
    return query_run(query, error);
}
