/* Finds the memory that a function is handed, and what tells the size of each part. It weighs
 * types, names and samples; which of it to fuzz is for proposal.c to say. */
#pragma once

#include "core/args/lang/paths.h"

/* A pointer to scalars or to void. */
typedef struct {
    const ArgPath *path;
    unsigned hints; /* of its name; see words.h */
    size_t width;

    const ArgPath *length;     /* the integer that counts its elements, or NULL */
    const ArgPath *factor;     /* a second one that multiplies it, or NULL */
    uint64_t record_size;      /* if it counts records of this many bytes; or 0 */
    bool length_is_exact;      /* in every sample it is the object's size, or its text's */
    bool length_is_loose;      /* in no sample is it the length of the text that the object holds */
    bool length_passes_text;   /* in some it goes beyond the NUL */
    bool length_may_be_chance; /* only one value says so, and neither its name nor its type */
    const ArgPath *end;        /* or else the pointer to its end, or NULL */
    bool is_end;
    const ArgPath *n_strings; /* it is the first of an array of this many strings; or NULL */

    /* Over the samples in which it points at something. */
    unsigned seen;
    bool all_text;    /* also, not all empty */
    bool always_ends; /* there is a NUL in it, after text or other bytes */
    unsigned files;   /* samples in which it names one that exists */
    bool all_files;
    bool all_like_paths; /* it holds one word with a slash or a suffix */
    bool all_exact;
    bool starts_blank;
    uint64_t extent; /* in bytes; 0 if it varies */
    uint64_t smallest;
} Region;

/* Of Region, for `paths` from arg_paths(), which it borrows. */
GArray *regions_find(const GPtrArray *paths, const GPtrArray *samples);

/* A path without the parameter that it hangs from, unless it is no more than that. */
const char *path_own_name(const ArgPath *path);

/* Parameters, and what they point at directly, belong to NULL; members belong to their struct. */
const ArgPath *path_owner(const ArgPath *path);

/* Whether it holds values of which only the string before it says the types and the number, as a
 * va_list does. That string is a format, whatever its name. */
bool parameter_needs_format(const Type *type, const char *name);
