/* Keeps what driver synthesis compiles and links from, in the folder that VIVO_KEEP names.
 * docs/building.md describes the layout. Each does nothing if there is no such folder, and returns
 * false with a message printed if it cannot write. */
#pragma once

#include "plugins/cc/command.h"
#include "plugins/cc/toolchain.h"

#include <stdint.h>

/* `object` is NULL if it was a temporary one. */
bool keep_unit(const Toolchain *toolchain, const Command *command, const Word *source,
               const char *object, uint64_t id, GBytes *bitcode);

bool keep_link(const Toolchain *toolchain, const Command *command);
