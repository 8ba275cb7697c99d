/* Failures that the fuzzer has no part in. If a call fails in a shadow execution with the host's
 * own arguments, and does not in the host alone, then the tag or the sandbox has caused that.
 * Private to core/findings. */
#pragma once

#include "core/findings/replay/replay_setup.h"

/* If the failure of `input` is of that kind, says what to do about it, as a new string; else NULL.
 */
char *own_failure_explain(const ReplaySetup *setup, const FindingInput *input);
