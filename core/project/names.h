/* What a file's name tells about its part in a build. Each function takes a name or a path. */
#pragma once

#include <stdbool.h>

/* True if the last part matches one of the NULL-terminated shell patterns. */
bool name_matches(const char *path, const char *const *patterns);

/* It is compiled: C, C++ or assembly. */
bool name_is_unit(const char *path);

/* It is included by units. */
bool name_is_header(const char *path);

/* It says how to build. */
bool name_is_recipe(const char *path);
