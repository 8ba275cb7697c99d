#include "core/history/history.h"

#include <string.h>

#include "core/history/checkout.h"
#include "core/history/inputs.h"
#include "core/history/recipes.h"
#include "core/history/revision_builds.h"
#include "core/history/verdicts.h"

#define LOG_LINES 40

/* One wrong "clean" misleads a whole bisect, and a run is cheap beside a build. Even a crash that
 * never failed to reproduce was seen only a few times. */
#define STEADY_ROUNDS 4
#define FLAKY_ROUNDS 2

struct History {
    Project *project;
    Config *config;
    Repo *repo;
    Store *store;
    Recipes *recipes;
    HostInputs *inputs;
};

/* A replay under way. */
typedef struct {
    History *history;
    const Finding *finding;
    Task *task;
    CommitReplay *result;
} ReplayAttempt;

History *history_open(const Project *project, const Config *config, GError **error)
{
    g_autoptr(History) history = g_new0(History, 1);
    history->project = project_ref((Project *)project);
    history->config = config_ref((Config *)config);
    history->repo = repo_open(project, error);
    if (!history->repo)
        return NULL;
    history->recipes = recipes_new(history->repo, config, error);
    if (!history->recipes)
        return NULL;
    history->inputs = host_inputs_new(project, history->repo, config, error);
    if (!history->inputs)
        return NULL;
    history->store = store_open(project_state_folder(project), error);
    if (!history->store)
        return NULL;
    return g_steal_pointer(&history);
}

void history_free(History *history)
{
    if (!history)
        return;
    store_free(history->store);
    host_inputs_free(history->inputs);
    recipes_free(history->recipes);
    repo_free(history->repo);
    config_unref(history->config);
    project_unref(history->project);
    g_free(history);
}

Repo *history_repo(const History *history)
{
    return history->repo;
}

void commit_replay_free(CommitReplay *replay)
{
    if (!replay)
        return;
    g_free(replay->commit);
    g_free(replay->reason);
    report_free(replay->report);
    g_free(replay->log);
    g_free(replay->functions);
    g_free(replay);
}

static void set_reason(CommitReplay *replay, char *reason)
{
    g_free(replay->reason);
    replay->reason = reason;
}

/* `blocks` may be NULL. */
static char *list_functions(const Program *program, const GArray *blocks)
{
    GString *text = g_string_new(NULL);
    const Function *last = NULL;
    for (guint i = 0; blocks && i < blocks->len; i++) {
        const Block *block = program_block(program, g_array_index(blocks, uint32_t, i));
        const Function *function = program_function(program, block->function);
        if (function != last && function->is_library)
            g_string_append_printf(text, "%s:%s\n", function->file, function->name);
        last = function;
    }
    return g_string_free(text, false);
}

static bool run_in(const ReplayAttempt *attempt, Target *target, GError **error)
{
    CommitReplay *result = attempt->result;
    bool steady = replay_runs_needed(finding_best_input(attempt->finding)) == 1;
    task_report(attempt->task, TASK_STEP, "replaying %s", attempt->finding->id);
    int rounds = steady ? STEADY_ROUNDS : FLAKY_ROUNDS;
    for (int round = 0; round < rounds; round++) {
        g_autoptr(Replay) replay = replay_finding(attempt->finding, target,
                                                  attempt->history->config, attempt->task, error);
        if (!replay)
            return false;
        result->runs += replay->runs;
        if (round == 0 || replay->verdict < result->verdict) {
            result->verdict = replay->verdict;
            result->obstacle = replay->obstacle;
            set_reason(result, g_steal_pointer(&replay->reason));
            report_free(result->report);
            result->report = g_steal_pointer(&replay->report);
            g_free(result->functions);
            result->functions = list_functions(target_program(target), replay->blocks);
        }
        if (result->verdict == VERDICT_SAME_CRASH || result->verdict == VERDICT_UNTESTABLE)
            break;
    }
    /* The reason counts the runs of one round, and may go on after a semicolon. */
    if (result->verdict == VERDICT_CLEAN)
        set_reason(result, g_strdup_printf("no crash in %u runs%s", result->runs,
                                           result->reason + strcspn(result->reason, ";")));
    return true;
}

