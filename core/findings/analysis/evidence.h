/* Weighing the evidence on a finding. Private to core/findings/analysis. */
#pragma once

#include "core/findings/analysis/analysis_state.h"

/* A decisive fact outweighs all others; a weak one only tips the scales. */
enum {
    WEAK = 1,
    STRONG = 3,
    DECISIVE = 100
};

typedef struct {
    const AnalysisState *state;
    int balance;             /* towards a bug */
    bool may_still_be_bug;   /* although a fact is decisive for misuse */
    bool needs_number;       /* the crash needs an integer that is no length */
    bool needs_data;         /* the crash needs what is in a buffer */
    bool needs_callers_data; /* of one that a public function hands down as it got it */
} EvidenceTotal;

void evidence_add(EvidenceTotal *total, Leaning leaning, int weight, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* What the crash needs of the fuzzed arguments. Like the next, it needs the state's setup. */
void evidence_weigh_arguments(EvidenceTotal *total);

/* Of one integer among those. */
void evidence_weigh_integer(EvidenceTotal *total, const ArgValue *value);

/* Whether the point has a driver, and a line of its plan has this text. */
bool evidence_plan_has(const AnalysisState *state, const char *text);

/* Whether the tag or the driver is at fault. Returns true if it has found that one is. */
bool evidence_weigh_tag(EvidenceTotal *total);

/* What the host, or the point's caller in the library, has done to bring the crash about. */
void evidence_weigh_host(EvidenceTotal *total);

/* Returns true if the finding only exceeds a limit of time or memory. It comes last. */
bool evidence_weigh_limits(EvidenceTotal *total);
