#include "core/tagging/afllive.h"

#include "core/host/point.h"
#include "core/tagging/afllive_point.h"

/* A module is named as the compiler saw it, which may be from another folder. */
static const Function *find_target(const Program *program, const char *target, GError **error)
{
    const char *slash = strrchr(target, '/');
    const Function *function = program_find(program, target, NULL);
    if (!function && slash)
        function = program_find(program, slash + 1, NULL);
    return function ? function : program_find(program, afllive_function(target), error);
}

static bool import_target(const AflLiveTarget *target, const char *until, const Program *program,
                          ConfigEdit *edit, Task *task)
{
    g_autoptr(GError) error = NULL;
    const Function *function = find_target(program, target->name, &error);
    const Signature *signature = function ? point_signature(program, function, &error) : NULL;
    if (!signature) {
        task_report(task, TASK_WARNING, "%s: left out: %s", target->place, error->message);
        return false;
    }
    g_autoptr(GString) fuzz = g_string_new(NULL), require = g_string_new(NULL);
    if (!afllive_translate(target, signature, fuzz, require, task))
        return false;
    const char *name = function->display_name;
    config_edit_set(edit, "point", name, "fuzz", fuzz->str);
    config_edit_set(edit, "point", name, "require", require->len ? require->str : NULL);
    config_edit_set(edit, "point", name, "until", until);
    return true;
}

unsigned afllive_import(const AflLive *file, const Program *program, ConfigEdit *edit, Task *task)
{
    g_autofree char *until = config_format_until(file->until);
    unsigned imported = 0;
    for (guint i = 0; i < file->targets->len; i++)
        imported += import_target(file->targets->pdata[i], until, program, edit, task);
    return imported;
}
