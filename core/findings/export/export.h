/* Hands a finding to someone who does not have vivo. */
#pragma once

#include "core/findings/record/finding.h"
#include "core/findings/repro/form.h"
#include "core/host/target.h"

/* The name of the file that holds the reproducer. */
const char *export_reproducer_name(ExportForm form);

/* Writes report.md, the reproducer, and run.sh, which builds and runs it in a copy of the
 * checkout with plain clang. `folder` is made if missing. run.sh is tried first: if no form of
 * reproducer crashes in the same way, only the report is written, and that is an error. */
bool export_finding(Store *store, const Finding *finding, const Project *project, Target *target,
                    const Config *config, const char *folder, ExportForm *form, Task *task,
                    GError **error);
