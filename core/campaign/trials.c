/* Choosing points by trying them.
 *
 * Names and types only propose candidates (tag_propose). The likeliest go into vivo.conf at once,
 * and the others wait in a queue. From there they are fuzzed one after another, for a short trial
 * each, without being in the file. When a trial is over, trial_verdict.c says which of vivo's own
 * points are to go, and a candidate that is not among them is written to the file.
 *
 * Trials get a share of the time, which is larger while no point gains anything. A point that is
 * retired goes to the end of the queue, and its next trial is twice as long.
 *
 * The failures of a point on its first trial are held back until that is over, since a wrong tag
 * fails on nearly everything and is no finding. A trial that a restart cuts short begins anew. */

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/campaign/internal.h"
#include "core/project/c_sources.h"
#include "core/store/candidates.h"
#include "core/tagging/own_points.h"
#include "core/tagging/tag.h"

/* A trial ends when it has reached both minimums, or one maximum. Under a limit on executions, a
 * part of that takes the place of the least time. */
#define TRIAL_SECONDS_MIN 1.0
#define TRIAL_SECONDS_MAX 3.0
#define TRIAL_EXECS_MIN 2000
#define TRIAL_EXECS_MAX 50000
#define LATE_START_EXECS 100 /* with fewer, the time has gone into starting, and it is doubled */
#define TRIALS_IN_LIMIT 16
#define DOUBLINGS_MAX 3

/* Of all the time. Candidates that have lost a trial get half as much. */
#define SHARE_WHILE_GAINING 0.2
#define SHARE_WHILE_STALLED 0.5
#define STALLED_SECONDS 2.0

#define HELD_MAX 256

struct Candidate {
    Suggestion *suggestion;
    unsigned lost; /* trials */
};

typedef struct {
    Suspect suspect; /* with a reference to its inputs */
    ArgValues *values;
} HeldFailure;

static void candidate_free(void *data)
{
    Candidate *candidate = data;
    suggestion_free(candidate->suggestion);
    g_free(candidate);
}

static const char *name_of(const Candidate *candidate)
{
    return candidate->suggestion->function->display_name;
}

static void held_failure_free(void *data)
{
    HeldFailure *held = data;
    point_inputs_unref(held->suspect.inputs);
    g_free(held->values);
    g_free(held);
}

bool trials_may_choose(const Campaign *campaign)
{
    return !campaign->options->points &&
           own_points_are_wanted(config_watch_current(campaign->config));
}

static void set_state(Campaign *campaign, const char *name, CandidateState state,
                      const char *reason)
{
    candidates_set_state(campaign->store, name, state, reason, campaign_error(campaign));
}

static int compare_losses(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    unsigned left = ((const Candidate *)a)->lost;
    unsigned right = ((const Candidate *)b)->lost;
    return (left > right) - (left < right);
}

static bool is_proposed(const GPtrArray *proposed, const char *name)
{
    for (unsigned i = 0; i < proposed->len; i++) {
        if (g_str_equal(((const Suggestion *)proposed->pdata[i])->function->display_name, name))
            return true;
    }
    return false;
}

/* Forgets what the program no longer has, and the trials that a killed campaign has left. */
static bool tidy_store(Store *store, const GPtrArray *stored, const GPtrArray *proposed,
                       GError **error)
{
    bool ok = true;
    for (unsigned i = 0; ok && i < stored->len; i++) {
        const StoredCandidate *known = stored->pdata[i];
        if (!is_proposed(proposed, known->point))
            ok = candidates_remove(store, known->point, error);
        else if (known->state == CANDIDATE_ON_TRIAL)
            ok = candidates_set_state(store, known->point, CANDIDATE_WAITING, NULL, error);
    }
    return ok;
}

