#include "core/findings/export/export.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/findings/export/finding_text.h"
#include "core/findings/export/report_file.h"
#include "core/findings/proof/internal.h"

#define LOG_LINES 15

static const char *const file_names[] = {REPORT_FILE_NAME, REPRO_INPUT,  REPRO_PROGRAM,
                                         REPRO_PATCH,      REPRO_SCRIPT, REPRO_INPUT_SCRIPT};

/* The files are made in a scratch folder, and what is left there is handed over. */
typedef struct {
    const Repro *repro;
    const GPtrArray *sections;
    const Delivery *proof; /* or NULL */
    const char *scratch;
    const char *folder;
} Export;

static bool has_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

static bool remove_file(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return files_remove(path, error);
}

/* An earlier export may be replaced, and nothing else. */
static bool is_foreign(const char *folder, const char *name)
{
    g_autofree char *report_path = g_build_filename(folder, REPORT_FILE_NAME, NULL);
    g_autofree char *report = files_read(report_path, NULL, NULL);
    if (!has_file(folder, name))
        return false;
    if (!report)
        return true;
    return g_str_equal(name, REPRO_INPUT) ? !report_file_has_input(report)
                                          : !report_file_is_ours(report);
}

static bool check_file(const char *folder, const char *name, GError **error)
{
    if (!is_foreign(folder, name))
        return true;
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return error_set(error, VIVO_ERROR_USAGE,
                     "%s exists and is not from an export; choose another folder", path);
}

/* An `input` is in the way only once there is one to write. */
static bool check_folder(const char *folder, GError **error)
{
    if (g_file_test(folder, G_FILE_TEST_EXISTS) && !g_file_test(folder, G_FILE_TEST_IS_DIR))
        return error_set(error, VIVO_ERROR_USAGE, "%s is a file; name a folder to export to",
                         folder);
    for (size_t i = 0; i < G_N_ELEMENTS(file_names); i++) {
        if (!g_str_equal(file_names[i], REPRO_INPUT) && !check_file(folder, file_names[i], error))
            return false;
    }
    return true;
}

static bool write_input(const Export *export, GError **error)
{
    g_autoptr(GBytes) bytes = NULL;
    if (export->proof)
        bytes = g_bytes_ref(export->proof->file);
    else
        bytes =
            raw_bytes_of_only_buffer(replay_setup_raw(export->repro->setup), export->repro->values);
    if (!bytes)
        return true;
    g_autofree char *path = g_build_filename(export->scratch, REPRO_INPUT, NULL);
    return check_file(export->folder, REPRO_INPUT, error) &&
           files_write(path, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes), error);
}

static bool hand_over(const Export *export, ExportResult *result, GError **error)
{
    bool keeps_input = is_foreign(export->folder, REPRO_INPUT);
    if (!files_make_folder(export->folder, error))
        return false;
    size_t count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(file_names); i++) {
        const char *name = file_names[i];
        g_autofree char *source = g_build_filename(export->scratch, name, NULL);
        g_autofree char *path = g_build_filename(export->folder, name, NULL);
        if (has_file(export->scratch, name)) {
            result->files[count++] = name;
            if (!files_copy(source, path, error))
                return false;
        } else if (!(keeps_input && g_str_equal(name, REPRO_INPUT)) && !files_remove(path, error)) {
            return false;
        }
    }
    return true;
}

static bool explain_failure(const Export *export, const ReproAttempts *attempts, GError **error)
{
    const char *written =
        has_file(export->scratch, REPRO_INPUT) ? "the report and the input" : "the report";
    if (export->repro->setup->point->invented)
        return error_set(
            error, VIVO_ERROR_ENVIRONMENT,
            "the finding rests on lazy store, which plain C cannot repeat, so %s has only %s; "
            "`vivo synth --out DIR` writes its driver with what that needs",
            export->folder, written);
    g_autofree char *tail = text_last_lines(attempts->output ? attempts->output : "", LOG_LINES);
    return error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "no reproducer crashed in the same way without vivo, so %s has only %s; "
                     "`vivo minimize` may give a steadier input%s%s",
                     export->folder, written, *tail ? ". The last attempt ended with:\n" : "",
                     tail);
}

/* The proof stands without its script, whose way to build is simpler than vivo's. */
static ReproAttempts *try_proof_script(const Export *export, GError **error)
{
    if (!export->proof)
        return g_new0(ReproAttempts, 1);
    g_autoptr(ReproAttempts) attempts =
        attempts_run_input(export->repro, export->proof, export->scratch, error);
    if (!attempts || attempts->works)
        return g_steal_pointer(&attempts);
    g_autofree char *tail = text_last_lines(attempts->output, LOG_LINES);
    task_report(export->repro->setup->task, TASK_WARNING,
                "the script that builds the host and runs it on the input is left out, as it did "
                "not give the crash. It ended with:\n%s",
                tail);
    if (!remove_file(export->scratch, REPRO_INPUT_SCRIPT, error))
        return NULL;
    return g_steal_pointer(&attempts);
}

