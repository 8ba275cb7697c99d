/* Writes a commit's files to a folder, as `git checkout --recurse-submodules` would, but with no
 * index and no change to the repository. */
#pragma once

#include "core/base/task.h"
#include "core/history/repo.h"

typedef struct {
    char *root;    /* the project's, within the folder; NULL if the commit has no such folder */
    char *missing; /* the path of a submodule that stayed empty, as it was never fetched; or NULL */
} Checkout;

/* Names all that checkout_new would write, so commits that differ only outside the project get the
 * same name. A new string. */
char *checkout_identify(Repo *repo, const char *hash, GError **error);

/* Replaces whatever `folder` holds. */
Checkout *checkout_new(Repo *repo, const char *hash, const char *folder, Task *task,
                       GError **error);
void checkout_free(Checkout *checkout);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkout, checkout_free)
