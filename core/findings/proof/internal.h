/* What export needs of a proof. Private to core/findings. */
#pragma once

#include "core/findings/proof/delivery.h"
#include "core/findings/proof/proof.h"

/* As prover_prove, but it also tries again what has been tried. `delivery` gets the one that proves
 * the finding, or NULL. A stored command is never run: it may have come from another's store. */
bool prover_prove_afresh(Prover *prover, const char *id, Delivery **delivery, GError **error);

/* The sanitizer's options under which a program without vivo shows this crash. */
char *proof_asan_options(const Report *report, uint64_t memory_limit);
