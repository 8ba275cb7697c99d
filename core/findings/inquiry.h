/* What the steps of an analysis share. For this folder alone. */
#pragma once

#include "core/findings/probe.h"

typedef struct {
    const Finding *finding;
    const FindingInput *input;
    Analysis *analysis;

    /* NULL if nothing could be run. */
    Scene *scene;
    Probe *probe;
    ArgValues *values; /* the host's, but for those that the crash needs */
} Inquiry;

/* Adds the evidence and the leaning, once the arguments have their blame. */
void inquiry_weigh(const Inquiry *inquiry);

/* Adds the suggestions. */
bool inquiry_suggest(const Inquiry *inquiry, Store *store, GError **error);

/* A constraint that may exclude the crash. */
typedef struct {
    char *constraint;
    char *reason;
    unsigned doubt; /* the least is the likeliest to be what the function's author meant */
    /* It says how much of a host's buffer counts, so the counts recorded without it are moot. */
    bool defines_count;
} Guess;

/* Of Guess, unchecked. `recording` has the hosts' calls, with the integers near those fuzzed. */
GPtrArray *inquiry_guess(const Inquiry *inquiry, const Recording *recording);
