/* The objects of a library whose sources vivo has compiled one by one. */
#pragma once

#include "core/program/program.h"
#include "core/project/workspace.h"

/* Whether they are most of the library, and need nothing but each other and installed libraries. */
bool loose_objects_are_whole(const Workspace *workspace, const Program *program, Task *task);
