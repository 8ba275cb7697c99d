/* .vivo/logs: what the campaign, hosts, AFL++ and other machines printed. The build's log is with
 * its workspace. */
#pragma once

#include "core/project/project.h"

/* The folder of the *.log files, as a new string. It may not exist. */
char *logs_folder(const Project *project);

/* The path of the log with this name, in which any text is safe. It makes the folder; a failure
 * at that shows when the log is written. */
char *logs_path(const Project *project, const char *format, ...) G_GNUC_PRINTF(2, 3);
