/* Reclaiming the space that .vivo/ spends on what can be made again. */
#pragma once

#include "core/base/task.h"
#include "core/project/project.h"

/* Removes the workspaces that are not in use and, if that was all of them, .vivo/run, .vivo/logs
 * and .vivo/cache. The store, with its seeds and findings, is never touched. */
bool project_clean(const Project *project, Task *task, uint64_t *freed_bytes, GError **error);
