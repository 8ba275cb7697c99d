/* Whether commands that vivo has guessed may run. They run confined (see ProcessSpec). Where the
 * kernel cannot do that, they run only if the user has allowed it, for this checkout. */
#pragma once

#include "core/project/project.h"

#define CONFINEMENT_LACKING                                                                     \
    "this kernel cannot keep a command from the network and from your files (that takes Linux " \
    "5.13 or later, with Landlock)"
#define CONFINEMENT_REMEDY "`vivo init --unconfined` lets vivo run its guesses anyway"

/* Whether the kernel can confine a command. It is tried once. */
bool confinement_is_available(void);

/* Whether guessed commands may run here, confined or not. */
bool confinement_permits_guesses(const Project *project);

/* Keeps the user's consent in .vivo/, which is never committed. */
bool confinement_waive(const Project *project, GError **error);
