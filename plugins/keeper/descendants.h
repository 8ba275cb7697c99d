/* The keeper's descendants. It is a subreaper, so none can leave by setsid() or a double fork. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

/* Sends `signal` to every descendant but `spared` (0 for none) and its own descendants. Returns
 * how many of them had not ended yet. */
size_t descendants_signal(int signal, pid_t spared);
