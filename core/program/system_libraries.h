/* The installed libraries that a build's code needs. A build that makes only objects or an archive
 * never names them, but the calls that it leaves undefined do. */
#pragma once

#include "core/program/program.h"

/* As flags for the linker, such as "-lz". It always has those of the C library. */
GStrv system_libraries_find(const Program *program);
