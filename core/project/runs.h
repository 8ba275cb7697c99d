/* .vivo/run: a temporary folder for each running host and afl-fuzz. */
#pragma once

#include "core/project/project.h"

/* The folder that holds them, as a new string. It may not exist. */
char *runs_folder(const Project *project);

/* Makes one, which the caller removes, and returns its path. */
char *runs_make(const Project *project, GError **error);

/* Removes those whose makers were killed before they could hand them to a keeper. */
void runs_remove_abandoned(const Project *project);
