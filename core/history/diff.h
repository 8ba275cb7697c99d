/* What a commit changed in the project, and in which functions. Nothing is built for this. */
#pragma once

#include "core/base/task.h"
#include "core/history/repo.h"

typedef struct {
    char origin;          /* '+', '-' or ' ' */
    uint32_t old_line;    /* 0 for an added line */
    uint32_t new_line;    /* 0 for a removed one */
    char *text;           /* unescaped, without its newline */
    const char *function; /* that it changes, as in its hunk's list; or NULL */
} DiffLine;

typedef struct {
    char *file;      /* relative to the project's root */
    char *header;    /* "@@ -1,3 +1,4 @@"; or, with no lines, a remark such as "binary file" */
    GArray *lines;   /* of DiffLine */
    GStrv functions; /* those in which it adds or removes a line */
} Hunk;

/* Of Hunk: a commit against its first parent, or COMMIT_UNCOMMITTED against HEAD. */
GPtrArray *diff_commit(Repo *repo, const char *hash, Task *task, GError **error);

/* The same for the working tree against a commit. */
GPtrArray *diff_since(Repo *repo, const char *hash, Task *task, GError **error);

/* False if it changes only layout and comments. */
bool hunk_changes_code(const Hunk *hunk);
