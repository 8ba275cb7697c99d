/* A project: the folder that holds vivo.conf, and the .vivo/ folder in it where all state lives.
 * A Project is only those places, so it never changes and threads may share it. */
#pragma once

#include "core/project/config.h"

#define PROJECT_STATE_NAME ".vivo"

typedef struct Project Project;

/* Looks for vivo.conf in `folder` (NULL for the current one) and above it, and makes .vivo/ if it
 * is missing. It refuses a .vivo/ from a newer vivo. vivo.conf is not read yet. */
Project *project_open(const char *folder, GError **error);

/* The root that project_open() would use, as a new string, or NULL. It changes nothing. */
char *project_find_root(const char *folder);

/* Whether this is some project's .vivo folder, under whatever name. */
bool project_is_state_folder(const char *folder);

/* Whether a path from a project's root names one of the files that are vivo's, and no source. */
bool project_is_own_file(const char *relative);

Project *project_ref(Project *project);
void project_unref(Project *project);

/* Absolute paths, free of symbolic links. */
const char *project_root(const Project *project);
const char *project_config_path(const Project *project);
const char *project_state_folder(const Project *project);

/* .vivo/RELATIVE, as a new string. */
char *project_state_path(const Project *project, const char *relative);

/* Reads vivo.conf as it is now. */
Config *project_load_config(const Project *project, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_unref)
