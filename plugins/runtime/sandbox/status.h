/* The system calls that ask for the status of a file, or change it. Each takes the arguments of
 * the call's most general form: see table.c. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

CallHandler status_stat, status_fstat, status_statx, status_access, status_read_link;
CallHandler status_change_mode, status_change_owner, status_change_times;

/* These two take the forms with a path and with a descriptor. */
CallHandler status_file_system, status_get_attributes;