/* Most often an old host reaches nothing because its command does not fit the revision. */
static void blame_failed_host(CommitReplay *result, const Target *target,
                              const TargetRecipe *recipe)
{
    for (guint i = 0; i < recipe->hosts->len; i++) {
        const Host *host = recipe->hosts->pdata[i];
        g_autoptr(SurveyRun) run = survey_run_load(&(SurveyPlan){
            .workspace = target_workspace(target), .source = recipe->source, .host = host});
        if (!run || !run->failure)
            continue;
        g_autofree char *log = result->log;
        result->log = g_strdup_printf("%s\n$ %s\n%s", log, host->command, run->failure);
        set_reason(result,
                   g_strdup_printf("the function is never reached: host \"%s\" %.*s", host->name,
                                   (int)strcspn(run->failure, ",\n"), run->failure));
        return;
    }
}

static bool survey_and_run(const ReplayAttempt *attempt, const TargetRecipe *recipe, GError **error)
{
    const History *history = attempt->history;
    g_autoptr(Target) target =
        target_open_recipe(history->project, history->config, recipe, attempt->task, error);
    if (!target || !run_in(attempt, target, error))
        return false;
    if (attempt->result->obstacle == OBSTACLE_NOT_REACHED)
        blame_failed_host(attempt->result, target, recipe);
    return true;
}

/* A test suite may take long, so it is run only if the finding came from it or needs it. */
static bool run_hosts(const ReplayAttempt *attempt, const char *source, const Recipe *recipe,
                      GError **error)
{
    const char *host = finding_best_input(attempt->finding)->host;
    TargetRecipe target = {.workspace = REVISION_WORKSPACE,
                           .source = source,
                           .build = recipe->build,
                           .tests = "",
                           .hosts = recipe->hosts,
                           .lenient = true,
                           .wanted_test = host};
    if (!*recipe->tests || config_find_host(attempt->history->config, host)) {
        if (!survey_and_run(attempt, &target, error))
            return false;
        if (!*recipe->tests || attempt->result->verdict != VERDICT_UNTESTABLE)
            return true;
    }
    target.tests = recipe->tests;
    return survey_and_run(attempt, &target, error);
}

static char *explain_failed_build(const char *log)
{
    g_auto(GStrv) lines = g_strsplit(log, "\n", -1);
    const char *cause = NULL;
    for (char **line = lines; *line; line++) {
        if (**line)
            cause = *line;
        if (strstr(*line, "error:") || strstr(*line, "undefined reference"))
            break;
    }
    if (!cause)
        return g_strdup("the build failed");
    return g_strdup_printf("the build failed: %.200s", cause);
}

