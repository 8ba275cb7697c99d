/* Symbolic links that would dangle in a copy of the project on another machine. */
#pragma once

#include "core/base/task.h"

/* Fills `folder` anew with what must take their places in the copy at the path `there`. A link out
 * of the project becomes its target, and an absolute link into it leads into the copy. An absolute
 * link to a folder outside stays, with a warning: that folder may be of any size. */
bool links_write_replacements(const char *root, const char *there, const char *folder, Task *task,
                              GError **error);
