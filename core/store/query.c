#include "core/store/query.h"

#include <string.h>

#include "core/store/connection.h"

struct Query {
    Store *store;
    sqlite3_stmt *statement; /* NULL if it could not be prepared */
    int bound;               /* how many parameters */
    const char **columns;    /* their names, from the first row on */
    bool done;
    GError *failure;
};

Query *query_new(Store *store, const char *sql)
{
    Query *query = g_new0(Query, 1);
    query->store = store;
    g_autofree void *key = NULL;
    void *idle = NULL;
    if (g_hash_table_steal_extended(store->statements, sql, &key, &idle))
        query->statement = idle;
    else if (sqlite3_prepare_v2(store->db, sql, -1, &query->statement, NULL) != SQLITE_OK)
        store_fail(store, &query->failure);
    return query;
}

void query_free(Query *query)
{
    if (!query)
        return;
    if (query->statement) {
        sqlite3_reset(query->statement);
        sqlite3_clear_bindings(query->statement);
        g_hash_table_replace(query->store->statements, g_strdup(sqlite3_sql(query->statement)),
                             query->statement);
    }
    g_free(query->columns);
    g_clear_error(&query->failure);
    g_free(query);
}

/* 0 if the query has failed, and there is nothing to bind. */
static int take_parameter(Query *query, const char *name)
{
    if (query->failure)
        return 0;
    int index = sqlite3_bind_parameter_index(query->statement, name);
    if (!index)
        g_error("no parameter %s in: %s", name, sqlite3_sql(query->statement));
    query->bound++;
    return index;
}

static void check_binding(Query *query, int status)
{
    if (status != SQLITE_OK)
        store_fail(query->store, &query->failure);
}

void query_bind_text(Query *query, const char *name, const char *value)
{
    int index = take_parameter(query, name);
    if (index)
        check_binding(query,
                      sqlite3_bind_text(query->statement, index, value, -1, SQLITE_TRANSIENT));
}

/* SQLite takes a NULL `data` for SQL's NULL, whatever the size. */
static void bind_blob(Query *query, int index, const void *data, size_t size)
{
    check_binding(query, sqlite3_bind_blob64(query->statement, index, size ? data : "", size,
                                             SQLITE_TRANSIENT));
}

void query_bind_bytes(Query *query, const char *name, GBytes *value)
{
    int index = take_parameter(query, name);
    if (index && value)
        bind_blob(query, index, g_bytes_get_data(value, NULL), g_bytes_get_size(value));
}

void query_bind_array(Query *query, const char *name, const GArray *value)
{
    int index = take_parameter(query, name);
    if (index && value)
        bind_blob(query, index, value->data,
                  (size_t)value->len * g_array_get_element_size((GArray *)value));
}

void query_bind_double(Query *query, const char *name, double value)
{
    int index = take_parameter(query, name);
    if (index)
        check_binding(query, sqlite3_bind_double(query->statement, index, value));
}

void query_bind_int(Query *query, const char *name, int64_t value)
{
    int index = take_parameter(query, name);
    if (index)
        check_binding(query, sqlite3_bind_int64(query->statement, index, value));
}

/* Not before the first step, which may prepare the statement again and free the old names. */
static void note_columns(Query *query)
{
    int count = sqlite3_column_count(query->statement);
    query->columns = g_new0(const char *, count + 1);
    for (int i = 0; i < count; i++)
        query->columns[i] = sqlite3_column_name(query->statement, i);
}

bool query_next(Query *query)
{
    if (query->failure || query->done)
        return false;
    if (query->bound != sqlite3_bind_parameter_count(query->statement))
        g_error("%d parameters are bound in: %s", query->bound, sqlite3_sql(query->statement));
    int status = sqlite3_step(query->statement);
    if (status == SQLITE_ROW) {
        if (!query->columns)
            note_columns(query);
        return true;
    }
    if (status != SQLITE_DONE)
        store_fail(query->store, &query->failure);
    query->done = true;
    return false;
}

bool query_finish(const Query *query, GError **error)
{
    if (query->failure)
        g_propagate_error(error, g_error_copy(query->failure));
    return !query->failure;
}

bool query_run(Query *query, GError **error)
{
    while (query_next(query))
        continue;
    return query_finish(query, error);
}

unsigned query_changes(const Query *query)
{
    return (unsigned)sqlite3_changes(query->store->db);
}

GStrv query_strings(Query *query, const char *column, GError **error)
{
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    while (query_next(query)) {
        const char *text = query_text(query, column);
        g_strv_builder_add(strings, text ? text : "");
    }
    return query_finish(query, error) ? g_strv_builder_end(strings) : NULL;
}

static int find_column(const Query *query, const char *column)
{
    for (int i = 0; query->columns[i]; i++) {
        if (strcmp(query->columns[i], column) == 0)
            return i;
    }
    g_error("no column %s in: %s", column, sqlite3_sql(query->statement));
}

bool query_is_null(const Query *query, const char *column)
{
    return sqlite3_column_type(query->statement, find_column(query, column)) == SQLITE_NULL;
}

int64_t query_int(const Query *query, const char *column)
{
    return sqlite3_column_int64(query->statement, find_column(query, column));
}

double query_double(const Query *query, const char *column)
{
    return sqlite3_column_double(query->statement, find_column(query, column));
}

const char *query_text(const Query *query, const char *column)
{
    return (const char *)sqlite3_column_text(query->statement, find_column(query, column));
}

GBytes *query_bytes(const Query *query, const char *column)
{
    if (query_is_null(query, column))
        return NULL;
    int index = find_column(query, column);
    const void *data = sqlite3_column_blob(query->statement, index);
    return g_bytes_new(data, (size_t)sqlite3_column_bytes(query->statement, index));
}

GArray *query_array(const Query *query, const char *column, unsigned element_size)
{
    int index = find_column(query, column);
    const void *data = sqlite3_column_blob(query->statement, index);
    unsigned count = (unsigned)sqlite3_column_bytes(query->statement, index) / element_size;
    return g_array_append_vals(g_array_sized_new(false, false, element_size, count), data, count);
}
