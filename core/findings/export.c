#include "core/findings/export.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/process.h"
#include "core/base/text.h"
#include "core/findings/dossier.h"
#include "core/findings/group.h"
#include "core/findings/repro/repro.h"

#include <glib/gstdio.h>

#define REPORT_NAME "report.md"
#define REPORT_MARK "<!-- Written by vivo export. -->\n"
#define TRIAL_TIMEOUT_US ((int64_t)30 * 60 * G_USEC_PER_SEC)
#define STATUS_TIMED_OUT 124 /* from timeout(1) */
#define STATUS_NOT_BUILT 125 /* from the script */
#define LOG_LINES 15

static const char *const file_names[] = {REPORT_NAME, REPRO_SCRIPT, REPRO_PROGRAM, REPRO_PATCH};

typedef struct {
    Repro repro;
    const char *folder; /* where attempts are made; the one that works stays there */
    char *output;       /* of the last attempt */
    bool built;         /* the last attempt came as far as running */
    GError *failure;    /* that ends all attempts */
} Trials;

static bool names_function(const Report *report, const char *function)
{
    bool symbolised = false;
    for (guint i = 0; i < report->stack->len; i++) {
        const Frame *frame = report->stack->pdata[i];
        if (g_strcmp0(frame->function, function) == 0)
            return true;
        symbolised |= frame->function != NULL;
    }
    return !symbolised;
}

static bool is_same_crash(const Report *known, const ProcessStatus *status, const char *output)
{
    g_autoptr(Report) seen = report_parse(output, strlen(output));
    const Frame *place = report_place(known);
    if (process_status_ok(status) && seen->class == CRASH_UNKNOWN)
        return false;
    if (known->class == CRASH_HANG)
        return status->exit_code == STATUS_TIMED_OUT;
    if (known->class == CRASH_EXHAUSTION)
        return seen->class == CRASH_EXHAUSTION || strstr(output, "rss limit exhausted");
    return seen->class != CRASH_UNKNOWN && group_same_kind(known, seen) &&
           (!place || known->class == CRASH_RECURSION || names_function(seen, place->function));
}

static bool write_file(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return text ? files_write(path, text, -1, error) : files_remove(path, error);
}

/* Takes the source of the reproducer, which may be NULL. */
static bool attempt(Trials *trials, ScriptKind kind, char *source)
{
    const Scene *scene = trials->repro.scene;
    g_autofree char *owned = source;
    g_autofree char *text = source && !trials->failure ? repro_script(&trials->repro, kind) : NULL;
    bool patch = kind == SCRIPT_PATCH;
    if (!text || !write_file(trials->folder, REPRO_SCRIPT, text, &trials->failure) ||
        !write_file(trials->folder, REPRO_PROGRAM, patch ? NULL : owned, &trials->failure) ||
        !write_file(trials->folder, REPRO_PATCH, patch ? owned : NULL, &trials->failure))
        return false;

    task_report(scene->task, TASK_STEP, "trying %s", patch ? REPRO_PATCH : REPRO_PROGRAM);
    g_autofree char *script = g_build_filename(trials->folder, REPRO_SCRIPT, NULL);
    g_autofree char *temp = g_strconcat("TMPDIR=", trials->folder, NULL);
    g_chmod(script, 0755);
    const char *argv[] = {"sh", script, trials->repro.root, NULL};
    const char *environment[] = {"CLANG=" VIVO_LLVM_BINDIR "/clang", temp, NULL};
    ProcessSpec spec = {.argv = argv,
                        .extra_env = environment,
                        .timeout_us = TRIAL_TIMEOUT_US,
                        .no_core_dumps = true};
    const FindingInput *input = finding_best_input(trials->repro.finding);
    for (unsigned run = 0; run < MIN(replay_runs_needed(input), 5); run++) {
        ProcessStatus status;
        g_clear_pointer(&trials->output, g_free);
        if (!process_run(&spec, scene->task, &status, &trials->output, &trials->failure))
            return false;
        trials->built = status.exit_code != STATUS_NOT_BUILT;
        if (!trials->built || is_same_crash(scene->crash, &status, trials->output))
            return trials->built;
    }
    return false;
}

static bool attempt_program(Trials *trials)
{
    if (attempt(trials, SCRIPT_COMPILE, repro_program(&trials->repro)))
        return true;
    /* The project's own flags may be what it takes, to build or to crash. */
    return attempt(trials, SCRIPT_LINK, repro_program(&trials->repro));
}

/* vivo knows a call by its whole stack, and a patch can only count, so it may count wrong. */
static bool attempt_patch(Trials *trials)
{
    const Call *call = trials->repro.scene->call;
    for (int at_entry = 0; at_entry <= 1; at_entry++) {
        const PatchPlan plans[] = {
            {at_entry, true, call->repeat},
            {at_entry, false, call->ordinal},
            {at_entry, true, call->repeat + 1},
            {at_entry, true, call->repeat + 2},
        };
        trials->built = true;
        for (size_t i = 0; i < G_N_ELEMENTS(plans) && trials->built; i++) {
            if (attempt(trials, SCRIPT_PATCH, repro_patch(&trials->repro, plans[i])))
                return true;
        }
    }
    return false;
}

/* Nothing inside a fence is markup, provided that the fence is longer than any within. */
static void append_fenced(GString *text, const char *body)
{
    g_autofree char *escaped = text_escape_lines(body);
    g_autoptr(GString) fence = g_string_new("```");
    while (strstr(escaped, fence->str))
        g_string_append_c(fence, '`');
    g_string_append_printf(text, "%s\n%s\n%s\n", fence->str, g_strchomp(escaped), fence->str);
}

