/* The campaign's thread for proofs; see core/findings/proof/proof.h. It finds its work in the
 * store, so what one campaign leaves undone the next one takes up. It and the programs that it
 * starts have a low priority. */
#pragma once

#include "core/host/target.h"

typedef struct ProofThread ProofThread;

/* It keeps references to `target` and `config`, and reports new proofs to `task`. */
ProofThread *proof_thread_new(Target *target, Config *config, Task *task, GError **error);

/* Frees it when nothing is left to try, or after `seconds`, or once the task is cancelled. Returns
 * how many findings are left that may be provable. */
unsigned proof_thread_finish(ProofThread *thread, double seconds);
