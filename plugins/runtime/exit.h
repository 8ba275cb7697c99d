/* Keeping `exit` cheap in a frozen host.
 *
 * The host's exit handlers and destructors run, since bugs hide there too. But AddressSanitizer's
 * destructors would then clear the shadow of every global, for a rewind to put it all back. They
 * are left out. */
#pragma once

/* Once, at the point. */
void exit_prepare(void);
