/* Probes: the small programs that a build compiles to learn about the compiler and the system. They
 * must get clang's own answers. With a sanitizer they would not: its runtime defines functions that
 * the C library may lack, and brings other libraries along. */
#pragma once

#include "plugins/cc/command.h"
#include "plugins/cc/toolchain.h"

typedef enum {
    PROBE_NONE,
    PROBE_CMAKE,
    PROBE_OTHER, /* of Meson, a configure script or a Makefile */
} ProbeKind;

/* Gives the same answer for a probe's compilation and for its link, wherever its source lies. */
ProbeKind probe_recognise(const Toolchain *toolchain, const Command *command);

/* Whether the command links a file that vivo-cc has made, such as a bundled library that was built
 * earlier. Plain clang cannot link those. */
bool probe_links_instrumented_code(const Command *command);
