/* What one host has shown of one point, kept with the workspace. It lasts as long as the build,
 * also when other hosts come and go. */
#pragma once

#include "core/host/recorder.h"

char *recorded_file_path(const Point *point, const Host *host);

void recorded_file_save(const RecordedCalls *recorded, const Program *program, const char *path);

/* Into `recorded`, which is empty. False if the file is missing or damaged. */
bool recorded_file_load(RecordedCalls *recorded, const Program *program, const char *path);
