/* What constraints would do to a point's findings and corpus. For this folder alone. */
#pragma once

#include "core/findings/analysis.h"
#include "core/findings/judge.h"

/* A point's findings and seeds, read once to weigh many constraints. */
typedef struct Stock Stock;

Stock *stock_load(Store *store, const Program *program, const char *point, GError **error);
void stock_free(Stock *stock);

/* Seeds that `before`, which may be NULL, rejects already do not count as changed. */
Effect *stock_effect(const Stock *stock, const Judge *before, const Judge *after);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stock, stock_free)
