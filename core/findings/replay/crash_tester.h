/* Asks, many times over and within a budget, whether other values give the same crash. The first
 * questions go to fresh hosts, and the rest to a frozen one. Private to core/findings. */
#pragma once

#include "core/findings/replay/blame.h"
#include "core/findings/replay/replay_setup.h"

typedef struct CrashTester CrashTester;

typedef enum {
    MATCH_SAME_BUG,   /* it belongs to the same finding */
    MATCH_SAME_PLACE, /* and has the same kind and line */
} CrashMatch;

/* `crashing` gives `crash` in `setup`. The tester borrows the setup and the report. Once `seconds`
 * are spent, or the task is cancelled, it runs nothing more and every answer is no. */
CrashTester *crash_tester_new(const ReplaySetup *setup, const Report *crash,
                              const ArgValues *crashing, CrashMatch match, double seconds);
void crash_tester_free(CrashTester *tester);

const ReplaySetup *crash_tester_setup(const CrashTester *tester);
bool crash_tester_spent(const CrashTester *tester);
unsigned crash_tester_executions(const CrashTester *tester);

/* From now on only fresh hosts answer, within a new budget. */
void crash_tester_use_fresh_hosts(CrashTester *tester, double seconds);

/* `values` are in the setup's shape. */
bool crash_tester_crashes(CrashTester *tester, const ArgValues *values);

/* Runs a fresh host whatever the budget. NULL unless it gives the crash. */
ReplayRun *crash_tester_confirm(CrashTester *tester, const ArgValues *values);

/* Takes `candidate`, which may be NULL, and brings it within the constraints. If it then differs
 * from `*values` and crashes, it replaces them. */
bool crash_tester_adopt(CrashTester *tester, ArgValues **values, ArgValues *candidate);

/* Puts the host's values back, one at a time, wherever the crash does without. `blame`, which may
 * be NULL, gets a verdict for each index of `*values`. */
void crash_tester_restore(CrashTester *tester, ArgValues **values, Blame *blame);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CrashTester, crash_tester_free)
