/* What `vivo fuzz` prints at its end. */
#pragma once

#include "core/actions/fuzz.h"

void fuzz_summary_print(const FuzzResult *result);
void fuzz_summary_print_json(const FuzzResult *result);
