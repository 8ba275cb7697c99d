/* What a user can do about a build that has failed. */
#pragma once

#include "core/base/process.h"

/* `root` is the project's folder. A new string. */
char *build_remedy(const char *root, const char *command, const ProcessStatus *status);
