/* Lazy store: has a unit tell plugins/driver_support/vivo_lazy.c of its accesses before it makes
 * them. It adds calls and no blocks, so coverage counts as it does for the unchanged unit. */
#pragma once

#include "plugins/cc/ir.h"

void lazy_instrument(const Ir *ir);
