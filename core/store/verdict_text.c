#include "core/store/verdict_text.h"

#include "core/store/query.h"

GBytes *verdict_text_read(Store *store, GError **error)
{
    g_autoptr(Query) query = query_new(store, "SELECT content FROM verdict_text");
    g_autoptr(GBytes) text = query_next(query) ? query_bytes(query, "content") : NULL;
    if (!query_finish(query, error))
        return NULL;
    return text ? g_steal_pointer(&text) : g_bytes_new("", 0);
}

bool verdict_text_write(Store *store, GBytes *text, GError **error)
{
    g_autoptr(Query) query =
        query_new(store, "INSERT OR REPLACE INTO verdict_text (id, content) VALUES (1, :content)");
    query_bind(query, ":content", text);
    return query_run(query, error);
}
