/* Files that a recorded host opens for both reading and writing. Many a loader does so and only
 * reads, so such a file counts as written only if it has changed when the process exits. */
#pragma once

#include <stdint.h>

/* With the lock of calls.h. `call` is the number of the recorded call that has the file. */
void updated_files_watch(int folder, const char *path, uint64_t call);
