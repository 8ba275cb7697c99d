/* Imports the targets of AFLLive's configuration as points. */
#pragma once

#include "core/program/program.h"
#include "core/project/config_edit.h"
#include "core/tagging/afllive_file.h"

/* Adds them to `edit`, and returns how many. Whatever cannot be carried over is a warning to the
 * task. */
unsigned afllive_import(const AflLive *file, const Program *program, ConfigEdit *edit, Task *task);
