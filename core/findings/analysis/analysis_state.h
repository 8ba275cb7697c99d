/* What the steps of an analysis share. Private to core/findings/analysis. */
#pragma once

#include "core/findings/analysis/analysis.h"
#include "core/findings/replay/crash_tester.h"

typedef struct {
    const Finding *finding; /* NULL while an input is judged before it is stored */
    const FindingInput *input;
    Analysis *analysis;

    /* NULL if nothing could be run. */
    ReplaySetup *setup;
    CrashTester *tester;
    ArgValues *values; /* the host's, but for those that the crash needs */
} AnalysisState;

/* Adds the evidence and the leaning, once the arguments have their blame. */
void analysis_weigh_evidence(const AnalysisState *state);

/* Adds the suggestions, from those of `*guesses` that hold. If that is NULL and any could, it gets
 * them from analysis_guess_constraints(); only then are the tester and the values needed. */
bool analysis_suggest(const AnalysisState *state, Store *store, GPtrArray **guesses,
                      GError **error);

/* The least is the likeliest to be what the function's author meant. */
typedef enum {
    DOUBT_STRUCTURE,
    DOUBT_STRING,
    DOUBT_RELATION,
    DOUBT_ONE_VALUE,
    DOUBT_BOUNDARY,
    DOUBT_HOST_RANGE
} Doubt;

/* A constraint that may exclude the crash. */
typedef struct {
    char *constraint;
    char *reason;
    Doubt doubt;
    /* It says how much of a host's buffer counts, so the counts recorded without it are moot. */
    bool defines_count;
} ConstraintGuess;

void constraint_guess_free(ConstraintGuess *guess);

/* Of ConstraintGuess, unchecked. `recording` has the hosts' calls, with the integers near those
 * fuzzed. */
GPtrArray *analysis_guess_constraints(const AnalysisState *state, const Recording *recording);
