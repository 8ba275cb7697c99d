/* What a commit changed in the project, and in which functions. Nothing is built for this. */
#pragma once

#include "core/history/repo.h"
#include "core/program/program.h"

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

/* The indices (sorted uint32_t) of the functions of `program`, a build of the working tree, whose
 * text differs from what it was at `revision`. */
GArray *diff_changed_functions(const Project *project, const Program *program, const char *revision,
                               Task *task, GError **error);
