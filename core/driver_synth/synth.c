/* Driver synthesis, from the library's interface to points in vivo.conf. It runs in the caller's
 * thread:
 *
 * 1. usage.c reads from the bitcode what each function does with its parameters, catalog.c finds
 * which functions make and destroy each kind of object, and call_patterns.c how the hosts were
 * seen to do so.
 * 2. choice.c picks the functions that get a driver.
 * 3. planner.c writes a plan for each, with arguments.c and members.c, and core/driver_build
 * compiles it.
 * 4. trial.c fuzzes each driver briefly. If the driver itself is at fault, candidate.c notes a
 * hint, and it is planned again, up to ATTEMPTS times.
 * 5. Steps 3 and 4 are repeated for one driver that calls related functions in any order.
 * 6. gain.c drops the drivers that add no coverage. The rest are written to vivo.conf, and their
 * trials' inputs become their seeds. */
#include "core/driver_synth/synth.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/strings.h"
#include "core/base/syntax.h"
#include "core/discovery/discovery.h"
#include "core/discovery/sample_contents.h"
#include "core/driver_synth/candidate.h"
#include "core/driver_synth/choice.h"
#include "core/driver_synth/export.h"
#include "core/driver_synth/gain.h"
#include "core/store/corpus.h"
#include "core/tagging/own_points.h"

#define ATTEMPTS 4
#define PLANS_FOR_EACH_PLACE 4

typedef struct {
    const Project *project;
    const SynthOptions *options;
    Task *task;
    Config *config;
    Target *target; /* with no drivers but those that a campaign has proposed */
    Library *library;
    Catalog *catalog;
    HostCallPatterns *patterns;
    GPtrArray *candidates;
    GPtrArray *seeds;   /* of all trials so far */
    GPtrArray *samples; /* of GBytes: files for each trial to try */
    GPtrArray *results;
} SynthRun;

static void synthesis_clear(SynthRun *synthesis)
{
    g_clear_pointer(&synthesis->results, g_ptr_array_unref);
    g_clear_pointer(&synthesis->samples, g_ptr_array_unref);
    g_ptr_array_unref(synthesis->seeds);
    g_clear_pointer(&synthesis->candidates, g_ptr_array_unref);
    call_patterns_free(synthesis->patterns);
    catalog_free(synthesis->catalog);
    library_free(synthesis->library);
    target_unref(synthesis->target);
    config_unref(synthesis->config);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SynthRun, synthesis_clear)

static void result_free(void *data)
{
    SynthResult *result = data;
    g_free(result->point);
    g_strfreev(result->functions);
    g_free(result->reason);
    g_free(result->file);
    g_free(result);
}

static bool is_automatic(const SynthRun *synthesis)
{
    return !synthesis->options->functions || !*synthesis->options->functions;
}

/* vivo.conf as it would be with only the drivers that are on trial. */
static Config *trial_config(const SynthRun *synthesis, GError **error)
{
    g_autoptr(ConfigEdit) edit = config_edit_new(project_config_path(synthesis->project), error);
    if (!edit)
        return NULL;
    g_autoptr(Config) config = config_edit_preview(edit, error);
    if (!config)
        return NULL;
    for (size_t i = 0; i < config_point_count(config); i++)
        config_edit_remove_section(edit, "point", config_point(config, i)->name);
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        const DriverCandidate *candidate = synthesis->candidates->pdata[i];
        if (candidate->is_settled)
            continue;
        candidate_write(candidate, edit);
        if (synthesis->options->unasked && !own_point_mark(edit, candidate->name, error))
            return NULL;
    }
    return config_edit_preview(edit, error);
}

static bool study_library(SynthRun *synthesis, GError **error)
{
    Task *task = synthesis->task;
    synthesis->config = discovery_load_config(synthesis->project, task, error);
    if (!synthesis->config)
        return false;
    g_autoptr(Config) bare = trial_config(synthesis, error);
    if (!bare)
        return false;
    synthesis->target = target_open(synthesis->project, bare, task, error);
    if (!synthesis->target)
        return false;
    const Program *program = target_program(synthesis->target);
    task_report(task, TASK_STEP, "reading the library's interface");
    synthesis->library = library_new(target_workspace(synthesis->target), program, task);
    synthesis->catalog = catalog_new(program, target_survey(synthesis->target), synthesis->library,
                                     synthesis->options->unasked, task, error);
    if (!synthesis->catalog)
        return false;
    synthesis->patterns = call_patterns_new(synthesis->catalog);
    synthesis->samples =
        sample_contents_read(project_root(synthesis->project), target_tree(synthesis->target));
    return true;
}

