/* The results of an analysis that take runs of hosts, in the form in which an input keeps them. The
 * rest of an analysis follows from them at once. Private to core/findings/analysis. */
#pragma once

#include "core/findings/analysis/analysis_state.h"

typedef struct {
    Blame *blame;       /* for each index of the input's values */
    GPtrArray *guesses; /* of ConstraintGuess; NULL if none were looked for */
} Experiments;

/* NULL if the input has none, or those of another version. */
Experiments *experiments_read(const FindingInput *input);
void experiments_free(Experiments *experiments);

/* The text for FindingInput.experiments. `guesses` may be NULL. */
char *experiments_format(const Analysis *analysis, const GPtrArray *guesses);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Experiments, experiments_free)