static bool fill_queue(Campaign *campaign, GError **error)
{
    g_autoptr(GPtrArray) proposed =
        tag_propose(campaign->target, config_watch_current(campaign->config));
    g_autoptr(GPtrArray) stored = candidates_list(campaign->store, error);
    if (!stored || !store_begin(campaign->store, error))
        return false;
    bool ok = tidy_store(campaign->store, stored, proposed, error);
    for (unsigned i = 0; ok && i < proposed->len; i++) {
        Candidate *candidate = g_new0(Candidate, 1);
        candidate->suggestion = g_steal_pointer(&proposed->pdata[i]);
        const StoredCandidate *known = candidates_find(stored, name_of(candidate));
        candidate->lost = known ? known->trials : 0;
        g_queue_push_tail(&campaign->trials.queue, candidate);
        g_autofree char *fuzz = suggestion_fuzz_text(candidate->suggestion);
        ok = candidates_add(campaign->store, name_of(candidate), fuzz, error);
    }
    g_queue_sort(&campaign->trials.queue, compare_losses, NULL);
    return store_end(campaign->store, ok, error);
}

static bool tag_first_points(Campaign *campaign, GError **error)
{
    const Config *before = config_watch_current(campaign->config);
    g_autoptr(GPtrArray) chosen = tag_choose_some(campaign->target, before, TAG_AUTO_USUAL, error);
    if (!chosen || !own_points_add(campaign->project, chosen, error))
        return false;
    g_autoptr(Config) config = project_load_config(campaign->project, error);
    if (!config)
        return false;
    config_watch_accept(campaign->config, config, NULL);
    for (size_t i = 0; i < config_point_count(config); i++)
        task_report(campaign->task, TASK_NOTE, "tagged %s automatically: fuzz = %s",
                    config_point(config, i)->name, config_point(config, i)->fuzz.text);
    return true;
}

bool trials_start(Campaign *campaign, GError **error)
{
    campaign->trials = (Trials){0};
    if (config_point_count(config_watch_current(campaign->config)) == 0 &&
        !campaign->jobs.has_fuzzed && !tag_first_points(campaign, error))
        return false;
    campaign->trials.has_proposed = trials_may_choose(campaign);
    return !campaign->trials.has_proposed || fill_queue(campaign, error);
}

static void begin_trial(PointRun *run, unsigned lost)
{
    trial_clear(&run->trial);
    run->trial = (Trial){
        .under_way = true,
        .length = 1U << MIN(lost, DOUBLINGS_MAX),
        .began = run->figures,
        .held = g_ptr_array_new_with_free_func(held_failure_free),
        .crashed =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
    };
}

void trial_clear(Trial *trial)
{
    g_clear_pointer(&trial->held, g_ptr_array_unref);
    g_clear_pointer(&trial->crashed, g_hash_table_unref);
    *trial = (Trial){0};
}

bool trial_holds_failure(PointRun *run, const Suspect *suspect, const ArgValues *values)
{
    Trial *trial = &run->trial;
    if (!trial->under_way)
        return trial->tag_is_wrong;
    /* Any bytes can be in a file, and any allocation can fail, whatever the tag. */
    if (arg_spec_is_input(suspect->inputs->point->spec) || args_failing_allocation(values))
        return false;
    if (trial->held->len >= HELD_MAX)
        return trial_shows_wrong_tag(run);
    if (suspect->outcome == OUTCOME_CRASHED)
        g_hash_table_add(trial->crashed, g_bytes_new(values, arg_values_size(values)));
    HeldFailure *held = g_new(HeldFailure, 1);
    *held = (HeldFailure){*suspect, arg_values_copy(values)};
    point_inputs_ref(held->suspect.inputs);
    g_ptr_array_add(trial->held, held);
    return true;
}

static void end_trial(PointRun *run)
{
    Trial *trial = &run->trial;
    if (!trial->under_way)
        return;
    trial->under_way = false;
    trial->tag_is_wrong = trial_shows_wrong_tag(run);
    for (unsigned i = 0; !trial->tag_is_wrong && i < trial->held->len; i++) {
        const HeldFailure *held = trial->held->pdata[i];
        point_run_report_failure(run, &held->suspect, held->values);
    }
    g_ptr_array_set_size(trial->held, 0);
}