static GPtrArray *find_named(const SynthRun *synthesis, GError **error)
{
    const Program *program = synthesis->catalog->program;
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (const char *const *name = synthesis->options->functions; *name; name++) {
        const Function *function = program_find(program, *name, error);
        if (!function)
            return NULL;
        if (g_str_equal(function->name, "main")) {
            error_set(error, VIVO_ERROR_USAGE, "main needs no driver; add its program as a [host]");
            return NULL;
        }
        if (!program_signature(program, function) && !point_signature(program, function, error))
            return NULL;
        if (!g_ptr_array_find(entries, function, NULL))
            g_ptr_array_add(entries, (void *)function);
    }
    return g_steal_pointer(&entries);
}

/* A point that is there may have been edited, and is left as it is. */
static void add_candidate(SynthRun *synthesis, char *name, GPtrArray *entries, bool is_group)
{
    DriverCandidate *candidate = candidate_new(name, entries, is_group);
    candidate->is_settled = config_find_point(synthesis->config, name) != NULL;
    g_ptr_array_add(synthesis->candidates, candidate);
}

static GPtrArray *list_tried(const SynthRun *synthesis)
{
    GPtrArray *names = g_ptr_array_new();
    if (synthesis->options->tried)
        g_ptr_array_extend(names, (GPtrArray *)synthesis->options->tried, NULL, NULL);
    const Config *proposed = target_proposed_drivers(synthesis->target);
    for (size_t i = 0; proposed && i < config_point_count(proposed); i++)
        g_ptr_array_add(names, (char *)config_point(proposed, i)->name);
    return names;
}

/* Most of the best functions may need state that a cautious driver cannot provide. */
static GPtrArray *choose_plannable(const SynthRun *synthesis, unsigned count)
{
    g_autoptr(GPtrArray) tried = list_tried(synthesis);
    g_autoptr(GPtrArray) best =
        choice_best(synthesis->catalog, synthesis->config, synthesis->options->drives_all,
                    PLANS_FOR_EACH_PLACE * count + tried->len);
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < best->len && chosen->len < count; i++) {
        g_autofree char *name = choice_point_name(best->pdata[i]);
        if (strings_contain(tried, name))
            continue;
        GPtrArray *one = g_ptr_array_new();
        g_ptr_array_add(one, best->pdata[i]);
        DriverCandidate *candidate = candidate_new(g_steal_pointer(&name), one, false);
        candidate_plan(candidate, synthesis->catalog, synthesis->patterns);
        if (!candidate->failure)
            g_ptr_array_add(chosen, best->pdata[i]);
        candidate_free(candidate);
    }
    return chosen;
}

static GPtrArray *add_singles(SynthRun *synthesis, GError **error)
{
    unsigned top = SYNTH_TOP_DEFAULT;
    if (synthesis->options->top)
        top = synthesis->options->top;
    GPtrArray *entries;
    if (synthesis->options->unasked)
        entries = choose_plannable(synthesis, top);
    else if (is_automatic(synthesis))
        entries = choice_best(synthesis->catalog, synthesis->config, false, top);
    else
        entries = find_named(synthesis, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        GPtrArray *one = g_ptr_array_new();
        g_ptr_array_add(one, entries->pdata[i]);
        add_candidate(synthesis, choice_point_name(entries->pdata[i]), one, false);
    }
    return entries;
}

/* A function that fails in a driver of its own would do so among others too. */
static void add_group(SynthRun *synthesis, const GPtrArray *entries)
{
    g_autofree char *topic = NULL;
    g_autoptr(GPtrArray) related =
        choice_related(synthesis->catalog, entries, is_automatic(synthesis), &topic);
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        const DriverCandidate *single = synthesis->candidates->pdata[i];
        if (single->failure && single->trial)
            g_ptr_array_remove(related, single->entries->pdata[0]);
    }
    if (related->len < 2 || entries->len < 2)
        return;
    g_autofree char *name = g_strconcat(topic, "_calls", NULL);
    add_candidate(synthesis, syntax_identifier(CONFIG_DRIVER_PREFIX, name),
                  g_steal_pointer(&related), true);
}

