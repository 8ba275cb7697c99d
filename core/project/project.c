#include "core/project/project.h"

#include <stdlib.h>

#include "core/base/error.h"
#include "core/base/files.h"

enum {
    STATE_VERSION = 1
};

struct Project {
    char *root;
    char *config_path;
    char *state_folder;
};

char *project_find_root(const char *folder)
{
    g_autofree char *root = realpath(folder ? folder : ".", NULL);
    while (root) {
        g_autofree char *path = g_build_filename(root, CONFIG_FILE_NAME, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_steal_pointer(&root);
        g_autofree char *child = root;
        root = g_str_equal(child, "/") ? NULL : g_path_get_dirname(child);
    }
    return NULL;
}

static bool check_version(const char *path, GError **error)
{
    g_autofree char *text = files_read(path, NULL, error);
    if (!text)
        return false;
    long version = strtol(text, NULL, 10);
    return version <= STATE_VERSION ||
           error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "%s: this folder is from a newer vivo (format %ld, not %d); upgrade vivo, or "
                     "move the folder away",
                     path, version, STATE_VERSION);
}

bool project_is_state_folder(const char *folder)
{
    g_autofree char *version = g_build_filename(folder, "version", NULL);
    return g_file_test(version, G_FILE_TEST_IS_REGULAR);
}

static bool prepare_state(Project *project, GError **error)
{
    g_autofree char *wanted = g_build_filename(project->root, PROJECT_STATE_NAME, NULL);
    if (!files_make_folder(wanted, error))
        return false;
    project->state_folder = realpath(wanted, NULL);
    if (!project->state_folder)
        return error_set_errno(error, "cannot open %s", wanted);
    g_autofree char *version = project_state_path(project, "version");
    g_autofree char *number = g_strdup_printf("%d\n", STATE_VERSION);
    g_autofree char *ignore = project_state_path(project, ".gitignore");
    if (g_file_test(version, G_FILE_TEST_EXISTS)) {
        if (!check_version(version, error))
            return false;
    } else if (!files_write_durably(version, number, -1, error)) {
        return false;
    }
    return g_file_test(ignore, G_FILE_TEST_EXISTS) || files_write_durably(ignore, "*\n", -1, error);
}

Project *project_open(const char *folder, GError **error)
{
    g_autoptr(Project) project = g_atomic_rc_box_new0(Project);
    project->root = project_find_root(folder);
    if (!project->root) {
        g_autofree char *start = g_canonicalize_filename(folder ? folder : ".", NULL);
        error_set(error, VIVO_ERROR_USAGE,
                  "no " CONFIG_FILE_NAME
                  " in %s or above it; run `vivo init` in the project's folder",
                  start);
        return NULL;
    }
    project->config_path = g_build_filename(project->root, CONFIG_FILE_NAME, NULL);
    return prepare_state(project, error) ? g_steal_pointer(&project) : NULL;
}

Project *project_ref(Project *project)
{
    return g_atomic_rc_box_acquire(project);
}

static void project_clear(void *data)
{
    Project *project = data;
    g_free(project->root);
    g_free(project->config_path);
    g_free(project->state_folder);
}

void project_unref(Project *project)
{
    if (project)
        g_atomic_rc_box_release_full(project, project_clear);
}

const char *project_root(const Project *project)
{
    return project->root;
}

const char *project_config_path(const Project *project)
{
    return project->config_path;
}

const char *project_state_folder(const Project *project)
{
    return project->state_folder;
}

char *project_state_path(const Project *project, const char *relative)
{
    return g_build_filename(project->state_folder, relative, NULL);
}

Config *project_load_config(const Project *project, GError **error)
{
    return config_load(project->config_path, error);
}

bool project_is_own_file(const char *relative)
{
    return g_str_equal(relative, CONFIG_FILE_NAME) || g_str_equal(relative, VERDICTS_FILE_NAME);
}
