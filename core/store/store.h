/* .vivo/store.db, the SQLite database that the campaign writes and everything else reads. Its
 * tables are in migrations/. A Store is one connection, for one thread at a time; open another for
 * another thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Store Store;
typedef struct Query Query;

/* Opens or creates the store in a state folder, and upgrades one of an older format. A damaged or
 * newer one is refused untouched. */
Store *store_open(const char *state_folder, GError **error);
void store_free(Store *store);

bool store_exists(const char *state_folder);

/* Writes a whole, consistent copy into a folder, which store_open can then open. */
bool store_snapshot(Store *store, const char *folder, GError **error);

/* Differs after any connection has changed anything. */
uint64_t store_revision(Store *store);

/* Statements take one parameter for each letter of `types`:
 *   s  const char *    i  int64_t    n  int    d  double    b  GBytes *    a  const GArray *
 * A NULL pointer is SQL's NULL. */
bool store_exec(Store *store, GError **error, const char *sql, const char *types, ...);

/* Never NULL: a failure yields no rows, and query_finish reports it. */
Query *store_query(Store *store, const char *sql, const char *types, ...);
bool query_next(Query *query);
bool query_finish(const Query *query, GError **error);
void query_free(Query *query);

int64_t query_int(const Query *query, int column);
double query_double(const Query *query, int column);
const char *query_text(const Query *query, int column); /* until the next row; NULL for NULL */
GBytes *query_bytes(const Query *query, int column);    /* an aligned copy; NULL for NULL */
GArray *query_array(const Query *query, int column, unsigned element_size); /* never NULL */

/* Transactions nest. store_end commits if `ok`, else rolls back, and says whether it committed. */
bool store_begin(Store *store, GError **error);
bool store_end(Store *store, bool ok, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)
