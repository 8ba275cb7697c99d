/* Replays findings at commits. Each is exported and built in a workspace of its own; builds and
 * verdicts are cached. A History is for one thread at a time, and any number may be open. */
#pragma once

#include "core/findings/replay/replay.h"
#include "core/history/repo.h"

typedef struct History History;

/* What became of a finding at one commit. */
typedef struct {
    char *commit;
    Verdict verdict;
    Obstacle obstacle; /* OBSTACLE_NONE for an untestable commit means that it does not build */
    char *reason;      /* one line */
    Report *report;    /* of the crash, or NULL */
    char *log;         /* the end of what the build printed, and a host that failed */
    char *functions;   /* those outside the hosts that the input ran, a line each: "FILE:NAME" */
    unsigned runs;
    bool cached; /* nothing was run this time */
} CommitReplay;

typedef enum {
    HISTORY_TRUST_CACHE,
    HISTORY_RETRY_UNTESTABLE, /* the machine may have gained what a build lacked */
    HISTORY_IGNORE_CACHE,
} HistoryCaching;

/* The errors are those of repo_open, and a [revisions] section that names no commit. */
History *history_open(const Project *project, const Config *config, GError **error);
void history_free(History *history);

Repo *history_repo(const History *history);

/* Replays a finding from finding_load at a commit, which may be COMMIT_UNCOMMITTED. A commit that
 * does not build is a verdict; NULL means that the repository or the machine failed, or that `task`
 * was cancelled. */
CommitReplay *history_replay(History *history, const Finding *finding, const char *commit,
                             HistoryCaching caching, Task *task, GError **error);

/* The cached verdicts that hold for today's vivo.conf: a commit's hash -> its CommitReplay. */
GHashTable *history_known(History *history, const Finding *finding, GError **error);

void commit_replay_free(CommitReplay *replay);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(History, history_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CommitReplay, commit_replay_free)