static bool awaits_trial(const PointRun *run)
{
    if (run->figures.execs == 0)
        return true;
    g_autoptr(GPtrArray) stored = candidates_list(run->campaign->store, NULL);
    const StoredCandidate *known = stored ? candidates_find(stored, run->name) : NULL;
    return known && known->state == CANDIDATE_WAITING && trials_may_choose(run->campaign);
}

void trial_follow(PointRun *run, bool is_own)
{
    run->is_own = is_own;
    run->is_candidate = false;
    if (is_own && !run->tagged && awaits_trial(run)) {
        begin_trial(run, 0);
    } else if (!is_own) {
        end_trial(run);
        run->trial.tag_is_wrong = false;
    }
}

static GList *find_in_queue(const Trials *trials, const char *name)
{
    GList *link = trials->queue.head;
    while (link && !g_str_equal(name_of(link->data), name))
        link = link->next;
    return link;
}

static bool retire(PointRun *run, const char *reason, GError **error)
{
    Campaign *campaign = run->campaign;
    if (!run->is_candidate) {
        if (!own_point_remove(campaign->project, run->name, error))
            return false;
        task_report(campaign->task, TASK_NOTE, "retired %s: %s", run->name, reason);
    }
    set_state(campaign, run->name, CANDIDATE_RETIRED, reason);
    GList *link = find_in_queue(&campaign->trials, run->name);
    if (link) {
        ((Candidate *)link->data)->lost++;
        g_queue_unlink(&campaign->trials.queue, link);
        /* Trying it again would show the same. */
        if (run->failure || run->trial.tag_is_wrong)
            g_list_free_full(link, candidate_free);
        else
            g_queue_push_tail_link(&campaign->trials.queue, link);
        g_queue_sort(&campaign->trials.queue, compare_losses, NULL);
    }
    run->is_candidate = false;
    point_run_untag(run);
    return true;
}

static bool keep(PointRun *run, GError **error)
{
    Campaign *campaign = run->campaign;
    set_state(campaign, run->name, CANDIDATE_KEPT, NULL);
    if (!run->is_candidate)
        return true;
    const Candidate *candidate = find_in_queue(&campaign->trials, run->name)->data;
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, candidate->suggestion);
    if (!own_points_add(campaign->project, only, error))
        return false;
    run->is_candidate = false;
    g_autofree char *fuzz = suggestion_fuzz_text(candidate->suggestion);
    task_report(campaign->task, TASK_NOTE, "tagged %s automatically: fuzz = %s", run->name, fuzz);
    return true;
}

static bool trial_is_over(const PointRun *run)
{
    const Trial *trial = &run->trial;
    double seconds = run->figures.seconds - trial->began.seconds;
    uint64_t execs = run->figures.execs - trial->began.execs;
    double most_seconds = MAX(TRIAL_SECONDS_MAX, TRIAL_SECONDS_MIN * trial->length);
    if (execs < LATE_START_EXECS)
        most_seconds *= 2;
    if (execs >= (uint64_t)TRIAL_EXECS_MAX * trial->length || seconds >= most_seconds)
        return true;
    if (execs < TRIAL_EXECS_MIN)
        return false;
    if (trial_shows_wrong_tag(run))
        return true;
    uint64_t limit = run->campaign->options->execs;
    if (limit)
        return execs >= limit / TRIALS_IN_LIMIT;
    return seconds >= TRIAL_SECONDS_MIN * trial->length;
}

static bool judge(PointRun *run, GError **error)
{
    for (;;) {
        g_autofree char *reason = NULL;
        PointRun *loser = trial_find_loser(run->campaign, &reason);
        if (!loser)
            break;
        if (!retire(loser, reason, error))
            return false;
    }
    return !run->tagged || run->failure || keep(run, error);
}

