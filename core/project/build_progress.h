/* Tells a task how far a build is. Build tools differ in what they print, and make prints no such
 * thing, so this counts the sources of which vivo-cc has kept a unit since the build began. */
#pragma once

#include "core/base/task.h"
#include "core/project/manifest.h"

typedef struct BuildProgress BuildProgress;

/* `keep` is the build's VIVO_KEEP. `sources` is NULL if it is to compile only what has changed. */
BuildProgress *build_progress_new(const char *keep, const Manifest *sources, Task *task);
void build_progress_free(BuildProgress *progress);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildProgress, build_progress_free)
