/* Hands a finding to someone who does not have vivo. */
#pragma once

#include "core/findings/record/finding.h"
#include "core/findings/repro/form.h"
#include "core/host/target.h"

typedef struct {
    ExportForm form;      /* of what run.sh runs */
    bool proven;          /* the unchanged host crashes on `input` */
    const char *files[6]; /* the names of those that were written, ending in NULL */
} ExportResult;

/* "program", "patch" or "input". */
const char *export_form_name(ExportForm form);

/* "report.md, repro.c and run.sh", as a new string. */
char *export_list_files(const ExportResult *result);

/* Writes report.md, the reproducer, and run.sh, which builds and runs it in a copy of the checkout
 * with plain clang; and `input`, where the finding has raw bytes. `folder` is made if missing. It
 * first tries to prove the finding, and then runs each script. If there is no proof and no form of
 * reproducer crashes in the same way, no script is written, and that is an error. */
bool export_finding(Store *store, const Finding *finding, const Project *project, Target *target,
                    const Config *config, const char *folder, ExportResult *result, Task *task,
                    GError **error);
