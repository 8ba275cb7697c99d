/* What a Store is. Private to core/store. */
#pragma once

#include <sqlite3.h>

#include "core/store/store.h"

struct Store {
    sqlite3 *db;
    char *path;             /* for messages; of the original if `db` is a private copy */
    GHashTable *statements; /* the prepared ones that are not in use, by their text */
    unsigned depth;         /* of open transactions */
    int64_t began_us;       /* when the outermost one got the write lock */
    int64_t held_us;        /* how long it has held that lock since it last gave way */
    int64_t waiting_since_us;

    /* See renumbering.h. */
    uint64_t noted_program;
    uint64_t renumbered_to;
    GHashTable *renumberings; /* by the stored program's id; or NULL */
};

/* Opens an SQLite file name or URI with SQLite's `flags`. Messages call it `path`. */
Store *store_connect(const char *name, int flags, const char *path, GError **error);

/* Turns the connection's last failure into an error with a remedy, and returns false. */
bool store_fail(Store *store, GError **error);

/* Runs statements that have no parameters. */
bool store_run_script(Store *store, const char *sql, GError **error);
