/* Coverage as a tracefile for lcov and genhtml. */
#pragma once

#include "core/coverage/overlay.h"

/* A new string. A count is the number of seeds that run a line or function, plus one if the host
 * does. Files are named under `source_root` where they are the same there as in the built tree,
 * and else in that. Files that are in neither place are left out, since genhtml stops at them. */
char *lcov_format(const Overlay *overlay, const char *source_root);
