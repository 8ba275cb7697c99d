/* A thread that carries a command's output from a pipe to where process.h says it should go, so
 * that the command never blocks on a caller who is busy. */
#pragma once

#include "core/base/task.h"

typedef struct OutputReader OutputReader;

/* Takes over both descriptors. `copy` may be -1 and `task` NULL. */
OutputReader *output_reader_new(int source, int copy, Task *task, bool capture);

/* Passes on what is in the pipe now, and ends the thread. It may be called again, or with NULL. */
void output_reader_finish(OutputReader *reader);

/* Finishes, and returns a copy of what was captured, with spaces for NULs. */
char *output_reader_captured(OutputReader *reader);

void output_reader_free(OutputReader *reader);
