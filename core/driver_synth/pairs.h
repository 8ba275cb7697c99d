/* Which of a function's parameters, or of a struct's members, is the length of which buffer. It
 * goes by types, names and uses, since there may be no host to learn from. */
#pragma once

#include "core/args/type.h"

/* For each of `fields`, the index of the one that is its length or its end, or -1. `uses` has a
 * sum of Use for each, or is NULL. Free with g_free(). */
int *fields_pair(const Field *fields, size_t count, const unsigned *uses);

/* Whether a parameter that was paired with a buffer may only be named like its length, as
 * `code_size` is: nothing is indexed or bounded by it, and its name speaks of something else or it
 * comes first and is hardly used. `uses` is the length's sum of Use. */
bool length_is_in_doubt(const Field *buffer, const Field *length, unsigned uses);

/* Whether it may count elements whose size another parameter gives, as in
 * swap(Format format, void *data, unsigned n). */
bool length_may_count_elements(const Signature *signature, const Field *buffer,
                               const Field *length);
