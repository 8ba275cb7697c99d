/* What `vivo replay` and `vivo bisect` share in showing replays at commits. */
#pragma once

#include "core/history/history.h"

#include <jansson.h>

/* A hash; null for NULL and for COMMIT_UNCOMMITTED. */
json_t *revisions_commit_json(const char *hash);

/* Without the report and the log. */
json_t *revisions_replay_json(const CommitReplay *replay);
