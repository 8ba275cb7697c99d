/* Opening and copying stores. */
#include "core/store/store.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/store/connection.h"
#include "core/store/journal.h"
#include "core/store/migrate.h"
#include "core/store/query.h"

#define STORE_FILE "store.db"

static char *store_path(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, STORE_FILE, NULL);
    /* SQLite would take a relative name that begins with "file:" for a URI. */
    if (g_str_has_prefix(path, "file:"))
        return g_strconcat("./", path, NULL);
    return g_steal_pointer(&path);
}

bool store_exists(const char *state_folder)
{
    g_autofree char *path = store_path(state_folder);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

/* Without a journal beside it, the file is all of the store and nobody is writing to it. */
static bool has_journal(const char *path)
{
    g_autofree char *log = g_strconcat(path, "-wal", NULL);
    g_autofree char *rollback = g_strconcat(path, "-journal", NULL);
    return g_file_test(log, G_FILE_TEST_EXISTS) || g_file_test(rollback, G_FILE_TEST_EXISTS);
}

/* `name` is what SQLite opens, and `path` what messages call it. */
static Store *copy_database(const char *name, const char *path, GError **error)
{
    g_autoptr(Store) original =
        store_connect(name, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, path, error);
    unsigned format;
    if (!original || !migrate_read_format(original, &store_migrations, &format, error))
        return NULL;
    /* A database with no name is a temporary file, which goes with its connection. */
    g_autoptr(Store) copy = store_connect("", SQLITE_OPEN_READWRITE, path, error);
    if (!copy)
        return NULL;
    sqlite3_backup *backup = sqlite3_backup_init(copy->db, "main", original->db, "main");
    int status = backup ? sqlite3_backup_step(backup, -1) : SQLITE_ERROR;
    sqlite3_backup_finish(backup);
    if (status == SQLITE_DONE)
        return g_steal_pointer(&copy);
    store_fail(copy, error);
    g_prefix_error(error, "cannot make a temporary copy (see TMPDIR) of ");
    return NULL;
}

static bool is_still_idle(const char *path, const struct stat *before)
{
    struct stat now;
    return !has_journal(path) && stat(path, &now) == 0 &&
           now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
           now.st_mtim.tv_nsec == before->st_mtim.tv_nsec;
}

/* Even to read, SQLite makes the files of a write-ahead log: it leaves them behind, or fails where
 * it may not write. So a store that is not in use is read as a plain, "immutable" file. */
static Store *copy_untouched(const char *path, GError **error)
{
    struct stat before;
    if (stat(path, &before) == 0 && !has_journal(path)) {
        g_autofree char *escaped = g_uri_escape_string(path, NULL, false);
        g_autofree char *uri = g_strconcat("file:", escaped, "?immutable=1", NULL);
        g_autoptr(Store) copy = copy_database(uri, path, error);
        if (is_still_idle(path, &before))
            return g_steal_pointer(&copy);
        g_clear_error(error);
    }
    return copy_database(path, path, error);
}

Store *store_open_copy(const char *state_folder, GError **error)
{
    g_autofree char *path = store_path(state_folder);
    g_autoptr(Store) copy = copy_untouched(path, error);
    if (!copy || !migrate_apply(copy, &store_migrations, error) ||
        !store_run_script(copy, "PRAGMA query_only = ON", error))
        return NULL;
    return g_steal_pointer(&copy);
}

/* The store itself if that is possible, so as to follow another user's campaign. */
static Store *open_to_read(const char *state_folder, const char *path, GError **error)
{
    if (has_journal(path)) {
        g_autoptr(Store) store = store_connect(path, SQLITE_OPEN_READONLY, path, NULL);
        unsigned format;
        if (store && migrate_read_format(store, &store_migrations, &format, NULL) &&
            format == store_migrations.count)
            return g_steal_pointer(&store);
    }
    return store_open_copy(state_folder, error);
}

Store *store_open(const char *state_folder, GError **error)
{
    g_autofree char *path = store_path(state_folder);
    if (store_exists(state_folder) && (access(path, W_OK) != 0 || access(state_folder, W_OK) != 0))
        return open_to_read(state_folder, path, error);
    g_autoptr(Store) store =
        store_connect(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, path, error);
    /* The format is checked first, so that not even the journal of a newer store changes. */
    unsigned format;
    if (!store || !migrate_read_format(store, &store_migrations, &format, error) ||
        !journal_set_up(store, error) || !migrate_apply(store, &store_migrations, error))
        return NULL;
    return g_steal_pointer(&store);
}

bool store_snapshot(Store *store, const char *folder, GError **error)
{
    g_autofree char *path = store_path(folder);
    g_autofree char *draft = g_strconcat(path, ".new", NULL);
    if (!files_make_folder(folder, error) || !files_remove(draft, error))
        return false;
    g_autoptr(Query) query = query_new(store, "VACUUM INTO :draft");
    query_bind(query, ":draft", draft);
    if (query_run(query, error) && files_replace(draft, path, error))
        return true;
    files_remove(draft, NULL);
    g_prefix_error(error, "cannot write a snapshot to %s: ", folder);
    return false;
}

uint64_t store_revision(Store *store)
{
    g_autoptr(Query) query = query_new(store, "PRAGMA data_version");
    int64_t others = query_next(query) ? query_int(query, "data_version") : 0;
    return ((uint64_t)others << 32) + (uint64_t)sqlite3_total_changes(store->db);
}
