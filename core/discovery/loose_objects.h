/* The objects of a library whose sources vivo has compiled one by one. */
#pragma once

#include "core/project/workspace.h"

/* Whether they need nothing but each other and the C library. */
bool loose_objects_link(const Workspace *workspace, Task *task);
