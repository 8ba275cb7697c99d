/* How the library's functions use their parameters, also through the functions that they pass them
 * on to; and how they tell success. It is read from the kept bitcode. */
#pragma once

#include "core/driver_build/library.h"
#include "plugins/wire/usage.h"

typedef struct Usage Usage;

/* It borrows `program`. */
Usage *usage_new(const Program *program, const Library *library, Task *task, GError **error);
void usage_free(Usage *usage);

/* A sum of Use. */
unsigned usage_of(const Usage *usage, const Function *function, size_t param);

/* The Constants that the parameter is compared with. Free the array only. */
GPtrArray *usage_constants(const Usage *usage, const Function *function, size_t param);

/* What the function returns at the end of its main path, if that is a constant. */
bool usage_final_result(const Usage *usage, const Function *function, int64_t *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Usage, usage_free)
