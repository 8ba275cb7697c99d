/* What afl-fuzz prints, made fit for a log file. */
#pragma once

#include <stdbool.h>

/* From now on its standard output loses colours, and the lines that come for every seed and every
 * round through the queue. */
bool log_filter_output(void);
