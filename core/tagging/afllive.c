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

static bool write_point(const AflLiveTarget *target, const char *name, const Signature *signature,
                        ConfigUntil until, ConfigEdit *edit, Task *task)
{
    g_autoptr(GString) fuzz = g_string_new(NULL), require = g_string_new(NULL);
    if (!afllive_translate(target, signature, fuzz, require, task))
        return false;
    g_autofree char *end = config_format_until(until);
    config_edit_set(edit, "point", name, "fuzz", fuzz->str);
    config_edit_set(edit, "point", name, "require", require->len ? require->str : NULL);
    config_edit_set(edit, "point", name, "until", end);
    return true;
}

unsigned afllive_import(const AflLive *file, const Program *program, ConfigEdit *edit, Task *task)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    unsigned imported = 0;
    for (guint i = 0; i < file->targets->len; i++) {
        const AflLiveTarget *target = file->targets->pdata[i];
        g_autoptr(GError) error = NULL;
        const Function *function = find_target(program, target->name, &error);
        const Signature *signature = function ? point_signature(program, function, &error) : NULL;
        if (signature && g_hash_table_add(seen, (void *)function))
            imported +=
                write_point(target, function->display_name, signature, file->until, edit, task);
        else
            task_report(task, TASK_WARNING, "%s: left out: %s", target->place,
                        error ? error->message : "an earlier target is the same function");
    }
    return imported;
}
