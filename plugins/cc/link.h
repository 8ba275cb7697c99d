/* Links executables with vivo's runtime, and shared libraries so that they can use it. */
#pragma once

#include "plugins/cc/command.h"
#include "plugins/cc/toolchain.h"

/* Carries out a command of the kind COMMAND_LINK, and returns an exit status. */
int link_command(const Toolchain *toolchain, const Command *command);
