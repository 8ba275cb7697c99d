/* The functions whose calls show what a host does with a point's results: all of the host's own,
 * and those of the library that it can call. See plugins/runtime/uses.h. */
#pragma once

#include "core/program/program.h"

/* Of RequestFunction, sorted by id. */
GArray *followed_functions(const Program *program);

/* Whether it points at what a library may keep state in: a struct, or something untold. */
bool type_is_object_pointer(const Type *type);
