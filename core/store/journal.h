/* How SQLite makes a store's transactions atomic. Private to core/store.
 *
 * With a write-ahead log, readers and the writer do not wait for each other. But its index is
 * memory that all connections share, which a network file system cannot give two machines, and some
 * cannot give one. There the store has a rollback journal, which needs only file locks. */
#pragma once

#include "core/store/store.h"

/* Gives the store the kind of journal that suits its file system. */
bool journal_set_up(Store *store, GError **error);
