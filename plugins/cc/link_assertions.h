/* Some code asserts at link time: it calls a function that nothing defines, from a branch that the
 * optimiser removes once it sees a parameter's constant value. Entry hooks keep such branches
 * alive. So the instrumenter marks the functions that may be of this kind, and a link that fails
 * for lack of them alone is tried again with stand-ins that trap. */
#pragma once

#include "plugins/cc/ir.h"

void link_assertions_mark(const Ir *ir);

/* Assembly that defines the symbols which a linker's messages miss, if all are marked; else NULL.
 */
GBytes *link_assertions_define(const char *messages);
