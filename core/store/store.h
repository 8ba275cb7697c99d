/* .vivo/store.db, the SQLite database that the campaign writes and everything else reads.
 *
 * All SQL is in this folder. migrations/ makes the tables, and each of the other public headers has
 * typed functions for a few of them. What is stored is decided by their callers.
 *
 * A Store is one connection, for one thread at a time; open another for another thread. Only one
 * connection can write at a time, and the others wait, so keep transactions short and never run a
 * host inside one. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Store Store;

/* Opens or creates the store in a state folder, and upgrades one of an older format. A damaged or
 * newer one is refused untouched. One that this user may not write can still be read. */
Store *store_open(const char *state_folder, GError **error);

/* A private copy of a store as it is now, in today's format, for reading. The original may be in
 * use or read-only, and is left as it is. */
Store *store_open_copy(const char *state_folder, GError **error);

void store_free(Store *store);

bool store_exists(const char *state_folder);

/* Writes a whole, consistent copy into a folder, in place of any store that is there. */
bool store_snapshot(Store *store, const char *folder, GError **error);

/* Differs after any connection has changed anything. */
uint64_t store_revision(Store *store);

/* Transactions nest. store_end commits if `ok`, else rolls back, and says whether it committed. */
bool store_begin(Store *store, GError **error);
bool store_end(Store *store, bool ok, GError **error);

/* For long work that is cut into many transactions; call it between them. SQLite has no queue for
 * writers, so this pauses now and then for just long enough that those who wait get their turn. */
void store_give_way(Store *store);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)
