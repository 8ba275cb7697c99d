/* Asks, many times over and within a budget, whether other values give the same crash. The first
 * questions go to fresh hosts, and the rest to a frozen one. For this folder alone. */
#pragma once

#include "core/findings/analysis.h"
#include "core/findings/scene.h"

typedef struct Probe Probe;

typedef enum {
    PROBE_SAME_BUG,   /* it belongs to the same finding */
    PROBE_SAME_PLACE, /* and has the same kind and line */
} ProbeMatch;

/* `crashing` gives `crash` in `scene`. The probe borrows the scene and the report. Once `seconds`
 * are spent, or the task is cancelled, it runs nothing more and every answer is no. */
Probe *probe_new(const Scene *scene, const Report *crash, const ArgValues *crashing,
                 ProbeMatch match, double seconds);
void probe_free(Probe *probe);

const Scene *probe_scene(const Probe *probe);
bool probe_spent(const Probe *probe);
unsigned probe_executions(const Probe *probe);

/* From now on only fresh hosts answer, within a new budget. */
void probe_distrust(Probe *probe, double seconds);

/* `values` are in the scene's shape. */
bool probe_crashes(Probe *probe, const ArgValues *values);

/* Runs a fresh host whatever the budget. NULL unless it gives the crash. */
Trial *probe_confirm(Probe *probe, const ArgValues *values);

/* Takes `candidate`, which may be NULL, and brings it within the constraints. If it then differs
 * from `*values` and crashes, it replaces them. */
bool probe_adopt(Probe *probe, ArgValues **values, ArgValues *candidate);

/* Puts the host's values back, one at a time, wherever the crash does without. `blame`, which may
 * be NULL, gets a verdict for each index of `*values`. */
void probe_restore(Probe *probe, ArgValues **values, Blame *blame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Probe, probe_free)
