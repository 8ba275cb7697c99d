/* The text of an export's report.md. Private to core/findings/export. */
#pragma once

#include "core/findings/repro/attempt.h"

#define REPORT_FILE_NAME "report.md"

typedef struct {
    const Repro *repro;
    const GPtrArray *sections;       /* of Section */
    const Delivery *proof;           /* or NULL */
    const char *proof_script;        /* the name of a script that runs it, or NULL */
    const ReproAttempts *reproducer; /* what run.sh gave, or NULL if there is no such script */
    bool has_input;
} ReportContents;

char *report_file_text(const ReportContents *contents);

/* Whether an export wrote this text, and whether it wrote `input` with it. */
bool report_file_is_ours(const char *text);
bool report_file_has_input(const char *text);
