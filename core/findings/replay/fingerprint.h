/* Tells a repair of the library from a change of the host.
 *
 * An input that no longer crashes proves a repair only if it ran at the same call as before. A host
 * that now passes another flag, or sets its object up differently, hides the bug and mends nothing.
 * vivo cannot compare the state at a call across builds, since a repair may change that too. So an
 * input keeps a Fingerprint from when it last crashed, and vivo compares what has been edited. */
#pragma once

#include "core/findings/record/finding.h"
#include "core/host/target.h"

/* Of an input's host, point and report, as they are in `target`. */
Fingerprint fingerprint_take(const FindingInput *input, const Target *target, const Config *config);

/* Just its `command`, which is cheap. */
uint64_t fingerprint_command(const Config *config, const char *host);

/* Why it proves no repair that `input` did not crash at the call with the key `call`, under the
 * fingerprint `now`. NULL if it does prove one. */
const char *fingerprint_doubt(const FindingInput *input, const char *call, const Fingerprint *now);
