/* Confinement, for commands that vivo has guessed and nobody has asked for. It guards against
 * accidents, such as a tool that installs files or a test that goes online. */
#pragma once

#include <stdbool.h>

/* From now on this process and its descendants reach no network, and write only below the
 * NULL-terminated `writable` folders. Where the kernel grants namespaces, they also get a loopback
 * interface of their own and throw-away versions of /tmp and its kin. False, with errno set, if the
 * kernel cannot enforce it. */
bool confine_self(const char *const *writable);

/* The most that `writable` may hold. */
#define CONFINE_FOLDERS_MAX 3
