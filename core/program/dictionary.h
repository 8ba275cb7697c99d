/* Fuzzing dictionaries, from the constants that functions compare their data with. */
#pragma once

#include "core/program/program.h"

/* The distinct tokens of the given functions, as GBytes of 1 to 128 bytes. Strings come first, and
 * words that are compared a letter at a time; then integers from wide to narrow, each in both byte
 * orders; then the strings in tables. Within a rank the order of `functions` holds, so a caller
 * with a limit keeps the head. */
GPtrArray *program_dictionary(const Program *program, const uint32_t *functions,
                              size_t n_functions);
