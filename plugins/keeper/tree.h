/* Copying, changing and removing trees of files, with libc alone. A failure leaves errno set. */
#pragma once

#include "plugins/keeper/request.h"

/* Copies a tree without its objects and archives, keeping modes and times. An absolute link into
 * the tree points into the copy. `to` must not exist. */
bool tree_copy(const char *from, const char *to);

/* Applies a change below `root`. No link is followed, so nothing outside can be touched. */
bool tree_change(const char *root, const KeeperChange *change);

/* Removes `name` in the folder `parent` (or AT_FDCWD), with all that it holds. */
bool tree_remove(int parent, const char *name);
