/* Builds that were written for gcc pass it tuning options which clang refuses. There are hundreds,
 * and each clang knows other ones, so clang is asked. */
#pragma once

#include "plugins/cc/command.h"
#include "plugins/cc/toolchain.h"

/* Removes from the command the tuning options that clang refuses, and returns them as an array of
 * strings. Options that change what the code means stay, so that the build fails on them. */
GPtrArray *gcc_options_drop(const Toolchain *toolchain, Command *command);
