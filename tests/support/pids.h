/* Learning the pids of a command and its descendants, which process.h does not tell. */
#pragma once

#include "core/base/process.h"

/* Has a shell command tell its own pid. */
#define TELL_PID "echo $$ >&7; "

/* Reads one line. */
pid_t read_pid(int fd);

/* Starts a command, and reads `count` pids from its descriptor 7, one a line. */
Process *start_telling(ProcessSpec spec, Task *task, pid_t *pids, size_t count);
