#include "tui/cli/revisions.h"

#include "tui/cli/output.h"

json_t *revisions_commit_json(const char *hash)
{
    return hash && !g_str_equal(hash, COMMIT_UNCOMMITTED) ? json_string(hash) : json_null();
}

json_t *revisions_replay_json(const CommitReplay *replay)
{
    return json_pack("{s:o, s:s, s:o, s:i, s:b}", "commit", revisions_commit_json(replay->commit),
                     "verdict", verdict_name(replay->verdict), "reason",
                     output_json_text(replay->reason), "runs", (int)replay->runs, "cached",
                     replay->cached);
}
