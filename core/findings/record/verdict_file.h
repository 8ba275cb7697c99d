/* vivo.verdicts, which users commit. While the file exists it is where verdicts are kept, but for
 * "fixed". See verdict_list.h for what it holds. */
#pragma once

#include "core/findings/record/verdict_list.h"
#include "core/project/project.h"

bool verdict_file_exists(const Project *project);

/* Of ListedVerdict; empty if there is no file. */
GPtrArray *verdict_file_read(const Project *project, GError **error);

/* Brings the findings' states in line with the file. It costs one query if that has not changed. A
 * faulty file is a usage error, and changes nothing. */
bool verdict_file_follow(Store *store, const Project *project, GError **error);

/* finding_mark(), and if the file exists, the same change to it. */
bool verdict_file_mark(Store *store, const Project *project, const char *id, const char *verdict,
                       const char *note, Task *task, GError **error);

/* Makes the file if need be, moves the store's verdicts into it, and describes the findings that it
 * has verdicts on as they are now. Other entries and comments stay. */
bool verdict_file_save_all(Store *store, const Project *project, Task *task, GError **error);
