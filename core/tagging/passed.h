/* Reads the survey's untyped samples with a signature: what a host passed for a path. */
#pragma once

#include "core/args/lang/paths.h"
#include "core/program/sample.h"

typedef struct {
    bool known;                 /* the sample reaches this far */
    const uint8_t *bytes;       /* of the value itself */
    int64_t integer;            /* an integer, or a pointer's address */
    const SampleObject *object; /* what a pointer points at, or NULL */
} PassedValue;

PassedValue passed_at(const Sample *sample, const ArgPath *path);

/* The object behind a pointer in sample `index`, or NULL. */
const SampleObject *passed_object(const GPtrArray *samples, guint index, const ArgPath *path);

/* It holds printable text, possibly none, and then a NUL. */
bool object_is_text(const SampleObject *object);

/* Its text is one word, with a slash in it or a suffix at its end. */
bool object_is_like_path(const SampleObject *object);

/* Nothing seems to have been put into it yet from byte `start` up to `end`. */
bool object_is_blank(const SampleObject *object, uint64_t start, uint64_t end);

/* It is a FILE that is open for reading. */
bool object_is_readable_stream(const SampleObject *object);

/* See suggestion_describe_passed(). */
char *passed_describe(const GPtrArray *samples, const ArgPath *path);
