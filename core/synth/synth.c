#include "core/synth/synth.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/syntax.h"
#include "core/store/corpus.h"
#include "core/synth/candidate.h"
#include "core/synth/choice.h"
#include "core/synth/export.h"

#define ATTEMPTS 4
#define MAKING_FACTOR 4

typedef struct {
    const Project *project;
    const SynthOptions *options;
    Task *task;
    Config *config;
    Target *target; /* without any driver */
    Library *library;
    Catalog *catalog;
    Habits *habits;
    GPtrArray *candidates;
    GPtrArray *seeds; /* of all trials so far */
    GPtrArray *results;
} Synthesis;

static void synthesis_clear(Synthesis *synthesis)
{
    g_clear_pointer(&synthesis->results, g_ptr_array_unref);
    g_ptr_array_unref(synthesis->seeds);
    g_clear_pointer(&synthesis->candidates, g_ptr_array_unref);
    habits_free(synthesis->habits);
    catalog_free(synthesis->catalog);
    library_free(synthesis->library);
    target_unref(synthesis->target);
    config_unref(synthesis->config);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Synthesis, synthesis_clear)

static void result_free(void *data)
{
    SynthResult *result = data;
    g_free(result->point);
    g_strfreev(result->functions);
    g_free(result->reason);
    g_free(result->file);
    g_free(result);
}

static bool is_automatic(const Synthesis *synthesis)
{
    return !synthesis->options->functions || !*synthesis->options->functions;
}

/* vivo.conf as it would be with only the drivers that are on trial. */
static Config *trial_config(const Synthesis *synthesis, GError **error)
{
    g_autoptr(ConfigEdit) edit = config_edit_new(project_config_path(synthesis->project), error);
    g_autoptr(Config) config = edit ? config_edit_preview(edit, error) : NULL;
    if (!config)
        return NULL;
    for (size_t i = 0; i < config_point_count(config); i++)
        config_edit_remove_section(edit, "point", config_point(config, i)->name);
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        const Candidate *candidate = synthesis->candidates->pdata[i];
        if (!candidate->is_settled)
            candidate_write(candidate, edit);
    }
    return config_edit_preview(edit, error);
}

static bool study_library(Synthesis *synthesis, GError **error)
{
    Task *task = synthesis->task;
    synthesis->config = project_load_config(synthesis->project, error);
    g_autoptr(Config) bare = synthesis->config ? trial_config(synthesis, error) : NULL;
    synthesis->target = bare ? target_open(synthesis->project, bare, task, error) : NULL;
    if (!synthesis->target)
        return false;
    const Program *program = target_program(synthesis->target);
    task_report(task, TASK_STEP, "reading the library's interface");
    synthesis->library = library_new(target_workspace(synthesis->target), program, task);
    synthesis->catalog =
        catalog_new(program, target_survey(synthesis->target), synthesis->library, task, error);
    synthesis->habits = synthesis->catalog ? habits_new(synthesis->catalog) : NULL;
    return synthesis->habits != NULL;
}

static GPtrArray *find_named(const Synthesis *synthesis, GError **error)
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
static void add_candidate(Synthesis *synthesis, char *name, GPtrArray *entries, bool is_group)
{
    Candidate *candidate = candidate_new(name, entries, is_group);
    candidate->is_settled = config_find_point(synthesis->config, name) != NULL;
    g_ptr_array_add(synthesis->candidates, candidate);
}

static GPtrArray *add_singles(Synthesis *synthesis, GError **error)
{
    unsigned top = synthesis->options->top ? synthesis->options->top : SYNTH_TOP_DEFAULT;
    GPtrArray *entries = is_automatic(synthesis)
                             ? choice_best(synthesis->catalog, synthesis->config, top)
                             : find_named(synthesis, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        GPtrArray *one = g_ptr_array_new();
        g_ptr_array_add(one, entries->pdata[i]);
        add_candidate(synthesis, choice_point_name(entries->pdata[i]), one, false);
    }
    return entries;
}

/* A function that fails in a driver of its own would do so among others too. */
static void add_group(Synthesis *synthesis, const GPtrArray *entries)
{
    g_autofree char *topic = NULL;
    g_autoptr(GPtrArray) related =
        choice_related(synthesis->catalog, entries, is_automatic(synthesis), &topic);
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        const Candidate *single = synthesis->candidates->pdata[i];
        if (single->failure && single->trial)
            g_ptr_array_remove(related, single->entries->pdata[0]);
    }
    if (related->len < 2 || entries->len < 2)
        return;
    g_autofree char *name = g_strconcat(topic, "_calls", NULL);
    add_candidate(synthesis, syntax_identifier(CONFIG_DRIVER_PREFIX, name),
                  g_steal_pointer(&related), true);
}

