#include "core/findings/repro/attempt.h"

#include "core/base/file_lock.h"
#include "core/base/files.h"
#include "core/base/process.h"
#include "core/base/strings.h"
#include "core/findings/record/group.h"
#include "core/project/confinement.h"
#include "core/project/runs.h"

#include <glib/gstdio.h>

#define TIMEOUT_US ((int64_t)30 * 60 * G_USEC_PER_SEC)
#define MAX_DELIVERIES 3
#define MAX_RUNS 5           /* of one reproducer of a flaky crash */
#define STATUS_TIMED_OUT 124 /* from timeout(1) */
#define STATUS_NOT_BUILT 125 /* from the script */

typedef struct {
    const Repro *repro;
    const char *folder;
    ReproAttempts *result;
    bool built;      /* the last attempt came as far as running */
    GError *failure; /* that ends all attempts */
} Search;

/* A sanitizer names a function as it was compiled, which may not be how users know it. */
static const char *known_name(const Program *program, const char *name)
{
    const Function *function = name ? program_find(program, name, NULL) : NULL;
    return function ? function->name : name;
}

/* Without symbols, any function may be on it. */
static bool may_hold(const ReplaySetup *setup, const GPtrArray *stack, const char *function)
{
    const Program *program = replay_setup_program(setup);
    bool symbolised = false;
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (g_strcmp0(known_name(program, frame->function), known_name(program, function)) == 0)
            return true;
        symbolised |= frame->function != NULL;
    }
    return !symbolised;
}

/* The compiler may merge the failing assertions of a function's inlined copies, and the stack then
 * lacks it. The message still names it. */
static bool asserts_in(const char *output, const char *function)
{
    g_autofree char *name = g_regex_escape_string(function, -1);
    g_autofree char *pattern = g_strdup_printf("[ *]%s\\(.*: Assertion ", name);
    return g_regex_match_simple(pattern, output, G_REGEX_RAW, 0);
}

static bool is_same_crash(const Search *search, const ProcessStatus *status)
{
    const char *output = search->result->output;
    const ReplaySetup *setup = search->repro->setup;
    const Report *known = setup->crash;
    g_autoptr(Report) seen = report_parse(output, strlen(output));
    const Frame *place = report_place(known);
    if (known->class == CRASH_HANG) {
        /* A server runs out of time whether it hangs or not. */
        bool serves =
            (search->result->form == EXPORT_PATCH || search->result->form == EXPORT_HOST) &&
            repro_server(search->repro);
        return status->exit_code == STATUS_TIMED_OUT &&
               (!serves ||
                (seen->stack->len && may_hold(setup, seen->stack, setup->function->name)));
    }
    if (known->class == CRASH_EXHAUSTION)
        return seen->class == CRASH_EXHAUSTION || strstr(output, "rss limit exhausted");
    if (seen->class == CRASH_UNKNOWN || !group_same_kind(known, seen))
        return false;
    if (!place || known->class == CRASH_RECURSION)
        return true;
    return may_hold(setup, seen->stack, place->function) || asserts_in(output, place->function);
}

/* A NULL `text` removes it. */
static bool write_file(Search *search, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(search->folder, name, NULL);
    return text ? files_write(path, text, -1, &search->failure)
                : files_remove(path, &search->failure);
}

/* Nobody has asked for a guessed host or suite, and a fuzzed file may mislead a tool. A server
 * needs its network. */
static bool wants_confinement(const Search *search)
{
    const ReplaySetup *setup = search->repro->setup;
    if (search->result->form == EXPORT_PROGRAM || repro_server(search->repro))
        return false;
    const Host *host = survey_find_host(target_survey(setup->point->target), setup->call->host);
    return search->result->form == EXPORT_INPUT || (host && host->guessed) ||
           config_project(setup->config)->tests_guessed;
}

/* The output goes into a report for others, to whom this machine's folders mean nothing. */
static void make_paths_relative(Search *search)
{
    g_autofree char *folder = g_regex_escape_string(search->folder, -1);
    g_autofree char *root = g_regex_escape_string(search->repro->root, -1);
    g_autofree char *pattern = g_strdup_printf("%s/(tmp\\.\\w+/(tree/)?)?|%s/", folder, root);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *output = search->result->output;
    search->result->output = g_regex_replace_literal(regex, output, -1, 0, "", 0, NULL);
}

static bool run_script(Search *search, const char *name)
{
    g_autofree char *script = g_build_filename(search->folder, name, NULL);
    g_autofree char *temp = g_strconcat("TMPDIR=", search->folder, NULL);
    g_chmod(script, 0755);
    const char *argv[] = {"sh", script, search->repro->root, NULL};
    const char *environment[] = {"CLANG=" VIVO_LLVM_BINDIR "/clang", temp, NULL};
    ProcessSpec spec = {.argv = argv,
                        .extra_env = environment,
                        .timeout_us = TIMEOUT_US,
                        .no_core_dumps = true,
                        .confined = wants_confinement(search) && confinement_is_available(),
                        .writable = search->folder};
    unsigned runs = replay_runs_needed(finding_best_input(search->repro->finding));
    for (unsigned run = 0; run < MIN(runs, MAX_RUNS) && search->built; run++) {
        ProcessStatus status;
        g_clear_pointer(&search->result->output, g_free);
        if (!process_run(&spec, search->repro->setup->task, &status, &search->result->output,
                         &search->failure))
            return false;
        make_paths_relative(search);
        search->built = status.exit_code != STATUS_NOT_BUILT;
        if (search->built && is_same_crash(search, &status))
            return true;
    }
    return false;
}

