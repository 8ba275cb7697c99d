/* What a campaign does with its findings in the background. */
#pragma once

#include "core/campaign/background_thread.h"

/* See core/findings/proof/proof.h. */
extern const BackgroundOps background_proving;

/* Minimises each open finding, and analyses it, so that `vivo show` need run nothing. */
extern const BackgroundOps background_minimizing;

/* How many findings are left that may be provable. */
unsigned background_count_provable(Store *store, const Target *target);
