#include "core/discovery/suite_search.h"

#include "core/host/log.h"
#include "core/host/surveyor.h"

static GHashTable *set_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

void found_suite_free(FoundSuite *suite)
{
    if (!suite)
        return;
    g_free(suite->command);
    g_hash_table_unref(suite->programs);
    g_hash_table_unref(suite->strays);
    g_clear_pointer(&suite->log, g_bytes_unref);
    g_free(suite);
}

/* Adds the program's executables to `known`, and returns those that were not in it. */
static GPtrArray *note_executables(const Program *program, GHashTable *known)
{
    GPtrArray *added = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < program_n_modules(program); i++) {
        const Module *module = program_module(program, i);
        if (module->kind == MODULE_EXECUTABLE && g_hash_table_add(known, g_strdup(module->path)))
            g_ptr_array_add(added, g_strdup(module->path));
    }
    return added;
}

/* A test that was stopped has logged no blocks, but the functions that it entered. */
static bool reaches_library(const Program *program, const SurveyRun *run)
{
    LogCursor cursor = log_cursor(run->log);
    for (LogRecord record; log_next(&cursor, &record);) {
        const uint64_t *id = record.kind == LOG_REACHED ? log_take(&record.body, sizeof *id) : NULL;
        const Function *function = id ? program_find_id(program, *id) : NULL;
        if (function && function->is_library)
            return true;
    }
    return false;
}

static void adopt_run(FoundSuite *suite, const SurveyRun *run)
{
    suite->log = g_bytes_ref(run->log);
    for (unsigned i = 0; i < run->hosts->len; i++) {
        const Host *test = run->hosts->pdata[i];
        const char *path = files_relative(run->root, test->program);
        SuiteUse use = test->argv[1] || test->input ? SUITE_USE_WITH_INPUT : SUITE_USE_BARE;
        if (path && use > (SuiteUse)GPOINTER_TO_INT(g_hash_table_lookup(suite->programs, path)))
            g_hash_table_insert(suite->programs, g_strdup(path), GINT_TO_POINTER(use));
    }
}

static void report_dropped(const char *command, const SurveyRun *run, Task *task)
{
    if (run->failure)
        task_report(task, TASK_NOTE, "`%s` is not used as the test suite: it %s", command,
                    run->failure);
    else
        task_report(task, TASK_NOTE, "`%s` is not used as the test suite: it ran no library code",
                    command);
}

FoundSuite *suite_search(const Workspace *workspace, const char *const *commands, bool guessed,
                         SuitePatience patience, int64_t limit_us, Task *task, GError **error)
{
    g_autoptr(FoundSuite) suite = g_new0(FoundSuite, 1);
    suite->programs = set_new();
    suite->strays = set_new();
    g_autoptr(GHashTable) known = set_new();
    g_autoptr(Program) built = program_load(workspace_tree(workspace), task, error);
    if (!built)
        return NULL;
    g_ptr_array_unref(note_executables(built, known));
    for (; *commands && !suite->log && !suite->is_partial; commands++) {
        g_autoptr(Host) host = host_new("tests", *commands, NULL, 0);
        host->guessed = guessed;
        SurveyPlan plan = {
            .workspace = workspace,
            .source = project_root(workspace_project(workspace)),
            .host = host,
            .is_suite = true,
            .limit_us = limit_us,
            .extent = patience == SUITE_PATIENCE_ALL ? SUITE_ALL : SUITE_BEGINNING,
            .may_cut_build = guessed && patience == SUITE_PATIENCE_BRIEF,
        };
        g_autoptr(SurveyRun) run = survey_run_new(&plan, task, error);
        g_autoptr(Program) program =
            run ? program_load(workspace_tree(workspace), task, error) : NULL;
        if (!program)
            return NULL;
        g_autoptr(GPtrArray) made = note_executables(program, known);
        if (reaches_library(program, run))
            adopt_run(suite, run);
        suite->is_partial = run->is_partial;
        bool builds_programs = made->len > 0 && !suite->command && !run->overdue;
        if (suite->log || suite->is_partial || !guessed || builds_programs) {
            /* An earlier command has built programs, which this one may need. */
            g_autofree char *earlier = suite->command;
            suite->command =
                g_strconcat(earlier ? earlier : "", earlier ? "; " : "", *commands, NULL);
            continue;
        }
        report_dropped(*commands, run, task);
        for (unsigned i = 0; i < made->len; i++)
            g_hash_table_add(suite->strays, g_strdup(made->pdata[i]));
    }
    return g_steal_pointer(&suite);
}
