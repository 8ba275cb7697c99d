#include "core/store/store.h"

#include <stdio.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/store/connection.h"
#include "core/store/migrate.h"

#define STORE_FILE "store.db"
#define BUSY_TIMEOUT_MS 20000

struct Query {
    Store *store;
    sqlite3_stmt *statement;
    int status;
    char *failure;
};

static const char *remedy_for(int status)
{
    switch (status & 0xff) {
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "; free some disk space and try again: what was saved before is intact";
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return "; it was left as it is: restore a copy, or move it away to start afresh";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return "; check the permissions of its folder";
    default:
        return "";
    }
}

bool store_fail(Store *store, GError **error)
{
    return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s: %s%s", store->path,
                     sqlite3_errmsg(store->db), remedy_for(sqlite3_errcode(store->db)));
}

bool store_run_script(Store *store, const char *sql, GError **error)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || store_fail(store, error);
}

static void bind_blob(sqlite3_stmt *statement, int index, const void *data, size_t size)
{
    sqlite3_bind_blob64(statement, index, size ? data : "", size, SQLITE_TRANSIENT);
}

static void bind_all(sqlite3_stmt *statement, const char *types, va_list args)
{
    for (int index = 1; *types; types++, index++) {
        if (*types == 's') {
            sqlite3_bind_text(statement, index, va_arg(args, const char *), -1, SQLITE_TRANSIENT);
        } else if (*types == 'i') {
            sqlite3_bind_int64(statement, index, va_arg(args, int64_t));
        } else if (*types == 'n') {
            sqlite3_bind_int(statement, index, va_arg(args, int));
        } else if (*types == 'd') {
            sqlite3_bind_double(statement, index, va_arg(args, double));
        } else if (*types == 'b') {
            GBytes *bytes = va_arg(args, GBytes *);
            if (bytes)
                bind_blob(statement, index, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
        } else {
            g_assert(*types == 'a');
            GArray *array = va_arg(args, GArray *);
            if (array)
                bind_blob(statement, index, array->data,
                          (size_t)array->len * g_array_get_element_size(array));
        }
    }
}

static void query_note(Query *query, int status)
{
    query->status = status;
    if (status != SQLITE_OK && status != SQLITE_ROW && status != SQLITE_DONE)
        query->failure = g_strdup(sqlite3_errmsg(query->store->db));
}

static Query *query_new(Store *store, const char *sql, const char *types, va_list args)
{
    Query *query = g_new0(Query, 1);
    query->store = store;
    query_note(query, sqlite3_prepare_v2(store->db, sql, -1, &query->statement, NULL));
    if (!query->failure)
        bind_all(query->statement, types, args);
    return query;
}

Query *store_query(Store *store, const char *sql, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    Query *query = query_new(store, sql, types, args);
    va_end(args);
    return query;
}

bool query_next(Query *query)
{
    if (query->failure || query->status == SQLITE_DONE)
        return false;
    query_note(query, sqlite3_step(query->statement));
    return query->status == SQLITE_ROW;
}

bool query_finish(const Query *query, GError **error)
{
    if (!query->failure)
        return true;
    return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s: %s%s", query->store->path, query->failure,
                     remedy_for(query->status));
}

void query_free(Query *query)
{
    if (!query)
        return;
    sqlite3_finalize(query->statement);
    g_free(query->failure);
    g_free(query);
}

bool store_exec(Store *store, GError **error, const char *sql, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    g_autoptr(Query) query = query_new(store, sql, types, args);
    va_end(args);
    while (query_next(query))
        ;
    return query_finish(query, error);
}

int64_t query_int(const Query *query, int column)
{
    return sqlite3_column_int64(query->statement, column);
}

double query_double(const Query *query, int column)
{
    return sqlite3_column_double(query->statement, column);
}

const char *query_text(const Query *query, int column)
{
    return (const char *)sqlite3_column_text(query->statement, column);
}

GBytes *query_bytes(const Query *query, int column)
{
    if (sqlite3_column_type(query->statement, column) == SQLITE_NULL)
        return NULL;
    const void *data = sqlite3_column_blob(query->statement, column);
    return g_bytes_new(data, (size_t)sqlite3_column_bytes(query->statement, column));
}

GArray *query_array(const Query *query, int column, unsigned element_size)
{
    const void *data = sqlite3_column_blob(query->statement, column);
    unsigned count = (unsigned)sqlite3_column_bytes(query->statement, column) / element_size;
    return g_array_append_vals(g_array_sized_new(false, false, element_size, count), data, count);
}

bool store_begin(Store *store, GError **error)
{
    if (!store_exec(store, error, store->depth ? "SAVEPOINT nested" : "BEGIN IMMEDIATE", ""))
        return false;
    store->depth++;
    return true;
}

bool store_end(Store *store, bool ok, GError **error)
{
    bool nested = --store->depth > 0;
    if (ok && store_exec(store, error, nested ? "RELEASE nested" : "COMMIT", ""))
        return true;
    sqlite3_exec(store->db, nested ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK", NULL, NULL,
                 NULL);
    return false;
}

static bool read_number(Store *store, const char *sql, int64_t *value, GError **error)
{
    g_autoptr(Query) query = store_query(store, sql, "");
    *value = query_next(query) ? query_int(query, 0) : 0;
    return query_finish(query, error);
}

uint64_t store_revision(Store *store)
{
    int64_t others;
    read_number(store, "PRAGMA data_version", &others, NULL);
    return ((uint64_t)others << 32) + (uint64_t)sqlite3_total_changes(store->db);
}

Store *store_open(const char *state_folder, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_build_filename(state_folder, STORE_FILE, NULL);
    int status =
        sqlite3_open_v2(store->path, &store->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL);
    if (status != SQLITE_OK) {
        error_set(error, VIVO_ERROR_ENVIRONMENT, "%s: %s%s", store->path, sqlite3_errstr(status),
                  remedy_for(status));
        return NULL;
    }
    sqlite3_busy_timeout(store->db, BUSY_TIMEOUT_MS);
    unsigned format;
    if (!migrate_read_format(store, &store_migrations, &format, error))
        return NULL;
    /* SQLite does not wait its turn for this change, and one of those who race makes it. */
    if (format == 0)
        store_run_script(store, "PRAGMA journal_mode = WAL", NULL);
    if (!migrate_apply(store, &store_migrations, error) ||
        !store_run_script(store, "PRAGMA synchronous = NORMAL", error))
        return NULL;
    return g_steal_pointer(&store);
}

bool store_exists(const char *state_folder)
{
    g_autofree char *path = g_build_filename(state_folder, STORE_FILE, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* Only a store that is worked in has a write-ahead log, which byte 18 of its header tells. */
static bool is_working_store(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    return file && g_mapped_file_get_length(file) > 18 && g_mapped_file_get_contents(file)[18] == 2;
}

bool store_snapshot(Store *store, const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, STORE_FILE, NULL);
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    if (is_working_store(path))
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s is a project's own store; put the snapshot elsewhere", path);
    return files_make_folder(folder, error) && files_remove(draft, error) &&
           store_exec(store, error, "VACUUM INTO ?", "s", draft) &&
           (rename(draft, path) == 0 || error_set_errno(error, "cannot write %s", path));
}

void store_free(Store *store)
{
    if (!store)
        return;
    sqlite3_close(store->db);
    g_free(store->path);
    g_free(store);
}
