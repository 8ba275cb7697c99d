/* All that is known of a finding, in words: the text of `vivo show` and of an exported report. */
#pragma once

#include "core/findings/analysis/analysis.h"

typedef enum {
    SECTION_SUMMARY,
    SECTION_REPORT,
    SECTION_STACK,
    SECTION_PATHS,
    SECTION_HOST,
    SECTION_ARGUMENTS,
    SECTION_EVIDENCE,
    SECTION_SUGGESTIONS,
    SECTION_NEXT_STEPS,
    SECTION_INPUTS,
} SectionKind;

/* What a line says, for those who show more than its text. */
typedef enum {
    SECTION_LINE_PLAIN,
    SECTION_LINE_ASIDE,  /* less important */
    SECTION_LINE_FRAME,  /* with `frame` and `label` */
    SECTION_LINE_SOURCE, /* the code at `frame` */
    SECTION_LINE_CHANGED_ARGUMENT,
    SECTION_LINE_FOR_BUG,
    SECTION_LINE_FOR_MISUSE,
    SECTION_LINE_SUGGESTION, /* a constraint; the plain line after it tells its effect */
} SectionLineKind;

typedef struct {
    SectionLineKind kind;
    char *text;   /* aligned with the others by spaces, and not yet escaped */
    char *label;  /* what `text` has before the frame; or NULL */
    Frame *frame; /* one that has a file; or NULL */
} SectionLine;

typedef struct {
    SectionKind kind;
    char *title;
    GPtrArray *lines; /* of SectionLine */
} Section;

/* Its lines as one new string, without a final newline. */
char *section_text(const Section *section);

/* Of Section, in reading order, and none empty. Source lines come from `target`, which may be
 * NULL, if the finding crashed in that build. */
GPtrArray *finding_text_sections(const Finding *finding, const Analysis *analysis,
                                 const Target *target);
