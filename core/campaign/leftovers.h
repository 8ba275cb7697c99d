/* What processes leave behind when they are killed at a bad moment. */
#pragma once

#include <sys/types.h>

#include "core/project/project.h"

/* Removes the System V segments that an afl-fuzz, which has ended, made. */
void leftovers_remove_segments(pid_t creator);

/* Removes the launch folders of vivo processes that are gone. */
void leftovers_remove_folders(const Project *project);
