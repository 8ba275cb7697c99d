/* A project's own harnesses for libFuzzer, and what it keeps for them. */
#pragma once

#include "core/host/target.h"
#include "core/project/config_edit.h"

/* The folders of seeds, or the dictionaries, that belong to the harness in `source`. Paths are
 * relative to `root`. */
GPtrArray *harness_find_corpora(const char *root, const char *source);
GPtrArray *harness_find_dictionaries(const char *root, const char *source);

/* The harness that is the first `source` of a host, or NULL. The host's `inputs` are its corpus. */
const Function *harness_of_host(const Program *program, const ConfigHost *host);

/* Makes a point of the harness of each host that has one as its `source`, with the host's inputs as
 * seeds. Harnesses that are points already stay as they are. */
bool harnesses_tag(const Project *project, const Target *target, GError **error);
