/* Looks for leaks in a fresh host: when the point returns, and where the execution ends.
 *
 * LeakSanitizer takes every word of the stack and every register for a pointer. But the first check
 * runs in the point's last hook, while the variables that are about to be lost still exist. So the
 * point's frame and registers are hidden from it. They stay visible where the caller still needs
 * them: if the point was inlined, or returns a struct in registers. */
#pragma once

/* At the point. `parameters` is the frame that its hook was given, or NULL if there is none. */
void leaks_prepare(const void *parameters);

/* Ends the execution if it has leaked. */
void leaks_check(void);
