/* Actions on a point's corpus. */
#pragma once

#include "core/actions/context.h"

typedef struct {
    unsigned count;
    unsigned left_out; /* for being culled */
} WrittenSeeds;

/* Writes a file for each seed of the point into `folder`, which is made if missing. It holds the
 * raw bytes where one file, buffer or string is fuzzed, and otherwise the fuzzer's input. Its name
 * is the seed's id and a hash of those bytes, so no other file is replaced. */
bool action_write_seeds(const ActionContext *context, const char *point, const char *folder,
                        bool with_culled, WrittenSeeds *written, GError **error);
