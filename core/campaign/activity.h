/* What a running campaign is busy with besides fuzzing, in a line for other processes to show:
 * "building: compiled 23 of the tree's 58 sources". The line is the state of the campaign's Task.
 * It goes through a file, as it must be written while the campaign is in a transaction too. */
#pragma once

#include "core/base/task.h"
#include "core/project/project.h"

typedef struct ActivityWriter ActivityWriter;

/* For the holder of control_claim(). It follows the task until it is freed. */
ActivityWriter *activity_writer_new(const Project *project, Task *task);
void activity_writer_free(ActivityWriter *writer);

/* A new string, or NULL if the campaign only fuzzes. Of no meaning unless one is running. */
char *activity_read(const Project *project);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ActivityWriter, activity_writer_free)
