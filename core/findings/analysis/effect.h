/* What constraints would do to a point's findings and corpus. Private to core/findings/analysis. */
#pragma once

#include "core/findings/analysis/analysis.h"
#include "core/findings/replay/constraint_checker.h"

/* A point's findings and seeds, read once to weigh many constraints. */
typedef struct EffectInputs EffectInputs;

EffectInputs *effect_inputs_load(Store *store, const Program *program, const char *point,
                                 GError **error);
void effect_inputs_free(EffectInputs *stored);

/* Seeds that `before`, which may be NULL, rejects already do not count as changed. */
ConstraintEffect *effect_of_change(const EffectInputs *stored, const ConstraintChecker *before,
                                   const ConstraintChecker *after);

/* Whether it would exclude a finding that is likely a bug. */
bool effect_hides_bug(const EffectInputs *stored, const ConstraintEffect *effect);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(EffectInputs, effect_inputs_free)
