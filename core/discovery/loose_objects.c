#include "core/discovery/loose_objects.h"

#include "core/base/process.h"
#include "core/program/system_libraries.h"
#include "core/project/guess/guess.h"

/* By size. The few sources that compile without the generated ones may well link. */
static bool has_most_sources(const Workspace *workspace, const Program *program)
{
    g_autoptr(GHashTable) compiled = g_hash_table_new(g_str_hash, g_str_equal);
    for (uint32_t i = 0; i < program_n_modules(program); i++) {
        const Module *module = program_module(program, i);
        for (uint32_t j = 0; j < module->n_units; j++)
            g_hash_table_add(compiled, (char *)module->units[j]->file);
    }
    g_autoptr(GPtrArray) sources = c_sources_scan(project_root(workspace_project(workspace)));
    size_t compiled_size = 0;
    size_t missing_size = 0;
    for (guint i = 0; i < sources->len; i++) {
        const CSource *source = sources->pdata[i];
        if (g_hash_table_contains(compiled, source->path))
            compiled_size += source->size;
        else if (guess_compiles_source(source))
            missing_size += source->size;
    }
    return compiled_size >= missing_size;
}

static bool links(const Workspace *workspace, const Program *program, Task *task)
{
    g_auto(GStrv) env = workspace_environment(workspace);
    g_auto(GStrv) installed = system_libraries_find(program);
    g_autofree char *flags = g_strjoinv(" ", installed);
    g_autofree char *command =
        g_strconcat("echo 'int main(void) { return 0; }' | $CC -x c - -x none " GUESS_BUILD_FOLDER
                    "/*.o -o /dev/null ",
                    flags, NULL);
    ProcessSpec spec = {
        .shell = command,
        .cwd = workspace_tree(workspace),
        .env = (const char **)env,
        /* So that the link is not recorded as one of the build's. */
        .extra_env = (const char *[]){"VIVO_PLAIN=1", NULL},
    };
    ProcessStatus status;
    return process_run(&spec, task, &status, NULL, NULL) && process_status_ok(&status);
}

bool loose_objects_are_whole(const Workspace *workspace, const Program *program, Task *task)
{
    return has_most_sources(workspace, program) && links(workspace, program, task);
}
