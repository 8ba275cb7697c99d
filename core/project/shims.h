/* A build may ask for its compiler by a name such as gcc-12 or x86_64-linux-gnu-gcc. Which of those
 * exist differs between machines, so each workspace gets links for the ones that are on PATH. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Fills `folder` anew with a link to vivo-cc for each such name. Cross compilers get none. */
bool shims_link_installed_compilers(const char *folder, GError **error);
