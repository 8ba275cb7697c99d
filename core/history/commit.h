/* Commits, and the log. Their text is the repository's: escape it before it is shown. */
#pragma once

#include "core/base/task.h"
#include "core/history/repo.h"

/* How much of a hash people are shown: "%.*s". */
#define COMMIT_SHORT 10

typedef struct {
    char *hash;
    GStrv parents;
    char *author;
    char *email;
    int64_t time; /* the author's, in seconds since 1970 */
    int zone_minutes;
    char *subject;
    char *message; /* all of it, with the subject */
    GStrv refs;    /* "HEAD", branches and tags; empty but in a log */
} Commit;

/* `hash` may be COMMIT_UNCOMMITTED. */
Commit *commit_load(Repo *repo, const char *hash, GError **error);
void commit_free(Commit *commit);

/* "1a2b3c4d5e" or "the working tree", as a new string. */
char *commit_name(const char *hash);

/* "2024-03-01 12:00:00 +0100", in the author's zone, as a new string. */
char *commit_format_date(const Commit *commit);

/* Of Commit, each before its parents: the history of HEAD and of all branches. A `limit` of 0 is
 * none. */
GPtrArray *commit_log(Repo *repo, unsigned limit, Task *task, GError **error);

/* The hashes that a revision or a range "A..B" stands for, the oldest first. */
GStrv commit_expand(Repo *repo, const char *revisions, Task *task, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Commit, commit_free)
