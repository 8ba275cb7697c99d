/* The files of a checkout that a program might take as input, sorted into kinds by suffix. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    char *path; /* relative to the root */
    uint64_t size;
} SampleFile;

typedef struct {
    char *suffix;     /* in lower case, with its dot; or empty */
    GPtrArray *files; /* of SampleFile, never empty: a typical one first, then a mix of sizes */
    int promise;      /* how much it looks like the project's test data */
} SampleKind;

/* Of SampleKind, the most promising first. Only files that `tree` holds too are listed. Where the
 * checkout has no data at all, some other file stands in: fuzzing can start from anything. */
GPtrArray *sample_kinds_find(const char *root, const char *tree);
