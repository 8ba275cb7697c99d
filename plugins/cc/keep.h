/* Keeps what driver synthesis compiles and links from, in the folder that VIVO_KEEP names.
 *
 *   units/ID.bc     a unit before instrumentation and optimisation; vivo-cc takes it as a source
 *   units/ID.ini    [unit]: version, c++, folder, flags, source, object
 *   links/HASH.ini  [link]: version, c++, folder, flags, inputs (files and linker options), output
 *
 * ID is the unit's id in 16 hex digits, and HASH is a hash of the output's name. The .ini files are
 * GLib key files. Their lists are words of the project's command line, relative to `folder`; other
 * paths are relative to the root.
 *
 * Each function does nothing if there is no such folder, and returns false with a message printed
 * if it cannot write. */
#pragma once

#include "plugins/cc/command.h"
#include "plugins/cc/toolchain.h"

#include <stdint.h>

/* `object` is NULL if it was a temporary one. */
bool keep_unit(const Toolchain *toolchain, const Command *command, const Word *source,
               const char *object, uint64_t id, GBytes *bitcode);

bool keep_link(const Toolchain *toolchain, const Command *command);
