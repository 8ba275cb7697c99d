/* Is a finding a bug, or an argument that no real caller passes? The analysis puts the host's
 * values back to see which arguments the crash needs, weighs the evidence, and looks for
 * constraints that would exclude the crash. */
#pragma once

#include "core/findings/record/finding.h"
#include "core/findings/replay/blame.h"
#include "core/host/target.h"

/* One fuzzed argument or field of the best input. */
typedef struct {
    char *path;
    char *type;  /* as C spells it */
    char *value; /* as one escaped line, like the next two */
    char *host_value;
    char *difference; /* where a buffer differs from the host's, or NULL */
    bool differs;
    Blame blame;
} AnalyzedArgument;

typedef struct {
    Leaning leaning;
    char *text;
} EvidenceItem;

/* What a change of constraints would do. */
typedef struct {
    GPtrArray *excluded;    /* ids of the open or flaky findings that it would exclude */
    GPtrArray *reopened;    /* ids of the excluded ones that it would bring back */
    unsigned seeds_changed; /* of the point's corpus, those that break it */
    unsigned seeds;
} ConstraintEffect;

/* A constraint that excludes the crash and admits every recorded call of the hosts. */
typedef struct {
    char *constraint; /* to append to the point's `require` */
    char *reason;
    ConstraintEffect *effect;
} SuggestedConstraint;

typedef struct {
    GPtrArray *arguments; /* of AnalyzedArgument */
    Leaning leaning;
    bool is_surely_misuse;  /* one fact settles that, and not a sum of guesses */
    bool is_hosts_fault;    /* so a bound on the arguments would be no contract of the point's */
    GPtrArray *evidence;    /* of EvidenceItem */
    GPtrArray *suggestions; /* of SuggestedConstraint, the best first; none for a likely bug */
    char *limitation;       /* why nothing could be run, or NULL */
} Analysis;

/* The first analysis of an input in a build runs hosts, so it takes from a moment to minutes. With
 * a NULL `target` nothing is run: it is instant, and has what is stored, but no suggestions.
 * `finding` is from finding_load. */
Analysis *analysis_new(Store *store, const Finding *finding, Target *target, const Config *config,
                       Task *task, GError **error);
void analysis_free(Analysis *analysis);

/* Runs the hosts for that now, if it can. */
void analysis_prepare(Store *store, const Finding *finding, Target *target, const Config *config,
                      Task *task);

/* "likely a bug", "likely misuse" or "unclear". */
const char *leaning_name(Leaning leaning);

/* "unknown", "unchanged", "incidental", "needed" or "derived". */
const char *blame_name(Blame blame);

/* The effect of giving `point` this fuzz list and these constraints (NULL-terminated) in place of
 * its own. Nothing is run, so a constraint on a value that was never recorded counts as met. Text
 * that does not compile is a usage error. */
ConstraintEffect *effect_preview(Store *store, const Program *program, const char *point,
                                 const char *fuzz, const char *const *require, GError **error);
void effect_free(ConstraintEffect *effect);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Analysis, analysis_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConstraintEffect, effect_free)
