/* Imports the JSON configuration of AFLLive, the first in-vivo fuzzer. It numbers arguments where
 * vivo names them, so an import needs the built program. */
#pragma once

#include "core/program/program.h"
#include "core/project/config_edit.h"

typedef struct AflLive AflLive;

/* A file that cannot be read, is not JSON or has no list of targets is a usage error. */
AflLive *afllive_load(const char *path, GError **error);
void afllive_free(AflLive *file);

/* Adds its targets to `edit` as points, and returns how many. Whatever cannot be carried over is
 * left out with a warning. */
unsigned afllive_import(const AflLive *file, const Program *program, ConfigEdit *edit, Task *task);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(AflLive, afllive_free)
