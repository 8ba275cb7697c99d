/* SQL statements. Private to core/store. Parameters and columns go by name, and the C type of a
 * value decides how it is bound:
 *
 *     g_autoptr(Query) query = query_new(store, "SELECT draws FROM seeds WHERE id = :id");
 *     query_bind(query, ":id", id);
 *     while (query_next(query))
 *         draws = query_int(query, "draws");
 *     return query_finish(query, error);
 *
 * A name that the statement lacks, or a parameter left unbound, is a bug and aborts. */
#pragma once

#include "core/store/store.h"

typedef struct Query Query;

/* Never NULL: after a failure there are no rows, and query_finish reports it. */
Query *query_new(Store *store, const char *sql);
void query_free(Query *query);

/* A NULL pointer is SQL's NULL. Unsigned 64-bit numbers are stored with the same bits, signed. */
#define query_bind(query, name, value) \
    _Generic((value),                     \
        char *: query_bind_text,          \
        const char *: query_bind_text,    \
        GBytes *: query_bind_bytes,       \
        GArray *: query_bind_array,       \
        const GArray *: query_bind_array, \
        double: query_bind_double,        \
        default: query_bind_int)(query, name, value)

void query_bind_text(Query *query, const char *name, const char *value);
void query_bind_bytes(Query *query, const char *name, GBytes *value);
void query_bind_array(Query *query, const char *name, const GArray *value);
void query_bind_double(Query *query, const char *name, double value);
void query_bind_int(Query *query, const char *name, int64_t value);

bool query_next(Query *query);
bool query_finish(const Query *query, GError **error);

/* Runs it to its end, and finishes it. */
bool query_run(Query *query, GError **error);

/* How many rows the statement that has just run inserted, changed or deleted. */
unsigned query_changes(const Query *query);

/* Runs it, and returns one column of all rows. */
GStrv query_strings(Query *query, const char *column, GError **error);

/* Of the current row. */
bool query_is_null(const Query *query, const char *column);
int64_t query_int(const Query *query, const char *column);
double query_double(const Query *query, const char *column);
const char *query_text(const Query *query, const char *column); /* until the next row; or NULL */
GBytes *query_bytes(const Query *query, const char *column);    /* an aligned copy; or NULL */
GArray *query_array(const Query *query, const char *column, unsigned element_size); /* never NULL */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Query, query_free)
