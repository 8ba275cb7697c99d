/* The system calls that move bytes through descriptors. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

/* Each also takes the forms with an offset and with several buffers. */
CallHandler io_read, io_write;

CallHandler io_receive, io_send;
CallHandler io_seek, io_truncate, io_allocate;
CallHandler io_send_file, io_copy_range;
