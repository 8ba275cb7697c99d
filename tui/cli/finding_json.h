/* Findings as the commands print them with --json. */
#pragma once

#include "core/findings/record/finding.h"

#include <jansson.h>

/* A finding from finding_load, as `vivo findings --json` lists it. */
json_t *finding_to_json(const Finding *finding);

/* An array of a stack's library and host frames. */
json_t *frames_to_json(const GPtrArray *stack);
