#include "core/findings/export/export.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/findings/export/finding_text.h"
#include "core/findings/repro/attempt.h"

#define REPORT_NAME "report.md"
#define REPORT_MARK "<!-- Written by vivo export. -->\n"
#define LOG_LINES 15

static const char *const file_names[] = {REPORT_NAME, REPRO_SCRIPT, REPRO_PROGRAM, REPRO_PATCH};

/* Nothing inside a fence is markup, provided that the fence is longer than any within. */
static void append_fenced(GString *text, const char *body)
{
    g_autofree char *escaped = text_escape_lines(body);
    g_autoptr(GString) fence = g_string_new("```");
    while (strstr(escaped, fence->str))
        g_string_append_c(fence, '`');
    g_string_append_printf(text, "%s\n%s\n%s\n", fence->str, g_strchomp(escaped), fence->str);
}

static char *write_report(const Finding *finding, const GPtrArray *sections,
                          const ReproAttempts *attempts)
{
    g_autofree char *title = finding_title(finding);
    g_autofree char *heading = g_strdelimit(text_escape(title), "`", '\'');
    GString *text = g_string_new(NULL);
    g_string_printf(text, "# `%s`\n" REPORT_MARK "\nFinding %s.\n", heading, finding->id);
    if (attempts->works) {
        g_string_append_printf(
            text,
            "\n## To reproduce\n\n%s It needs clang with its sanitizers, and leaves the checkout "
            "as it is.\n\n```\nsh " REPRO_SCRIPT " PATH/TO/CHECKOUT\n```\n\nWhen it was exported, "
            "that ended with:\n\n",
            attempts->form == EXPORT_PROGRAM
                ? "`" REPRO_PROGRAM "` calls the function with the arguments below."
                : "The arguments rest on state that a program sets up, so `" REPRO_PATCH
                  "` substitutes them at one of that program's calls.");
        g_autoptr(Report) report = report_parse(attempts->output, strlen(attempts->output));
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
        g_autofree char *body = section_text(section);
        append_fenced(text, body);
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

static bool explain_failure(const Repro *repro, const ReproAttempts *attempts, const char *folder,
                            GError **error)
{
    if (repro->setup->point->invented)
        return error_set(
            error, VIVO_ERROR_ENVIRONMENT,
            "the finding rests on lazy store, which plain C cannot repeat, so %s has only the "
            "report; `vivo synth --out DIR` writes its driver with what that needs",
            folder);
    g_autofree char *tail = text_last_lines(attempts->output ? attempts->output : "", LOG_LINES);
    return error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "no reproducer crashed in the same way without vivo, so %s has only the "
                     "report; `vivo minimize` may give a steadier input%s%s",
                     folder, *tail ? ". The last attempt ended with:\n" : "", tail);
}

static bool export_from(const Repro *repro, const GPtrArray *sections, const char *scratch,
                        const char *folder, ExportForm *form, GError **error)
{
    g_autoptr(ReproAttempts) attempts = attempts_run(repro, scratch, error);
    if (!attempts)
        return false;
    *form = attempts->form;
    g_autofree char *report = write_report(repro->finding, sections, attempts);
    g_autofree char *path = g_build_filename(scratch, REPORT_NAME, NULL);
    return files_write(path, report, -1, error) &&
           hand_over(scratch, folder, attempts->works, error) &&
           (attempts->works || explain_failure(repro, attempts, folder, error));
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
    g_autoptr(ReplaySetup) setup = replay_setup_of_crash(finding_best_input(finding), NULL, target,
                                                         config, &values, task, error);
    g_autoptr(Analysis) analysis =
        setup ? analysis_new(store, finding, target, config, task, error) : NULL;
    g_autofree char *scratch = analysis ? files_make_temp_folder(error) : NULL;
    if (!scratch)
        return false;
    g_autoptr(GPtrArray) sections = finding_text_sections(finding, analysis, target);
    Repro repro = {finding, setup, values, project_root(project)};
    bool ok = export_from(&repro, sections, scratch, folder, form, error);
    files_remove(scratch, NULL);
    return ok;
}
