/* Proof that a finding is a bug: the unchanged host, built without vivo, crashes in the same way on
 * a file. delivery.h makes the file, and plain_build.h runs the host.
 *
 * Each input of a finding keeps what came of it, and is tried once in each target. A proof holds
 * until a later try fails, or the input no longer crashes. */
#pragma once

#include "core/findings/record/finding.h"
#include "core/host/target.h"

typedef struct Prover Prover;

/* It borrows its arguments. Nothing is built until there is a file to run. */
Prover *prover_new(Store *store, Target *target, const Config *config, Task *task);
void prover_free(Prover *prover);

/* About how long the next proof would take before it runs a host: the first needs a build. */
double prover_seconds_to_begin(const Prover *prover);

/* Tries those of a finding's inputs that have not been tried in this target, the best first, until
 * one proves it. A finding that becomes proven, or ceases to be, is reported to the task. It is no
 * error if the host does not build. */
bool prover_prove(Prover *prover, const char *id, GError **error);

/* Whether prover_prove might have to run anything for a loaded finding. */
bool proof_may_be_possible(const Finding *finding, const Target *target);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Prover, prover_free)
