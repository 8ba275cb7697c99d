/* Makes objects: clang to bitcode, the instrumenter, and clang again. Each function returns an
 * exit status, and clang has printed the cause of a failure. */
#pragma once

#include "plugins/cc/command.h"
#include "plugins/cc/toolchain.h"

/* Compiles one of the command's sources to `object`. */
int compile_source(const Toolchain *toolchain, const Command *command, const Word *source,
                   const char *object);

/* Carries out a command of the kind COMMAND_COMPILE. */
int compile_command(const Toolchain *toolchain, const Command *command);
