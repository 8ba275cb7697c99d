/* Shell commands that run a host on another file. They run at the root of the tree, and find the
 * file in the variable INPUT. Private to core/findings. */
#pragma once

#include "core/host/target.h"

#define HOST_COMMAND_INPUT "\"$INPUT\""

/* What runs the host on its own files. For a test, the standard input is left to the caller. */
char *host_command(const Target *target, const Host *host);

/* Whether that command has a word for this file of the tree, or for another of its name. */
bool host_command_names(const Target *target, const Host *host, const char *path);

/* The files of the tree that it names, as real paths relative to the root. */
GPtrArray *host_command_files(const Target *target, const Host *host);

/* The commands that may give the host INPUT in place of `path`, the plainest first. `path` is as in
 * InputReader. Only a run shows which of them does. */
GPtrArray *host_commands_replacing(const Target *target, const Host *host, const char *path);

/* Such a command for a reader, with `file` in place of the variable. */
char *host_command_show(const char *command, const char *file);
