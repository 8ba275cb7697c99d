/* What a file's name tells about its part in a build. Each function takes a name or a path. */
#pragma once

#include <stdbool.h>

/* True if the last part matches one of the NULL-terminated shell patterns. */
bool name_matches(const char *path, const char *const *patterns);

/* It is compiled: C, C++ or assembly. */
bool name_is_unit(const char *path);

/* It is included by units. */
bool name_is_header(const char *path);

/* It is a unit or a header. */
bool name_is_code(const char *path);

/* It says how to build. */
bool name_is_recipe(const char *path);

/* It is hidden, is a build's folder, or holds the code of other projects. */
bool name_is_foreign_folder(const char *path);

/* True if one of the lower-case `words` is a folder of the path or a word of a name in it. */
bool path_has_word(const char *path, const char *const *words);

/* Whether `tail` is the path, or its last parts. */
bool path_has_tail(const char *path, const char *tail);

/* Some part of the path says that it is for Windows or the like. */
bool name_is_for_other_system(const char *path);

/* Some part of the path says that it belongs to tests, examples or the like. */
bool name_is_beside_library(const char *path);

/* It can stand in a command of vivo.conf: it is text on one line, and looks like no option. */
bool name_fits_a_command(const char *path);

/* The number of parts of a relative path; 0 for ".". */
int name_depth(const char *path);
