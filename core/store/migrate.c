#include "core/store/migrate.h"

#include "core/base/error.h"
#include "core/store/connection.h"
#include "core/store/query.h"

#define APPLICATION_ID 0x7669766f /* "vivo" */

static const char *const scripts[] = {
#include "migrations.inc"
};

const Migrations store_migrations = {scripts, G_N_ELEMENTS(scripts)};

bool migrate_read_format(Store *store, const Migrations *migrations, unsigned *format,
                         GError **error)
{
    *format = 0;
    g_autoptr(Query) query = query_new(
        store,
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) AS objects"
        " FROM pragma_application_id, pragma_user_version");
    if (!query_next(query))
        return query_finish(query, error);
    if (query_int(query, "objects") == 0)
        return true;
    int64_t version = query_int(query, "user_version");
    if (query_int(query, "application_id") != APPLICATION_ID || version < 1)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "%s: not a store of vivo's; it was left as it is: restore a copy, or move "
                         "it away to start afresh",
                         store->path);
    if (version > migrations->count)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "%s: written by a newer vivo (format %d; this one reads up to %u); "
                         "upgrade vivo",
                         store->path, (int)version, migrations->count);
    *format = (unsigned)version;
    return true;
}

static bool run_migration(Store *store, const Migrations *migrations, unsigned number,
                          GError **error)
{
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %u",
                                             APPLICATION_ID, number);
    if (store_run_script(store, migrations->scripts[number - 1], error) &&
        store_run_script(store, stamp, error))
        return true;
    if (number > 1)
        g_prefix_error(error, "cannot upgrade the store to format %u: ", number);
    return false;
}

/* The format is read again under the write lock, as another process may have been quicker. */
static bool apply_next(Store *store, const Migrations *migrations, unsigned *format, GError **error)
{
    if (!store_begin(store, error))
        return false;
    bool ok = migrate_read_format(store, migrations, format, error);
    if (ok && *format < migrations->count) {
        *format += 1;
        ok = run_migration(store, migrations, *format, error);
    }
    return store_end(store, ok, error);
}

bool migrate_apply(Store *store, const Migrations *migrations, GError **error)
{
    unsigned format;
    if (!migrate_read_format(store, migrations, &format, error))
        return false;
    /* So that a migration may build a table anew while others refer to it. */
    if (!store_run_script(store, "PRAGMA foreign_keys = OFF", error))
        return false;
    while (format < migrations->count) {
        if (!apply_next(store, migrations, &format, error))
            return false;
    }
    return store_run_script(store, "PRAGMA foreign_keys = ON", error);
}