static bool calls_all(const DriverCode *code, const GPtrArray *functions)
{
    for (guint i = 0; i < functions->len; i++) {
        if (!g_ptr_array_find((GPtrArray *)driver_code_calls(code), functions->pdata[i], NULL))
            return false;
    }
    return true;
}

/* The user's constraints on a function that could not be fuzzed pass to its driver. */
static void inherit_constraints(const Synthesis *synthesis, Candidate *candidate,
                                const Target *target)
{
    const Function *function = candidate->entries->pdata[0];
    const ConfigPoint *old = config_find_point(synthesis->config, function->display_name);
    for (size_t i = 0; old && !candidate->is_group && i < old->require.count; i++)
        candidate_require(candidate, target, old->require.items[i].text);
}

/* Plans, builds and tries all that are not settled. */
static bool attempt(Synthesis *synthesis, bool is_last, GError **error)
{
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        Candidate *candidate = synthesis->candidates->pdata[i];
        if (!candidate->is_settled)
            candidate_plan(candidate, synthesis->catalog, synthesis->habits);
    }
    g_autoptr(Config) config = trial_config(synthesis, error);
    g_autoptr(Target) target =
        config ? target_open(synthesis->project, config, synthesis->task, error) : NULL;
    Round round = {synthesis->catalog, target, config, synthesis->seeds, is_last, synthesis->task};

    for (guint i = 0; target && i < synthesis->candidates->len; i++) {
        Candidate *candidate = synthesis->candidates->pdata[i];
        if (candidate->is_settled)
            continue;
        inherit_constraints(synthesis, candidate, target);
        if (!candidate_try(candidate, &round, error))
            return false;
    }
    return target != NULL;
}

static bool settle(Synthesis *synthesis, GError **error)
{
    for (guint i = 0, round = 1; i < synthesis->candidates->len;) {
        if (((const Candidate *)synthesis->candidates->pdata[i])->is_settled)
            i++;
        else if (!attempt(synthesis, round++ == ATTEMPTS, error))
            return false;
    }
    return true;
}

static bool is_alive(const Candidate *candidate)
{
    return candidate->trial && !candidate->failure;
}

/* Whether fuzzing it would be mostly fuzzing the parser that makes its object. */
static bool is_mostly_making(const Catalog *catalog, const Candidate *candidate)
{
    const GPtrArray *calls = driver_code_calls(candidate->code);
    uint32_t own =
        ranking_of(catalog->ranking, ((const Function *)candidate->entries->pdata[0])->index)
            ->blocks;
    for (guint i = 0; i < calls->len; i++) {
        if (ranking_of(catalog->ranking, ((const Function *)calls->pdata[i])->index)->blocks >
            MAKING_FACTOR * own)
            return true;
    }
    return false;
}

/* Another driver that makes all of this one's calls, and more. One that chooses among functions
 * gives each little of its time, so it stands in for small ones only. */
static const Candidate *find_superior(const Synthesis *synthesis, const Candidate *candidate)
{
    const GPtrArray *calls = driver_code_calls(candidate->code);
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        const Candidate *other = synthesis->candidates->pdata[i];
        if (!is_alive(other) || !other->trial->entered ||
            driver_code_calls(other->code)->len <= calls->len || !calls_all(other->code, calls))
            continue;
        if (other->is_group ? is_mostly_making(synthesis->catalog, candidate)
                            : !other->trial->crashes->len)
            return other;
    }
    return NULL;
}

/* Adds a trial's blocks to `covered`, and returns how many were new. */
static unsigned add_coverage(GHashTable *covered, const DriverTrial *trial)
{
    unsigned gained = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, trial->blocks);
    for (void *block; g_hash_table_iter_next(&each, &block, NULL);)
        gained += g_hash_table_add(covered, block);
    return gained;
}

static char *judge_gain(const Synthesis *synthesis, const Candidate *candidate, GHashTable *covered)
{
    const DriverTrial *trial = candidate->trial;
    const Rank *rank = ranking_of(synthesis->catalog->ranking,
                                  ((const Function *)candidate->entries->pdata[0])->index);
    if (trial->crashes->len)
        return NULL;
    if (!candidate->is_group && trial->paths <= 1 && rank->priority == 0 && rank->blocks == 1)
        return g_strdup("it gains nothing: the function has no branch and touches no memory");
    if (!is_automatic(synthesis) || (candidate->is_group && trial->entered))
        return NULL;
    const Candidate *superior = find_superior(synthesis, candidate);
    if (superior)
        return g_strdup_printf("it gains nothing: %s makes the same calls", superior->name);
    /* One that is still short of its entry function has all of that function to gain. */
    if (add_coverage(covered, trial) || (!trial->entered && trial->paths > 1))
        return NULL;
    return g_strdup("it gains nothing: the hosts and the other drivers cover the same blocks");
}

