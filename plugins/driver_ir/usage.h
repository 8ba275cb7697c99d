/* Tells how functions use their parameters, in the form of plugins/wire/usage.h. */
#pragma once

#include "plugins/cc/ir.h"

void usage_print(const Ir *ir);
