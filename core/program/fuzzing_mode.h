/* The macro under which many projects leave out their checksums, for the sake of fuzzers. */
#pragma once

#include "core/program/program.h"

#define FUZZING_MODE_MACRO "FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION"

/* "FILE:LINE" of the first directive that tests it in the library's sources and the headers that
 * they include, as a new string; or NULL. `count` gets the number of such directives. */
char *fuzzing_mode_find(const Program *program, unsigned *count);