static void drop_useless(const Synthesis *synthesis)
{
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    const GArray *blocks = survey_blocks(synthesis->catalog->survey);
    for (guint i = 0; i < blocks->len; i++)
        g_hash_table_add(covered, driver_trial_block_key(synthesis->catalog->program,
                                                         g_array_index(blocks, uint32_t, i)));
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        Candidate *candidate = synthesis->candidates->pdata[i];
        if (is_alive(candidate))
            candidate->failure = judge_gain(synthesis, candidate, covered);
    }
}

/* The campaign starts from what the trials found, and confirms their crashes. */
static bool store_seeds(const Synthesis *synthesis, GError **error)
{
    g_autoptr(Store) store = store_open(project_state_folder(synthesis->project), error);
    g_autoptr(GArray) untraced = g_array_new(false, false, sizeof(uint32_t));
    for (guint i = 0; store && i < synthesis->candidates->len; i++) {
        const Candidate *candidate = synthesis->candidates->pdata[i];
        for (guint j = 0; is_alive(candidate) && j < candidate->trial->seeds->len; j++) {
            Seed seed = {.origin = (char *)"fuzzer",
                         .values = candidate->trial->seeds->pdata[j],
                         .blocks = untraced};
            if (!corpus_add(store, candidate->name, 0, &seed, error))
                return false;
        }
    }
    return store != NULL;
}

static bool write_points(const Synthesis *synthesis, GError **error)
{
    g_autoptr(ConfigEdit) edit = config_edit_new(project_config_path(synthesis->project), error);
    bool has_changed = false;
    for (guint i = 0; edit && i < synthesis->candidates->len; i++) {
        const Candidate *candidate = synthesis->candidates->pdata[i];
        if (!is_alive(candidate))
            continue;
        const Function *function = candidate->entries->pdata[0];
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

static char *remark_on(const Candidate *candidate)
{
    const DriverTrial *trial = candidate->trial;
    if (!trial)
        return g_strdup("it is in " CONFIG_FILE_NAME " already");
    if (!trial->crashes->len)
        return trial->entered ? NULL : g_strdup("its trial did not get past making its objects");
    const Report *crash = trial->crashes->pdata[0];
    const Frame *place = report_place(crash);
    return g_strdup_printf("some inputs crash: %s%s%s", crash->kind, place ? " in " : "",
                           place ? place->function : "");
}

static SynthResult *add_result(const Synthesis *synthesis, const char *point,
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

static void list_results(const Synthesis *synthesis)
{
    for (guint i = 0; i < synthesis->candidates->len; i++) {
        const Candidate *candidate = synthesis->candidates->pdata[i];
        SynthResult *result = add_result(synthesis, candidate->name, candidate->entries);
        result->kept = !candidate->failure;
        result->reason = candidate->failure ? g_strdup(candidate->failure) : remark_on(candidate);
        result->invented = candidate->code && driver_code_is_lazy(candidate->code);
        result->blocks = candidate->trial ? g_hash_table_size(candidate->trial->blocks) : 0;
    }
}

static SynthResult *result_for(const Synthesis *synthesis, const DriverCode *code)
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
static bool export_all(const Synthesis *synthesis, const char *folder, GError **error)
{
    g_autoptr(Config) config = project_load_config(synthesis->project, error);
    g_autoptr(GPtrArray) codes = g_ptr_array_new_with_free_func((GDestroyNotify)driver_code_free);
    for (size_t i = 0; config && i < config_point_count(config); i++) {
        const ConfigPoint *point = config_point(config, i);
        g_autoptr(GError) problem = NULL;
        DriverCode *code = point->driver.count
                               ? driver_code_new(synthesis->catalog->program, point->name,
                                                 &point->driver, &problem)
                               : NULL;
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
    return config &&
           (!codes->len || export_finish(synthesis->library, target_tree(synthesis->target), codes,
                                         folder, error));
}

GPtrArray *synth_run(const Project *project, const SynthOptions *options, Task *task,
                     GError **error)
{
    g_auto(Synthesis) synthesis = {
        project,
        options,
        task,
        .candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free),
        .seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
        .results = g_ptr_array_new_with_free_func(result_free)};
    g_autofree char *out = options->out ? g_canonicalize_filename(options->out, NULL) : NULL;
    if ((out && !export_prepare(out, error)) || !study_library(&synthesis, error))
        return NULL;
    g_autoptr(GPtrArray) entries = add_singles(&synthesis, error);
    if (!entries || !settle(&synthesis, error))
        return NULL;
    add_group(&synthesis, entries);
    if (!settle(&synthesis, error))
        return NULL;
    drop_useless(&synthesis);
    list_results(&synthesis);
    if (!store_seeds(&synthesis, error) || !write_points(&synthesis, error) ||
        (out && !export_all(&synthesis, out, error)))
        return NULL;
    return g_steal_pointer(&synthesis.results);
}
