/* A project's own harnesses for libFuzzer, and what it keeps for them. */
#pragma once

#include "core/host/target.h"

/* The folders of seeds, or the dictionaries, that belong to the harness in `source`. Paths are
 * relative to `root`. */
GPtrArray *harness_find_corpora(const char *root, const char *source);
GPtrArray *harness_find_dictionaries(const char *root, const char *source);

/* The harness that is the first `source` of a host, or NULL. The host's `inputs` are its corpus. */
const Function *harness_of_host(const Program *program, const ConfigHost *host);
