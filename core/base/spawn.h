/* The half of process.h that writes a ProcessSpec down as a request and starts the keeper on it. */
#pragma once

#include "core/base/process.h"

/* The keeper's ends of its channels, and the command's output; -1 leaves the output as vivo's. */
typedef struct {
    int control;
    int status;
    int output;
} SpawnChannels;

/* Returns the keeper's pid, or 0. The caller keeps its descriptors. */
pid_t spawn_keeper(const ProcessSpec *spec, bool interactive, SpawnChannels channels,
                   GError **error);
