/* What a Store is; for this folder alone. */
#pragma once

#include <sqlite3.h>

#include "core/store/store.h"

struct Store {
    sqlite3 *db;
    char *path;
    unsigned depth; /* of open transactions */
};

/* Turns the connection's last failure into an error with a remedy, and returns false. */
bool store_fail(Store *store, GError **error);

/* Runs statements that have no parameters. */
bool store_run_script(Store *store, const char *sql, GError **error);
