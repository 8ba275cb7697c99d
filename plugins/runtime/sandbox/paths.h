/* The system calls that open, make, move and remove files. They read the real files, and change
 * only stand-ins. Each takes the arguments of the call's most general form: see table.c. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

CallHandler paths_open, paths_truncate;
CallHandler paths_remove, paths_make_folder, paths_rename, paths_link;

/* The first takes chdir and fchdir. */
CallHandler paths_change_folder, paths_get_folder;