/* The user's constraints on a function that could not be fuzzed pass to its driver. */
static void inherit_constraints(const SynthRun *synthesis, DriverCandidate *candidate,
                                const Target *target)
{
    const Function *function = candidate_entry(candidate);
    const ConfigPoint *old = config_find_point(synthesis->config, function->display_name);
    for (size_t i = 0; old && !candidate->is_group && i < old->require.count; i++)
        candidate_require(candidate, target, old->require.items[i].text);
}

/* Plans, builds and tries all that are not settled. */
static bool attempt(SynthRun *synthesis, bool is_last, GError **error)
{
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        DriverCandidate *candidate = synthesis->candidates->pdata[i];
        if (!candidate->is_settled)
            candidate_plan(candidate, synthesis->catalog, synthesis->patterns);
    }
    g_autoptr(Config) config = trial_config(synthesis, error);
    g_autoptr(Target) target = NULL;
    if (config)
        target = target_open(synthesis->project, config, synthesis->task, error);
    TrialRound round = {synthesis->catalog, target,  config,         synthesis->seeds,
                        synthesis->samples, is_last, synthesis->task};
    for (guint i = 0; target && i < synthesis->candidates->len; i++) {
        DriverCandidate *candidate = synthesis->candidates->pdata[i];
        if (candidate->is_settled)
            continue;
        task_report(synthesis->task, TASK_STEP, "trying %s (%u of %u)", candidate->name, i + 1,
                    synthesis->candidates->len);
        inherit_constraints(synthesis, candidate, target);
        if (!candidate_try(candidate, &round, error))
            return false;
    }
    return target != NULL;
}

static bool settle(SynthRun *synthesis, GError **error)
{
    for (guint i = 0, round = 1; i < synthesis->candidates->len;) {
        if (((const DriverCandidate *)synthesis->candidates->pdata[i])->is_settled)
            i++;
        else if (!attempt(synthesis, round++ == ATTEMPTS, error))
            return false;
    }
    return true;
}

/* The campaign starts from what the trials found, and confirms their crashes. */
static bool store_seeds(const SynthRun *synthesis, GError **error)
{
    g_autoptr(Store) store = store_open(project_state_folder(synthesis->project), error);
    g_autoptr(GArray) untraced = g_array_new(false, false, sizeof(uint32_t));
    for (guint i = 0; store && i < synthesis->candidates->len; i++) {
        const DriverCandidate *candidate = synthesis->candidates->pdata[i];
        for (guint j = 0; candidate_is_alive(candidate) && j < candidate->trial->seeds->len; j++) {
            GBytes *values = candidate->trial->seeds->pdata[j];
            bool is_sample = sample_contents_include(synthesis->samples, values);
            Seed seed = {.origin = (char *)(is_sample ? "sample" : "fuzzer"),
                         .values = values,
                         .blocks = untraced};
            if (!corpus_add(store, candidate->name, NULL, &seed, error))
                return false;
        }
    }
    return store != NULL;
}

static bool write_points(const SynthRun *synthesis, GError **error)
{
    g_autoptr(ConfigEdit) edit = config_edit_new(project_config_path(synthesis->project), error);
    bool has_changed = false;
    for (guint i = 0; edit && i < synthesis->candidates->len; i++) {
        const DriverCandidate *candidate = synthesis->candidates->pdata[i];
        if (!candidate_is_alive(candidate))
            continue;
        const Function *function = candidate_entry(candidate);
        has_changed = true;
        candidate_write(candidate, edit);
        if (!candidate->is_group && !survey_calls(synthesis->catalog->survey, function->index) &&
            config_edit_remove_section(edit, "point", function->display_name))
            task_report(synthesis->task, TASK_NOTE,
                        "the point %s takes the place of %s, which no host reaches",
                        candidate->name, function->display_name);
    }
    return edit && (!has_changed || config_edit_commit(edit, error));
}

static bool write_proposals(const SynthRun *synthesis, GError **error)
{
    g_autofree char *path = drivers_proposed_path(target_workspace(synthesis->target));
    g_autoptr(ConfigEdit) edit = config_edit_new(path, error);
    if (!edit)
        return false;
    /* A file of this form is not valid without it. */
    config_edit_set(edit, "project", NULL, "build", config_project(synthesis->config)->build.text);
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        if (candidate_is_alive(synthesis->candidates->pdata[i]))
            candidate_write(synthesis->candidates->pdata[i], edit);
    }
    return config_edit_commit(edit, error);
}

