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
    int balance; /* towards a bug */
} EvidenceTotal;

void evidence_add(EvidenceTotal *total, Leaning leaning, int weight, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* What the crash needs of the fuzzed arguments. Like the next, it needs the state's setup. */
void evidence_weigh_arguments(EvidenceTotal *total);

/* What the host has done to bring the crash about. */
void evidence_weigh_host(EvidenceTotal *total);