static char *write_report(const Finding *finding, const GPtrArray *sections, const ExportForm *form,
                          const char *output)
{
    g_autofree char *title = finding_title(finding);
    g_autofree char *heading = g_strdelimit(text_escape(title), "`", '\'');
    GString *text = g_string_new(NULL);
    g_string_printf(text, "# `%s`\n" REPORT_MARK "\nFinding %s.\n", heading, finding->id);
    if (form) {
        g_string_append_printf(
            text,
            "\n## To reproduce\n\n%s It needs clang with its sanitizers, and leaves the checkout "
            "as it is.\n\n```\nsh " REPRO_SCRIPT " PATH/TO/CHECKOUT\n```\n\nWhen it was exported, "
            "that ended with:\n\n",
            *form == EXPORT_PROGRAM
                ? "`" REPRO_PROGRAM "` calls the function with the arguments below."
                : "The arguments rest on state that a program sets up, so `" REPRO_PATCH
                  "` substitutes them at one of that program's calls.");
        g_autoptr(Report) report = report_parse(output, strlen(output));
        g_auto(GStrv) lines = g_strsplit(report->text + report->start, "\n", LOG_LINES + 1);
        if (g_strv_length(lines) > LOG_LINES)
            g_clear_pointer(&lines[LOG_LINES], g_free);
        g_autofree char *excerpt = g_strjoinv("\n", lines);
        append_fenced(text, excerpt);
    }
    for (guint i = 0; i < sections->len; i++) {
        const Section *section = sections->pdata[i];
        if (section->kind == SECTION_SUGGESTIONS || section->kind == SECTION_INPUTS)
            continue;
        g_string_append_printf(text, "\n## %s\n\n", section->title);
        append_fenced(text, section->body);
    }
    return g_string_free(text, false);
}

/* An earlier export may be replaced, and nothing else. */
static bool check_folder(const char *folder, GError **error)
{
    g_autofree char *report_path = g_build_filename(folder, REPORT_NAME, NULL);
    g_autofree char *report = files_read(report_path, NULL, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(file_names) && !(report && strstr(report, REPORT_MARK));
         i++) {
        g_autofree char *path = g_build_filename(folder, file_names[i], NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return error_set(error, VIVO_ERROR_USAGE,
                             "%s exists and is not from an export; choose another folder", path);
    }
    return true;
}

static bool hand_over(const char *from, const char *to, bool reproducer, GError **error)
{
    if (!files_make_folder(to, error))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(file_names); i++) {
        g_autofree char *source = g_build_filename(from, file_names[i], NULL);
        g_autofree char *path = g_build_filename(to, file_names[i], NULL);
        bool wanted = (reproducer || i == 0) && g_file_test(source, G_FILE_TEST_EXISTS);
        if (!(wanted ? files_copy(source, path, error) : files_remove(path, error)))
            return false;
    }
    return true;
}

static bool export_from(Trials *trials, const GPtrArray *sections, const char *folder,
                        ExportForm *form, GError **error)
{
    *form = attempt_program(trials) ? EXPORT_PROGRAM : EXPORT_PATCH;
    bool works = *form == EXPORT_PROGRAM || attempt_patch(trials);
    if (trials->failure) {
        g_propagate_error(error, trials->failure);
        return false;
    }
    g_autofree char *report =
        write_report(trials->repro.finding, sections, works ? form : NULL, trials->output);
    if (!write_file(trials->folder, REPORT_NAME, report, error) ||
        !hand_over(trials->folder, folder, works, error))
        return false;
    if (!works && trials->repro.scene->point->invented)
        return error_set(
            error, VIVO_ERROR_ENVIRONMENT,
            "the finding rests on lazy store, which plain C cannot repeat, so %s has only the "
            "report; `vivo synth --out DIR` writes its driver with what that needs",
            folder);
    g_autofree char *tail = text_last_lines(trials->output ? trials->output : "", LOG_LINES);
    return works || error_set(error, VIVO_ERROR_ENVIRONMENT,
                              "no reproducer crashed in the same way without vivo, so %s has only "
                              "the report; `vivo minimize` may give a steadier input%s%s",
                              folder, *tail ? ". The last attempt ended with:\n" : "", tail);
}

const char *export_reproducer_name(ExportForm form)
{
    return form == EXPORT_PATCH ? REPRO_PATCH : REPRO_PROGRAM;
}

bool export_finding(Store *store, const Finding *finding, const Project *project, Target *target,
                    const Config *config, const char *folder, ExportForm *form, Task *task,
                    GError **error)
{
    if (!check_folder(folder, error))
        return false;
    g_autoptr(ArgValues) values = NULL;
    g_autoptr(Scene) scene =
        scene_of_crash(finding_best_input(finding), NULL, target, config, &values, task, error);
    g_autoptr(Analysis) analysis =
        scene ? analysis_new(store, finding, target, config, task, error) : NULL;
    g_autofree char *scratch = analysis ? files_make_temp_folder(error) : NULL;
    if (!scratch)
        return false;
    g_autoptr(GPtrArray) sections = dossier_new(finding, analysis, target);
    Trials trials = {.repro = {finding, scene, values, project_root(project)}, .folder = scratch};
    bool ok = export_from(&trials, sections, folder, form, error);
    g_free(trials.output);
    files_remove(scratch, NULL);
    return ok;
}