static bool attempt(Search *search, ScriptKind kind, const char *source)
{
    g_autofree char *script = search->failure ? NULL : repro_script(search->repro, kind);
    bool patch = kind == SCRIPT_PATCH;
    if (!script || !write_file(search, REPRO_SCRIPT, script) ||
        !write_file(search, REPRO_PROGRAM, patch ? NULL : source) ||
        !write_file(search, REPRO_PATCH, patch ? source : NULL))
        return false;
    task_report(search->repro->setup->task, TASK_STEP, "trying %s",
                patch ? REPRO_PATCH : REPRO_PROGRAM);
    search->result->form = patch ? EXPORT_PATCH : EXPORT_PROGRAM;
    search->built = true;
    return run_script(search, REPRO_SCRIPT);
}

static bool attempt_input_script(Search *search, const Delivery *delivery, const char *name,
                                 bool with_suite)
{
    g_autofree char *script = repro_input_script(search->repro, delivery, with_suite);
    if (search->failure || !write_file(search, name, script))
        return false;
    task_report(search->repro->setup->task, TASK_STEP, "trying " REPRO_INPUT " in a fresh build");
    search->result->form = EXPORT_INPUT;
    search->built = true;
    return run_script(search, name);
}

/* The suite is slow, and few tests need the files that it leaves. */
static bool attempt_delivery(Search *search, const Delivery *delivery, const char *name)
{
    if (attempt_input_script(search, delivery, name, false))
        return true;
    return search->built && !delivery->host->command &&
           attempt_input_script(search, delivery, name, true);
}

/* For an input point that has no proof, such as a hang. */
static bool attempt_deliveries(Search *search)
{
    if (finding_best_input(search->repro->finding)->proof.state == PROOF_FAILED)
        return false;
    g_autoptr(GPtrArray) deliveries = deliveries_find(search->repro->setup, search->repro->values);
    search->built = true;
    for (guint i = 0; i < MIN(deliveries->len, MAX_DELIVERIES) && search->built; i++) {
        if (attempt_delivery(search, deliveries->pdata[i], REPRO_SCRIPT))
            return true;
    }
    return false;
}

/* The project's own flags may be what it takes, to build or to crash. */
static bool attempt_program(Search *search)
{
    g_autofree char *source = repro_program(search->repro);
    return source &&
           (attempt(search, SCRIPT_COMPILE, source) || attempt(search, SCRIPT_LINK, source));
}

/* vivo knows a call by its whole stack, and a patch can only count, so it may count wrong. */
static bool attempt_counts(Search *search, bool at_entry)
{
    const HostCall *call = search->repro->setup->call;
    const PatchPlan plans[] = {
        {at_entry, true, call->repeat},
        {at_entry, false, call->ordinal},
        {at_entry, true, call->repeat + 1},
        {at_entry, true, call->repeat + 2},
    };
    g_autoptr(GPtrArray) tried = g_ptr_array_new_with_free_func(g_free);
    search->built = true;
    for (size_t i = 0; i < G_N_ELEMENTS(plans) && search->built; i++) {
        g_autofree char *patch = repro_patch(search->repro, plans[i]);
        if (!patch || strings_contain(tried, patch))
            continue;
        if (attempt(search, SCRIPT_PATCH, patch))
            return true;
        g_ptr_array_add(tried, g_steal_pointer(&patch));
    }
    return false;
}

static bool attempt_unchanged_host(Search *search)
{
    g_autofree char *script = search->failure ? NULL : repro_script(search->repro, SCRIPT_HOST);
    if (!script || !write_file(search, REPRO_SCRIPT, script))
        return false;
    task_report(search->repro->setup->task, TASK_STEP, "trying the host in a fresh build");
    search->result->form = EXPORT_HOST;
    search->built = true;
    return run_script(search, REPRO_SCRIPT);
}

static bool attempt_patch(Search *search)
{
    return attempt_counts(search, false) || attempt_counts(search, true);
}

/* A server takes its turn with those of a running campaign, which want the same port. */
static bool attempt_in_turn(Search *search, bool (*attempt_with_host)(Search *))
{
    const ReplaySetup *setup = search->repro->setup;
    g_autofree char *runs = runs_folder(workspace_project(target_workspace(setup->point->target)));
    FileLock *turn = NULL;
    if (repro_server(search->repro) && !search->failure)
        turn = file_lock_new(runs, FILE_LOCK_EXCLUSIVE, setup->task, &search->failure);
    bool works = attempt_with_host(search);
    g_clear_pointer(&turn, file_lock_free);
    return works;
}

static ReproAttempts *conclude(Search *search, GError **error)
{
    if (!search->failure)
        return search->result;
    attempts_free(search->result);
    g_propagate_error(error, search->failure);
    return NULL;
}

ReproAttempts *attempts_run(const Repro *repro, const char *folder, GError **error)
{
    Search search = {.repro = repro, .folder = folder, .result = g_new0(ReproAttempts, 1)};
    if (g_str_equal(repro->setup->rules->fuzz, FINDING_FUZZES_NOTHING))
        search.result->works = attempt_in_turn(&search, attempt_unchanged_host);
    else if (repro->setup->call->input)
        search.result->works =
            attempt_deliveries(&search) || attempt_in_turn(&search, attempt_patch);
    else
        search.result->works = attempt_program(&search) || attempt_in_turn(&search, attempt_patch);
    return conclude(&search, error);
}

ReproAttempts *attempts_run_input(const Repro *repro, const Delivery *delivery, const char *folder,
                                  GError **error)
{
    Search search = {.repro = repro, .folder = folder, .result = g_new0(ReproAttempts, 1)};
    search.result->works = attempt_delivery(&search, delivery, REPRO_INPUT_SCRIPT);
    return conclude(&search, error);
}

void attempts_free(ReproAttempts *attempts)
{
    if (!attempts)
        return;
    g_free(attempts->output);
    g_free(attempts);
}