static ReproAttempts *try_reproducers(const Export *export, GError **error)
{
    if (export->proof && export->repro->setup->call->input)
        return g_new0(ReproAttempts, 1);
    g_autoptr(ReproAttempts) attempts = attempts_run(export->repro, export->scratch, error);
    if (!attempts || attempts->works)
        return g_steal_pointer(&attempts);
    if (!remove_file(export->scratch, REPRO_SCRIPT, error) ||
        !remove_file(export->scratch, REPRO_PROGRAM, error) ||
        !remove_file(export->scratch, REPRO_PATCH, error))
        return NULL;
    return g_steal_pointer(&attempts);
}

static bool rename_proof_script(const Export *export, GError **error)
{
    g_autofree char *from = g_build_filename(export->scratch, REPRO_INPUT_SCRIPT, NULL);
    g_autofree char *to = g_build_filename(export->scratch, REPRO_SCRIPT, NULL);
    return files_replace(from, to, error);
}

static bool run_export(const Export *export, ExportResult *result, GError **error)
{
    if (!write_input(export, error))
        return false;
    g_autoptr(ReproAttempts) of_proof = try_proof_script(export, error);
    g_autoptr(ReproAttempts) others = of_proof ? try_reproducers(export, error) : NULL;
    if (!others)
        return false;
    ReportContents contents = {
        .repro = export->repro,
        .sections = export->sections,
        .proof = export->proof,
        .proof_script = of_proof->works ? REPRO_INPUT_SCRIPT : NULL,
        .reproducer = others->works ? others : NULL,
        .has_input = has_file(export->scratch, REPRO_INPUT),
    };
    if (of_proof->works && !others->works) {
        contents.proof_script = REPRO_SCRIPT;
        contents.reproducer = of_proof;
        if (!rename_proof_script(export, error))
            return false;
    }
    *result = (ExportResult){.form = others->works ? others->form : EXPORT_INPUT,
                             .proven = export->proof != NULL};
    g_autofree char *report = report_file_text(&contents);
    g_autofree char *path = g_build_filename(export->scratch, REPORT_FILE_NAME, NULL);
    if (!files_write(path, report, -1, error) || !hand_over(export, result, error))
        return false;
    return others->works || export->proof || explain_failure(export, others, error);
}

const char *export_form_name(ExportForm form)
{
    static const char *const names[] = {[EXPORT_PROGRAM] = "program",
                                        [EXPORT_PATCH] = "patch",
                                        [EXPORT_INPUT] = "input",
                                        [EXPORT_HOST] = "host"};
    return names[form];
}

char *export_list_files(const ExportResult *result)
{
    GString *text = g_string_new(result->files[0]);
    for (size_t i = 1; result->files[i]; i++)
        g_string_append_printf(text, "%s%s", result->files[i + 1] ? ", " : " and ",
                               result->files[i]);
    return g_string_free(text, false);
}

/* Returns the finding as it is afterwards. */
static Finding *prove(Store *store, const char *id, Target *target, const Config *config,
                      Delivery **proof, Task *task, GError **error)
{
    g_autoptr(Prover) prover = prover_new(store, target, config, task);
    if (!prover_prove_afresh(prover, id, proof, error))
        return NULL;
    Finding *finding = finding_load(store, id, error);
    /* A running campaign may have dropped the input meanwhile. */
    if (finding && !finding_proving_input(finding))
        g_clear_pointer(proof, delivery_free);
    return finding;
}

bool export_finding(Store *store, const Finding *finding, const Project *project, Target *target,
                    const Config *config, const char *folder, ExportResult *result, Task *task,
                    GError **error)
{
    if (finding->needs_bypass)
        return error_set(error, VIVO_ERROR_USAGE,
                         "finding %s crashes only with %s bypassed, so nothing reproduces it "
                         "without vivo; `vivo show %s` has its report",
                         finding->id, finding->needs_bypass, finding->id);
    if (!check_folder(folder, error))
        return false;
    g_autoptr(Delivery) proof = NULL;
    g_autoptr(Finding) tried = prove(store, finding->id, target, config, &proof, task, error);
    if (!tried)
        return false;
    g_autoptr(ArgValues) values = NULL;
    g_autoptr(ReplaySetup) setup = replay_setup_of_crash(finding_best_input(tried), NULL, target,
                                                         config, &values, task, error);
    g_autoptr(Analysis) analysis =
        setup ? analysis_new(store, tried, target, config, task, error) : NULL;
    g_autofree char *scratch = analysis ? files_make_temp_folder(error) : NULL;
    if (!scratch)
        return false;
    g_autoptr(GPtrArray) sections = finding_text_sections(tried, analysis, target);
    Repro repro = {tried, setup, values, project_root(project)};
    bool ok = run_export(&(Export){&repro, sections, proof, scratch, folder}, result, error);
    files_remove(scratch, NULL);
    return ok;
}