/* Sets `built`, or else the verdict. */
static bool build(const ReplayAttempt *attempt, const WorkspaceRecipe *recipe, bool *built,
                  GError **error)
{
    g_autoptr(Workspace) workspace =
        workspace_new(attempt->history->project, REVISION_WORKSPACE, error);
    if (!workspace)
        return false;
    g_autoptr(GError) failure = NULL;
    *built = workspace_update(workspace, recipe, attempt->task, &failure);
    if (!*built && !workspace_build_failed(workspace)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    g_free(attempt->result->log);
    attempt->result->log = files_tail(workspace_log_path(workspace), LOG_LINES);
    if (!*built)
        set_reason(attempt->result, explain_failed_build(attempt->result->log));
    return true;
}

static bool replay_checkout(const ReplayAttempt *attempt, RevisionBuilds *builds,
                            const Checkout *checkout, const Recipe *recipe, GError **error)
{
    const History *history = attempt->history;
    WorkspaceRecipe sources = workspace_recipe(history->project, history->config);
    sources.source = checkout->root;
    sources.pristine = true;
    sources.build = recipe->build;
    bool built = false;
    return host_inputs_carry(history->inputs, checkout->root, error) &&
           revision_builds_prepare(builds, &sources, config_project(history->config)->history_bytes,
                                   attempt->task, error) &&
           build(attempt, &sources, &built, error) &&
           (!built || run_hosts(attempt, checkout->root, recipe, error));
}

static bool replay_anew(const ReplayAttempt *attempt, const VerdictKey *key, const Recipe *recipe,
                        GError **error)
{
    History *history = attempt->history;
    CommitReplay *result = attempt->result;
    g_autoptr(RevisionBuilds) builds = revision_builds_open(history->project, attempt->task, error);
    if (!builds)
        return false;
    g_autoptr(Checkout) checkout = checkout_new(
        history->repo, result->commit, revision_builds_source_folder(builds), attempt->task, error);
    if (!checkout)
        return false;
    if (!checkout->root)
        set_reason(result, g_strdup("the project's folder is not in this commit"));
    else if (!replay_checkout(attempt, builds, checkout, recipe, error))
        return false;
    if (!checkout->missing || result->verdict != VERDICT_UNTESTABLE)
        return verdicts_save(history->store, key, result, error);
    /* Not cached, since fetching changes nothing in the key. */
    set_reason(result,
               g_strdup_printf("the submodule %s is empty, as its pinned commit was never fetched "
                               "(see `git submodule update --init --recursive`), and %s",
                               checkout->missing, result->reason));
    return true;
}

static uint64_t hash_recipe(const History *history, const Recipe *recipe)
{
    return recipe->hash ^ host_inputs_hash(history->inputs);
}

static bool replay_commit(ReplayAttempt *attempt, HistoryCaching caching, GError **error)
{
    History *history = attempt->history;
    CommitReplay *result = attempt->result;
    host_inputs_add(history->inputs, finding_best_input(attempt->finding)->input_path);
    g_autofree char *sources = checkout_identify(history->repo, result->commit, error);
    if (!sources)
        return false;
    g_autoptr(Recipe) recipe = recipes_find(history->recipes, result->commit);
    VerdictKey key = {verdicts_hash_input(attempt->finding, history->config), sources,
                      hash_recipe(history, recipe)};
    g_autoptr(CommitReplay) known = NULL;
    if (caching != HISTORY_IGNORE_CACHE)
        known = verdicts_find(history->store, &key);
    if (!known || (caching == HISTORY_RETRY_UNTESTABLE && known->verdict == VERDICT_UNTESTABLE))
        return replay_anew(attempt, &key, recipe, error);
    g_free(known->commit);
    known->commit = g_steal_pointer(&result->commit);
    commit_replay_free(result);
    attempt->result = g_steal_pointer(&known);
    /* It may have come from another commit, and is now the most recently used. */
    return verdicts_save(history->store, &key, attempt->result, error);
}

static bool replay_working_tree(const ReplayAttempt *attempt, GError **error)
{
    const History *history = attempt->history;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Target) target =
        target_open(history->project, history->config, attempt->task, &failure);
    if (target)
        return run_in(attempt, target, error);
    set_reason(attempt->result, g_strndup(failure->message, strcspn(failure->message, "\n")));
    g_free(attempt->result->log);
    attempt->result->log = g_strdup(failure->message);
    return !task_cancelled(attempt->task, error);
}

CommitReplay *history_replay(History *history, const Finding *finding, const char *commit,
                             HistoryCaching caching, Task *task, GError **error)
{
    ReplayAttempt attempt = {history, finding, task, g_new(CommitReplay, 1)};
    *attempt.result = (CommitReplay){g_strdup(commit), VERDICT_UNTESTABLE, .log = g_strdup(""),
                                     .functions = g_strdup("")};
    bool replayed;
    if (g_str_equal(commit, COMMIT_UNCOMMITTED))
        replayed = replay_working_tree(&attempt, error);
    else
        replayed = replay_commit(&attempt, caching, error);
    if (replayed)
        return attempt.result;
    commit_replay_free(attempt.result);
    return NULL;
}

typedef struct {
    const History *history;
    GHashTable *known;
} KnownReplays;

static void keep_if_current(CommitReplay *replay, uint64_t hash, void *data)
{
    const KnownReplays *replays = data;
    g_autoptr(Recipe) recipe = recipes_find(replays->history->recipes, replay->commit);
    if (hash == hash_recipe(replays->history, recipe))
        g_hash_table_replace(replays->known, replay->commit, replay);
    else
        commit_replay_free(replay);
}

GHashTable *history_known(History *history, const Finding *finding, GError **error)
{
    host_inputs_add(history->inputs, finding_best_input(finding)->input_path);
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)commit_replay_free);
    if (!verdicts_each(history->store, verdicts_hash_input(finding, history->config),
                       keep_if_current, &(KnownReplays){history, known}, error))
        return NULL;
    return g_steal_pointer(&known);
}