static char *remark_on(const DriverCandidate *candidate)
{
    const DriverTrial *trial = candidate->trial;
    if (!trial)
        return g_strdup("it is in " CONFIG_FILE_NAME " already");
    if (!trial->crashes->len) {
        if (trial->entered)
            return NULL;
        return g_strdup("its trial did not get past making its objects");
    }
    return driver_trial_describe("some inputs crash", trial->crashes->pdata[0]);
}

static SynthResult *add_result(const SynthRun *synthesis, const char *point,
                               const GPtrArray *functions)
{
    SynthResult *result = g_new(SynthResult, 1);
    *result = (SynthResult){
        .point = g_strdup(point), .functions = g_new0(char *, functions->len + 1), .kept = true};
    for (guint i = 0; i < functions->len; i++)
        result->functions[i] = g_strdup(((const Function *)functions->pdata[i])->display_name);
    g_ptr_array_add(synthesis->results, result);
    return result;
}

static void list_results(const SynthRun *synthesis)
{
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        const DriverCandidate *candidate = synthesis->candidates->pdata[i];
        SynthResult *result = add_result(synthesis, candidate->name, candidate->entries);
        result->kept = !candidate->failure;
        if (candidate->failure)
            result->reason = g_strdup(candidate->failure);
        else
            result->reason = remark_on(candidate);
        result->invented = candidate->code && driver_code_is_lazy(candidate->code);
        if (candidate->trial)
            result->blocks = g_hash_table_size(candidate->trial->blocks);
    }
}

static SynthResult *result_for(const SynthRun *synthesis, const DriverCode *code)
{
    for (guint i = 0; i < synthesis->results->len; i++) {
        SynthResult *result = synthesis->results->pdata[i];
        if (g_str_equal(result->point, driver_code_name(code)))
            return result;
    }
    SynthResult *result = add_result(synthesis, driver_code_name(code), driver_code_calls(code));
    result->reason = g_strdup("it is in " CONFIG_FILE_NAME " already");
    return result;
}

/* All drivers of vivo.conf, as they are there now. */
static bool export_all(const SynthRun *synthesis, const char *folder, GError **error)
{
    g_autoptr(Config) config = project_load_config(synthesis->project, error);
    g_autoptr(GPtrArray) codes = g_ptr_array_new_with_free_func((GDestroyNotify)driver_code_free);
    for (size_t i = 0; config && i < config_point_count(config); i++) {
        const ConfigPoint *point = config_point(config, i);
        g_autoptr(GError) problem = NULL;
        DriverCode *code = NULL;
        if (point->driver.count)
            code =
                driver_code_new(synthesis->catalog->program, point->name, &point->driver, &problem);
        if (problem)
            task_report(synthesis->task, TASK_WARNING, "%s is not written: %s", point->name,
                        problem->message);
        if (!code)
            continue;
        g_ptr_array_add(codes, code);
        SynthResult *result = result_for(synthesis, code);
        result->invented = driver_code_is_lazy(code);
        if (!(result->file = export_driver(synthesis->library, code, point, folder, error)))
            return false;
    }
    return config && (!codes->len || export_finish(synthesis->library, codes, folder, error));
}

GPtrArray *synth_run(const Project *project, const SynthOptions *options, Task *task,
                     GError **error)
{
    g_auto(SynthRun) synthesis = {
        project,
        options,
        task,
        .candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free),
        .seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .results = g_ptr_array_new_with_free_func(result_free)};
    g_autofree char *out = NULL;
    if (options->out)
        out = g_canonicalize_filename(options->out, NULL);
    if ((out && !export_prepare(out, error)) || !study_library(&synthesis, error))
        return NULL;
    g_autoptr(GPtrArray) entries = add_singles(&synthesis, error);
    if (!entries || !settle(&synthesis, error))
        return NULL;
    /* Calls in any order include orders that the library forbids. */
    if (!options->unasked)
        add_group(&synthesis, entries);
    if (!settle(&synthesis, error))
        return NULL;
    gain_drop_useless(synthesis.catalog, synthesis.candidates, !is_automatic(&synthesis));
    list_results(&synthesis);
    if (!store_seeds(&synthesis, error))
        return NULL;
    bool is_written =
        options->unasked ? write_proposals(&synthesis, error) : write_points(&synthesis, error);
    if (!is_written || (out && !export_all(&synthesis, out, error)))
        return NULL;
    return g_steal_pointer(&synthesis.results);
}
