/* The rules by which a function's parameters become a tag: what is fuzzed, under which constraints,
 * and why. Private to core/tagging. */
#pragma once

#include "core/tagging/suggestion.h"

#define UNTIL_LAST_USE "last-use"

/* `samples` are the hosts' calls, and may be empty. NULL if nothing looks like input. The result's
 * `function` is for the caller to set. */
Suggestion *proposal_from_samples(const Program *program, const Function *function,
                                  const GPtrArray *samples, bool automatic);
