/* Each copy of a function has its own hooks and the sanitizer's checks, and clang is very slow on a
 * huge function. So large `always_inline` functions can take minutes to compile. */
#pragma once

#include "plugins/cc/ir.h"

/* Keeps those of the unit's static functions from being inlined that would add much code. */
void forced_inlining_limit(const Ir *ir);
