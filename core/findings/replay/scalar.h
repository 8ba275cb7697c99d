/* Comparing values: with the hosts', and as integers of any width and sign on one number line.
 * Private to core/findings. */
#pragma once

#include "core/args/lang/paths.h"
#include "core/args/lang/values.h"

__extension__ typedef __int128 WideInt;

/* Whether it is a single integer, enumerator or boolean. */
bool scalar_is_integer(const ArgValue *value);

/* Scalar or element `index`, and the least and the greatest that its type holds. */
WideInt scalar_get(const ArgValue *value, size_t index);
WideInt scalar_min(const ArgValue *value);
WideInt scalar_max(const ArgValue *value);

/* In decimal, as a new string. */
char *scalar_format(WideInt number);

/* Whether its elements are in `data`, and their number may change. */
bool value_is_resizable(const ArgValue *value);

/* Whether `values` has an equal value under its name. */
bool value_is_among(const ArgValue *value, const ArgValues *values);

/* The one of `paths`, from arg_paths(), that has its name; or NULL. */
const ArgPath *value_find_path(const ArgValue *value, const GPtrArray *paths);

/* What hosts passed: of an integer, its values; of a resizable value, its counts. */
typedef struct {
    bool known;
    WideInt min, max;
} ValueRange;

/* `seeds` holds GBytes of ArgValues. */
ValueRange value_range_of(const GPtrArray *seeds, const char *name);
bool value_range_holds(ValueRange range, WideInt number);

/* The number that a ValueRange is about. */
WideInt value_measure(const ArgValue *value);
