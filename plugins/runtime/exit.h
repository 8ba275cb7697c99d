/* Keeping `exit` cheap in a frozen host.
 *
 * The host's exit handlers and destructors run, since bugs hide there too. But AddressSanitizer's
 * destructors would then clear the shadow of every global, for a rewind to put it all back. They
 * are left out. */
#pragma once

#include <stdbool.h>

/* Once, at the point. */
void exit_prepare(void);

/* Whether a shadow execution of a frozen host is in `exit`. */
bool exit_under_way(void);
