/* The system calls about the process itself. An execution sees the frozen host's identity, and its
 * own changes to the settings, though the kernel is not told of them. */
#pragma once

#include <sys/types.h>

#include "plugins/runtime/sandbox/call.h"

void process_prepare(void);

CallHandler process_exit, process_clone, process_wait, process_signal, process_get_id;
CallHandler process_umask, process_limit, process_control;
CallHandler process_get_affinity, process_set_affinity;

/* The execution's umask. */
mode_t process_file_mask(void);

/* The kernel's id of the thread that the execution knows by this one. */
long process_real_thread(long id);

void process_undo(void);
