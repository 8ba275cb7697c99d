#include "core/project/confinement.h"

#include "core/base/files.h"
#include "core/base/process.h"

#define CONSENT_FILE "unconfined"

static void *try_confinement(G_GNUC_UNUSED void *data)
{
    ProcessSpec spec = {.shell = ":", .cwd = "/", .confined = true};
    ProcessStatus status;
    return GINT_TO_POINTER(process_run(&spec, NULL, &status, NULL, NULL) &&
                           process_status_ok(&status));
}

bool confinement_is_available(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, try_confinement, NULL) != NULL;
}

bool confinement_permits_guesses(const Project *project)
{
    g_autofree char *path = project_state_path(project, CONSENT_FILE);
    return confinement_is_available() || g_file_test(path, G_FILE_TEST_EXISTS);
}

bool confinement_waive(const Project *project, GError **error)
{
    g_autofree char *path = project_state_path(project, CONSENT_FILE);
    return files_write(path, "While this file exists, guessed commands may run unconfined.\n", -1,
                       error);
}
