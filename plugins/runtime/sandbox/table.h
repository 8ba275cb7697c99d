/* What the sandbox does with each system call. */
#pragma once

#include "plugins/runtime/sandbox/call.h"

CallHandler table_handle;

/* Whether the handler needs the signal's context, so that the call cannot take a shortcut. */
bool table_needs_context(long number);
