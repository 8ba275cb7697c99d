/* The system calls that make, close and set up descriptors. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

/* These pass on a call that makes one descriptor, or two. */
CallHandler control_open, control_open_pair;

/* Passes on a call that changes the descriptor in its first argument. */
CallHandler control_pass_private;

/* Succeeds, with no effect, if that descriptor is open. */
CallHandler control_check_open;

CallHandler control_close, control_duplicate, control_duplicate_onto;
CallHandler control_fcntl, control_ioctl;
CallHandler control_open_signals, control_watch;
CallHandler control_open_socket, control_connect, control_change_socket;
