/* Makes a program load the shared libraries that were built beside it. Without a run path, one that
 * is not installed yet would get the system's copy, which is not instrumented, or none. */
#pragma once

#include "plugins/cc/command.h"
#include "plugins/cc/toolchain.h"

/* Appends a run path for each folder of the tree from which the command links a shared library. */
void run_path_add(GPtrArray *argv, const Toolchain *toolchain, const Command *command);
