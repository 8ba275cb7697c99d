#include "core/store/connection.h"

#include <errno.h>

#include "core/base/error.h"

#define LOCK_PATIENCE_SECONDS 20
#define LOCK_RETRY_US 2000
#define GIVE_WAY_AFTER_US 20000

/* SQLite's own busy timeout soon sleeps 100 ms at a time, and so misses the short pauses of
 * store_give_way(). */
static int wait_for_lock(void *data, int earlier_tries)
{
    Store *store = data;
    int64_t now = g_get_monotonic_time();
    if (earlier_tries == 0)
        store->waiting_since_us = now;
    if (now - store->waiting_since_us > (int64_t)LOCK_PATIENCE_SECONDS * G_USEC_PER_SEC)
        return false;
    g_usleep(LOCK_RETRY_US);
    return true;
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

Store *store_connect(const char *name, int flags, const char *path, GError **error)
{
    g_autoptr(Store) store = g_new0(Store, 1);
    store->path = g_strdup(path);
    store->statements = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize_statement);
    if (sqlite3_open_v2(name, &store->db, flags, NULL) != SQLITE_OK) {
        store_fail(store, error);
        return NULL;
    }
    sqlite3_busy_handler(store->db, wait_for_lock, store);
    return g_steal_pointer(&store);
}

void store_free(Store *store)
{
    if (!store)
        return;
    g_hash_table_unref(store->statements);
    g_clear_pointer(&store->renumberings, g_hash_table_unref);
    sqlite3_close(store->db);
    g_free(store->path);
    g_free(store);
}

/* `cause` is the errno behind SQLite's `status`, or 0. */
static const char *remedy_for(int status, int cause)
{
    if (status == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT)
        return "; free some disk space and try again: what was saved before is intact";
    switch (status) {
    case SQLITE_IOERR:
        return "; the system refused to read or write it: check the disk, its mount and any "
               "limits, or make .vivo a link to a folder on a local disk";
    case SQLITE_BUSY:
        return "; another process keeps it locked: let that one finish, and try again";
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return "; it was left as it is: restore a copy, or move it away to start afresh";
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
        return "; check the permissions of the file and its folder";
    default:
        return "";
    }
}

bool store_fail(Store *store, GError **error)
{
    int status = sqlite3_errcode(store->db);
    int cause = 0;
    if (status == SQLITE_IOERR || status == SQLITE_CANTOPEN)
        cause = sqlite3_system_errno(store->db);
    g_autoptr(GString) what = g_string_new(sqlite3_errmsg(store->db));
    /* After a failure to create the file SQLite tries to read it, and reports that it is absent. */
    if (cause && cause != ENOENT)
        g_string_append_printf(what, " (%s)", g_strerror(cause));
    return error_set(error, VIVO_ERROR_ENVIRONMENT, "%s: %s%s", store->path, what->str,
                     remedy_for(status, cause));
}

bool store_run_script(Store *store, const char *sql, GError **error)
{
    return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK || store_fail(store, error);
}

bool store_begin(Store *store, GError **error)
{
    if (!store_run_script(store, store->depth ? "SAVEPOINT nested" : "BEGIN IMMEDIATE", error))
        return false;
    if (store->depth == 0)
        store->began_us = g_get_monotonic_time();
    store->depth++;
    return true;
}

bool store_end(Store *store, bool ok, GError **error)
{
    store->depth--;
    bool nested = store->depth > 0;
    if (ok)
        ok = store_run_script(store, nested ? "RELEASE nested" : "COMMIT", error);
    if (!ok)
        store_run_script(store, nested ? "ROLLBACK TO nested; RELEASE nested" : "ROLLBACK", NULL);
    if (!nested)
        store->held_us += g_get_monotonic_time() - store->began_us;
    return ok;
}

void store_give_way(Store *store)
{
    if (store->held_us < GIVE_WAY_AFTER_US)
        return;
    g_usleep((gulong)3 * LOCK_RETRY_US);
    store->held_us = 0;
}