static bool start_candidate(Campaign *campaign, const Candidate *candidate, GError **error)
{
    const char *name = name_of(candidate);
    g_autoptr(Config) config = own_point_preview(campaign->project, candidate->suggestion, error);
    if (!config)
        return false;
    /* The file has changed, and the campaign is yet to follow. */
    if (!config_find_point(config, name) || !target_follows(campaign->target, config))
        return true;
    PointRun *run = point_run_find(campaign, name);
    if (!run)
        run = point_run_new(campaign, name);
    begin_trial(run, candidate->lost);
    run->is_own = true;
    run->is_candidate = true;
    run->tagged = true;
    set_state(campaign, name, CANDIDATE_ON_TRIAL, NULL);
    g_autoptr(GError) problem = NULL;
    g_autoptr(Point) point = point_new(campaign->target, config, name, &problem);
    if (point)
        point_run_follow(run, config, point);
    else
        point_run_fail(run, problem);
    return true;
}

/* Changes the tag by what its trial has shown, if that may help. Returns how it is now tried. */
static const char *amend_suggestion(const PointRun *run, Suggestion *suggestion)
{
    /* A parser that looks at the NUL after its text fails on everything, which hides its other
     * bugs. */
    if (run->trial.tag_is_wrong && suggestion_add_terminator(suggestion))
        return "with a NUL after its text; if it is not meant to need one, it reads past the end";
    if (suggestion->until && trial_shows_slow_host(run)) {
        suggestion->until = NULL;
        return "only up to its return, since it is too slow with the rest of its host";
    }
    return NULL;
}

static bool retry_or_judge(PointRun *run, GError **error)
{
    Campaign *campaign = run->campaign;
    const GList *link = find_in_queue(&campaign->trials, run->name);
    Candidate *candidate = link ? link->data : NULL;
    const char *how = candidate ? amend_suggestion(run, candidate->suggestion) : NULL;
    if (!how)
        return judge(run, error);
    task_report(campaign->task, TASK_NOTE, "%s is tried again %s", run->name, how);
    if (!run->is_candidate && !own_point_remove(campaign->project, run->name, error))
        return false;
    run->is_candidate = false;
    point_run_untag(run);
    return start_candidate(campaign, candidate, error);
}

static const Candidate *next_candidate(const Campaign *campaign)
{
    const Config *config = config_watch_current(campaign->config);
    for (const GList *link = campaign->trials.queue.head; link; link = link->next) {
        const Candidate *candidate = link->data;
        const PointRun *run = point_run_find(campaign, name_of(candidate));
        if (!(run && run->tagged) && !own_point_is_banned(config, name_of(candidate)) &&
            !tag_find_function(config, target_program(campaign->target),
                               candidate->suggestion->function))
            return candidate;
    }
    return NULL;
}

bool trials_can_go_on(const Campaign *campaign)
{
    return trials_may_choose(campaign) && !campaign->trials.has_failed && next_candidate(campaign);
}

bool trials_are_through(const Campaign *campaign)
{
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        const PointRun *run = campaign->points.runs->pdata[i];
        if (run->tagged && run->trial.under_way && run->trial.length == 1)
            return false;
    }
    const Candidate *next = next_candidate(campaign);
    return !next || next->lost > 0;
}

char *trials_describe(const Campaign *campaign)
{
    if (!trials_can_go_on(campaign) || campaign->steering.paused || campaign->steering.focus)
        return NULL;
    const Config *config = config_watch_current(campaign->config);
    unsigned untried = 0;
    for (const GList *link = campaign->trials.queue.head; link; link = link->next) {
        const Candidate *candidate = link->data;
        untried += candidate->lost == 0 && !config_find_point(config, name_of(candidate)) &&
                   !own_point_is_banned(config, name_of(candidate));
    }
    if (untried == 0)
        return NULL;
    return g_strdup_printf("screening candidates: %u of %u to go", untried,
                           campaign->trials.queue.length);
}

