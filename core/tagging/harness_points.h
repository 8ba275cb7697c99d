/* Points for a project's own fuzz harnesses, with their corpora and dictionaries. */
#pragma once

#include "core/host/target.h"
#include "core/tagging/suggestion.h"

/* A Suggestion for each host of `config` that has a harness as its `source`. */
GPtrArray *harness_points_suggest(const Target *target, const Config *config);
