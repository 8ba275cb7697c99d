/* Bringing a store's tables up to date. Private to core/store.
 *
 * The tables are whatever the files of migrations/ make of an empty database, in the order of their
 * numbers. A store's format is the number of the last one that it has had, kept as SQLite's
 * user_version. A file that has been released is never edited: any change is a new file. */
#pragma once

#include "core/store/store.h"

typedef struct {
    const char *const *scripts; /* the first makes format 1 */
    unsigned count;
} Migrations;

/* Those of migrations/. */
extern const Migrations store_migrations;

/* Reads the store's format, which is 0 for an empty database. A database that is not vivo's, or has
 * a format beyond `migrations`, is an error. */
bool migrate_read_format(Store *store, const Migrations *migrations, unsigned *format,
                         GError **error);

/* Applies those that the store lacks, each in a transaction of its own, so a failure leaves it in
 * an earlier format and whole. Several processes may do so at once. */
bool migrate_apply(Store *store, const Migrations *migrations, GError **error);
