/* All that is known of a finding, in words: the text of `vivo show` and of an exported report. */
#pragma once

#include "core/findings/analysis/analysis.h"

typedef enum {
    SECTION_SUMMARY,
    SECTION_REPORT,
    SECTION_STACK,
    SECTION_HOST,
    SECTION_ARGUMENTS,
    SECTION_EVIDENCE,
    SECTION_SUGGESTIONS,
    SECTION_INPUTS,
} SectionKind;

typedef struct {
    SectionKind kind;
    char *title;
    char *body; /* aligned lines, not yet escaped, without a final newline */
} Section;

/* Of Section, in reading order, and none empty. Source lines come from `target`, which may be
 * NULL, if the finding crashed in that build. */
GPtrArray *finding_text_sections(const Finding *finding, const Analysis *analysis,
                                 const Target *target);
