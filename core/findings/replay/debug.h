/* Opens a finding in gdb. */
#pragma once

#include "core/findings/record/finding.h"
#include "core/host/target.h"

/* Gives the terminal to gdb, stopped in the point's function with the finding's arguments in
 * place; `continue` runs on to the crash. For an input point it stops before the input is read,
 * and for a stream before its first call. It returns when gdb ends. `gdb_arguments`, which may be
 * NULL, follow vivo's own. */
bool debug_finding(const Finding *finding, Target *target, const Config *config,
                   const char *const *gdb_arguments, Task *task, GError **error);
