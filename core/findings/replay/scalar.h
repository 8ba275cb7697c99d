/* Comparing values: with the hosts', and as integers of any width and sign on one number line. For
 * this folder alone. */
#pragma once

#include "core/args/lang/values.h"

__extension__ typedef __int128 Wide;

/* Whether it is a single integer, enumerator or boolean. */
bool scalar_is_integer(const ArgValue *value);

/* Scalar or element `index`, and the least and the greatest that its type holds. */
Wide scalar_get(const ArgValue *value, size_t index);
Wide scalar_min(const ArgValue *value);
Wide scalar_max(const ArgValue *value);

/* In decimal, as a new string. */
char *scalar_format(Wide number);

/* Whether its elements are in `data`, and their number may change. */
bool value_is_resizable(const ArgValue *value);

/* Whether `values` has an equal value under its name. */
bool value_is_among(const ArgValue *value, const ArgValues *values);

/* What hosts passed: of an integer, its values; of a resizable value, its counts. */
typedef struct {
    bool known;
    Wide min, max;
} Span;

/* `seeds` holds GBytes of ArgValues. */
Span span_of(const GPtrArray *seeds, const char *name);
bool span_holds(Span span, Wide number);

/* The number that a Span is about. */
Wide value_measure(const ArgValue *value);
