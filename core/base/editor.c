#include "core/base/editor.h"

#include "core/base/error.h"
#include "core/base/process.h"

static const char *editor_command(void)
{
    static const char *const variables[] = {"VISUAL", "EDITOR"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        const char *command = g_getenv(variables[i]);
        if (command && *command)
            return command;
    }
    return "vi";
}

/* The editor's name is the user's own shell text; the file's name is not, so it is an argument. */
bool editor_run(const char *folder, const char *path, unsigned line, GError **error)
{
    g_autofree char *script = g_strconcat(editor_command(), " \"$@\"", NULL);
    g_autofree char *place = g_strdup_printf("+%u", MAX(line, 1));
    const char *const argv[] = {"sh", "-c", script, "sh", place, path, NULL};
    const ProcessSpec spec = {.argv = argv, .cwd = folder};
    ProcessStatus status;
    if (!process_run_interactive(&spec, &status, error))
        return false;
    if (process_status_ok(&status))
        return true;
    g_autofree char *how = process_status_describe(&status);
    return error_set(error, VIVO_ERROR_ENVIRONMENT, "the program %s; check $EDITOR", how);
}
