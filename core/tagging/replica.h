/* Rebuilds a sampled call in this process, so that the codec can read it as it would a host's. */
#pragma once

#include "core/args/args.h"
#include "core/program/sample.h"

/* The values that the host passed, for g_free; NULL if the sample does not show all that the spec
 * needs. Counts and scalars are true, but a long buffer repeats its first bytes. */
ArgValues *replica_read(const ArgSpec *spec, const Sample *sample);