static bool is_due(const Campaign *campaign, const Candidate *candidate)
{
    unsigned n_sound = 0;
    unsigned n_on_trial = 0;
    bool any_gains = false;
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        const PointRun *run = campaign->points.runs->pdata[i];
        if (!run->tagged || run->failure)
            continue;
        n_sound++;
        n_on_trial += run->trial.under_way && !run->paused;
        any_gains |=
            scheduler_seconds_without_gain(campaign->scheduler, run->number) < STALLED_SECONDS;
    }
    if (n_sound == 0)
        return true;
    if (n_on_trial >= MAX(campaign->jobs.count / 2, 1))
        return false;
    /* The project's maintainers have chosen it. */
    if (candidate->lost == 0 &&
        g_str_equal(candidate->suggestion->function->name, HARNESS_FUNCTION))
        return true;
    double share = any_gains ? SHARE_WHILE_GAINING : SHARE_WHILE_STALLED;
    if (candidate->lost > 0)
        share /= 2;
    return campaign->trials.seconds_trying <= share * campaign->trials.seconds_in_all;
}

static void withdraw(PointRun *run)
{
    end_trial(run);
    set_state(run->campaign, run->name, CANDIDATE_WAITING, NULL);
    run->is_candidate = false;
    point_run_untag(run);
}

static bool review_runs(Campaign *campaign, GError **error)
{
    const Config *config = config_watch_current(campaign->config);
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        PointRun *run = campaign->points.runs->pdata[i];
        if (run->is_candidate &&
            (!trials_may_choose(campaign) || own_point_is_banned(config, run->name)))
            withdraw(run);
        if (!run->tagged || !run->is_own)
            continue;
        bool has_just_failed = run->failure && !run->trial.failure_is_judged;
        if (!has_just_failed && !run->trial.under_way)
            continue;
        if (!has_just_failed && !trial_is_over(run)) {
            scheduler_screen(campaign->scheduler, run->number);
            continue;
        }
        end_trial(run);
        run->trial.failure_is_judged = run->failure != NULL;
        if (trials_may_choose(campaign) && !campaign->trials.has_failed &&
            !retry_or_judge(run, error))
            return false;
    }
    return true;
}

static bool review(Campaign *campaign, GError **error)
{
    if (!campaign->trials.has_proposed && trials_may_choose(campaign)) {
        campaign->trials.has_proposed = true;
        if (!fill_queue(campaign, error))
            return false;
    }
    if (!review_runs(campaign, error))
        return false;
    if (campaign->steering.paused || campaign->steering.focus || !trials_can_go_on(campaign))
        return true;
    const Candidate *candidate = next_candidate(campaign);
    return !is_due(campaign, candidate) || start_candidate(campaign, candidate, error);
}

void trials_review(Campaign *campaign)
{
    /* The user is in the midst of an edit. */
    if (config_watch_problem(campaign->config))
        return;
    g_autoptr(GError) error = NULL;
    if (review(campaign, &error) || error->code == VIVO_ERROR_USAGE)
        return;
    task_report(campaign->task, TASK_WARNING, "no further points are tried: %s", error->message);
    campaign->trials.has_failed = true;
}

void trials_charge(PointRun *run, double seconds)
{
    run->campaign->trials.seconds_in_all += seconds;
    if (run->is_candidate)
        run->campaign->trials.seconds_trying += seconds;
}

/* A driver's findings can be replayed in other builds only if vivo.conf has its plan. */
static bool is_driver_with_findings(const PointRun *run)
{
    const GList *link = find_in_queue(&run->campaign->trials, run->name);
    const Candidate *candidate = link ? link->data : NULL;
    return candidate && candidate->suggestion->driver && !run->failure &&
           trial_point_has_findings(run);
}

void trials_end(Campaign *campaign)
{
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        PointRun *run = campaign->points.runs->pdata[i];
        /* What has failed so early will fail again in the next trial. */
        if (campaign->phase == PHASE_OUTDATED && run->trial.under_way && trial_is_too_short(run))
            g_ptr_array_set_size(run->trial.held, 0);
        end_trial(run);
        if (run->is_candidate && is_driver_with_findings(run))
            keep(run, campaign_error(campaign));
        else if (run->is_candidate)
            set_state(campaign, run->name, CANDIDATE_WAITING, NULL);
    }
    g_queue_clear_full(&campaign->trials.queue, candidate_free);
}
