/* Takes in a file that is said to crash, as if the fuzzer had found it. */
#pragma once

#include "core/findings/triage/triage.h"

typedef enum {
    IMPORT_AS_DATA,  /* the file is the point's buffer, string or file; the rest is the host's */
    IMPORT_ANY_FORM, /* or else it is the fuzzer's input, which sets every fuzzed value */
} ImportForms;

/* Gives the file to `point`, which `config` has, at a few of its calls until it fails at one. A
 * bound that would cut the file short is lifted; call triage_reclassify afterwards. The result is
 * TRIAGE_NOTHING if it never fails. */
bool triage_import(Store *store, const Config *config, Point *point, GBytes *file,
                   ImportForms forms, TriageResult *result, Task *task, GError **error);
