#include "core/campaign/triage_thread.h"

#include <stdatomic.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/findings/record/category.h"
#include "core/findings/record/verdict_file.h"
#include "core/findings/triage/triage.h"
#include "core/store/unexamined.h"

#define FIRST_REPORTS 3 /* of a signature are all looked at, then ever fewer */
#define IDLE_FACTOR 9   /* what may turn out to be nothing gets a tenth of the time */
#define COUNT_EVERY_US 500000
#define CANCELLED_PATIENCE_US 700000

/* In order of urgency. */
typedef enum {
    DO_RECLASSIFY,
    DO_REPLAY,
    DO_NEW_CRASH,
    DO_CHECK,
    DO_CRASHED_HOST,
    DO_NEW_HANG,
    DO_REPEAT
} RequestKind;

/* The failures with one signature, under one version of a point. */
typedef struct {
    uint64_t key;
    uint64_t count;
    uint64_t counted; /* into the finding */
    uint64_t reports;
    uint64_t next_report; /* the count from which another is looked at */
    char finding[sizeof((TriageResult *)NULL)->id];
} FailureGroup;

typedef struct {
    RequestKind kind;
    Config *config;
    Target *target; /* with DO_REPLAY and DO_CRASHED_HOST, which have no point */
    char *finding;
    CrashedProcess crashed;
    Point *point;
    PointInputs *inputs;
    const HostCall *call;
    ArgValues *values;
    Outcome outcome;
    uint64_t signature;
    FailureGroup *group; /* NULL if the values are not known to fail in this build */
} Request;

struct TriageThread {
    const Project *project;
    Store *store;
    SharedBypasses *bypasses;
    Task *outer;
    Task *task;
    GThread *thread;
    GMutex lock;
    GCond changed;
    GQueue requests[DO_REPEAT + 1];
    GHashTable *groups;
    GHashTable *warnings; /* those that have been given */
    GHashTable
        *constraints;   /* by point: its last DO_RECLASSIFY, as a failure may be older than that */
    int64_t rest_until; /* before the next request that is not urgent */
    Config *latest_config; /* that of the last DO_RECLASSIFY, or NULL */
    TriageRemains remains;
    bool closing;
    bool closed;
    atomic_bool news;
};

static void request_free(void *data)
{
    Request *request = data;
    config_unref(request->config);
    g_clear_pointer(&request->target, target_unref);
    g_free(request->finding);
    point_unref(request->point);
    point_inputs_unref(request->inputs);
    g_free(request->values);
    g_free(request);
}

/* It goes by the finding's present state, which a constraint may have changed since `result`. */
static void announce(TriageThread *triage, const TriageResult *result)
{
    if (result->news != TRIAGE_NEW && result->news != TRIAGE_REOPENED)
        return;
    g_autoptr(Finding) finding = finding_load(triage->store, result->id, NULL);
    if (!finding || finding->state == FINDING_EXCLUDED)
        return;
    const char *what = "unconfirmed finding";
    if (result->news == TRIAGE_REOPENED)
        what = "reopened finding";
    else if (finding->state == FINDING_OPEN)
        what = "finding";
    else if (finding_is_dismissed(finding))
        what = "dismissed false positive";
    else if (finding->state == FINDING_FALSE_POSITIVE)
        what = "known false positive";
    g_autofree char *place =
        finding->file ? g_strdup_printf(" at %s:%u", finding->file, finding->line) : g_strdup("");
    g_autofree char *needs = finding->needs_bypass
                                 ? g_strdup_printf(", only with %s bypassed", finding->needs_bypass)
                                 : g_strdup("");
    g_autofree char *verdict = NULL;
    if (finding->category >= CATEGORY_LIMIT)
        verdict = g_strdup_printf(" (%s)", category_name(finding->category));
    task_report(triage->outer, TASK_NOTE, "%s %s: %s in %s%s, from %s%s%s", what, finding->id,
                finding->kind, finding->function ? finding->function : "unknown code", place,
                finding->point, needs, verdict ? verdict : "");
    if (finding->state == FINDING_OPEN)
        triage->news = true;
}

/* With the checks forced, if that may have caused the failure. */
static Point *point_as_it_failed(const TriageThread *triage, const Request *request)
{
    if (!triage->bypasses || !(request->signature & CHECK_SIGNATURE_BIT))
        return point_ref(request->point);
    g_autoptr(GArray) bypasses = shared_bypasses_get(triage->bypasses);
    return point_with_bypasses(request->point, bypasses);
}

static bool take_failure(TriageThread *triage, const Request *request, Outcome outcome,
                         GError **error)
{
    TriageResult result;
    g_autoptr(Point) point = point_as_it_failed(triage, request);
    if (!triage_take(triage->store, request->config, point, request->call, request->values, outcome,
                     &result, triage->task, error))
        return false;
    g_mutex_lock(&triage->lock);
    if (request->group && result.news != TRIAGE_NOTHING) {
        g_strlcpy(request->group->finding, result.id, sizeof request->group->finding);
        request->group->counted++;
    }
    g_mutex_unlock(&triage->lock);
    const Request *current = g_hash_table_lookup(triage->constraints, request->point->name);
    bool edited = current && current->point->digest != request->point->digest;
    if (edited &&
        !triage_reclassify(triage->store, current->config, current->point, triage->task, error))
        return false;
    announce(triage, &result);
    return true;
}

/* A wider constraint may open a finding again, which triage_reclassify tells of. */
static bool reclassify(TriageThread *triage, const Request *request, GError **error)
{
    const char *const points[] = {request->point->name, NULL};
    unsigned before = 0;
    unsigned after = 0;
    if (!findings_count_open(triage->store, points, &before, error) ||
        !triage_reclassify(triage->store, request->config, request->point, triage->task, error) ||
        !findings_count_open(triage->store, points, &after, error))
        return false;
    if (after > before)
        triage->news = true;
    return true;
}

static bool check(TriageThread *triage, const Request *request, GError **error)
{
    g_autoptr(Point) point = point_as_it_failed(triage, request);
    g_autoptr(ExecResult) result =
        shadow_run(point, request->call, request->values, triage->task, error);
    if (!result)
        return false;
    return !outcome_is_failure(result->outcome) ||
           take_failure(triage, request, result->outcome, error);
}

static bool replay(TriageThread *triage, const Request *request, GError **error)
{
    const Config *config = triage->latest_config ? triage->latest_config : request->config;
    return triage_recheck_one(triage->store, config, request->target, request->finding,
                              triage->task, error);
}

static bool take_crashed_host(TriageThread *triage, const Request *request, GError **error)
{
    TriageResult result;
    if (!triage_take_crashed_host(triage->store, request->config, request->target,
                                  &request->crashed, &result, triage->task, error))
        return false;
    announce(triage, &result);
    return true;
}

static bool examine(TriageThread *triage, const Request *request, GError **error)
{
    if (request->kind == DO_RECLASSIFY)
        return reclassify(triage, request, error);
    if (request->kind == DO_REPLAY)
        return replay(triage, request, error);
    if (request->kind == DO_CRASHED_HOST)
        return take_crashed_host(triage, request, error);
    bool ok = request->group ? take_failure(triage, request, request->outcome, error)
                             : check(triage, request, error);
    if (!ok || request->kind == DO_CHECK)
        return ok;
    return unexamined_remove(triage->store, request->point->name, request->signature, error);
}

/* With the lock held. A group that has no finding yet keeps its count. */
static void store_counts(TriageThread *triage)
{
    g_autoptr(GArray) due = g_array_new(false, false, sizeof(FailureGroup));
    GHashTableIter all;
    g_hash_table_iter_init(&all, triage->groups);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        FailureGroup *group = value;
        if (group->finding[0] && group->count > group->counted) {
            g_array_append_vals(due, group, 1);
            group->counted = group->count;
        }
    }
    g_mutex_unlock(&triage->lock);
    for (unsigned i = 0; i < due->len; i++) {
        const FailureGroup *group = &g_array_index(due, FailureGroup, i);
        triage_count(triage->store, group->finding, group->count - group->counted, NULL);
    }
    g_mutex_lock(&triage->lock);
}

/* With the lock held. A faulty file leaves the last good one in force. */
static void follow_verdicts(TriageThread *triage)
{
    g_mutex_unlock(&triage->lock);
    g_autoptr(GError) error = NULL;
    if (!verdict_file_follow(triage->store, triage->project, &error))
        task_report(triage->task, TASK_WARNING, "%s", error->message);
    g_mutex_lock(&triage->lock);
}

static Request *next_request(TriageThread *triage)
{
    RequestKind last = DO_CHECK;
    if (triage->closing)
        last = DO_NEW_HANG;
    else if (g_get_monotonic_time() >= triage->rest_until)
        last = DO_REPEAT;
    for (RequestKind kind = 0; kind <= last && !task_cancelled(triage->task, NULL); kind++) {
        if (triage->requests[kind].length)
            return g_queue_pop_head(&triage->requests[kind]);
    }
    return NULL;
}

static void note_undone(TriageThread *triage, const Request *request, const GError *error)
{
    if (request->kind == DO_CHECK)
        triage->remains.unchecked++;
    else if (request->kind == DO_REPLAY)
        triage->remains.unreplayed++;
    if (error->code == VIVO_ERROR_CANCELLED)
        return;
    if (request->kind == DO_REPLAY)
        task_report(triage->outer, TASK_WARNING, "cannot replay finding %s: %s", request->finding,
                    error->message);
    else if (request->kind == DO_CRASHED_HOST)
        task_report(triage->outer, TASK_WARNING, "cannot look into the crash of host \"%s\": %s",
                    survey_host(target_survey(request->target), request->crashed.host)->name,
                    error->message);
    else
        task_report(triage->outer, TASK_WARNING, "cannot look into a failure of %s: %s",
                    request->point->name, error->message);
}

static void work_on(TriageThread *triage, Request *request)
{
    int64_t start = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    if (!examine(triage, request, &error))
        note_undone(triage, request, error);
    int64_t now = g_get_monotonic_time();
    if (request->kind > DO_CHECK)
        triage->rest_until = now + (now - start) * IDLE_FACTOR;
    if (request->kind != DO_RECLASSIFY) {
        request_free(request);
        return;
    }
    triage->latest_config = request->config;
    g_hash_table_replace(triage->constraints, request->point->name, request);
}

static void *run_thread(void *data)
{
    TriageThread *triage = data;
    g_mutex_lock(&triage->lock);
    for (;;) {
        store_counts(triage);
        follow_verdicts(triage);
        Request *request = next_request(triage);
        if (request) {
            g_mutex_unlock(&triage->lock);
            work_on(triage, request);
            g_mutex_lock(&triage->lock);
        } else if (triage->closing) {
            break;
        } else {
            g_cond_wait_until(&triage->changed, &triage->lock,
                              g_get_monotonic_time() + COUNT_EVERY_US);
        }
    }
    triage->closed = true;
    g_cond_broadcast(&triage->changed);
    g_mutex_unlock(&triage->lock);
    return NULL;
}

static void pass_on(TaskEvent event, const char *text, void *data)
{
    TriageThread *triage = data;
    /* What is no finding is looked at again and again, with the same result. */
    if (event == TASK_WARNING && !g_hash_table_add(triage->warnings, g_strdup(text)))
        return;
    if (event == TASK_NOTE || event == TASK_WARNING)
        task_report(triage->outer, event, "%s", text);
}

TriageThread *triage_thread_new(const Project *project, SharedBypasses *bypasses, Task *task,
                                GError **error)
{
    Store *store = store_open(project_state_folder(project), error);
    if (!store)
        return NULL;
    TriageThread *triage = g_new0(TriageThread, 1);
    g_mutex_init(&triage->lock);
    g_cond_init(&triage->changed);
    triage->project = project;
    triage->store = store;
    triage->outer = task;
    triage->bypasses = bypasses;
    triage->warnings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    triage->task = task_new(pass_on, triage);
    triage->groups = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    triage->constraints = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, request_free);
    triage->thread = g_thread_new("triage", run_thread, triage);
    return triage;
}

/* With the lock held. */
static void report_backlog(const TriageThread *triage)
{
    unsigned waiting = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(triage->requests); i++)
        waiting += triage->requests[i].length;
    task_set_progress(triage->outer, "examining the last failures and seeds: %u to go",
                      waiting + 1);
}

TriageRemains triage_thread_finish(TriageThread *triage, double seconds)
{
    int64_t deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    g_mutex_lock(&triage->lock);
    triage->closing = true;
    g_cond_broadcast(&triage->changed);
    task_end_step(triage->outer);
    for (int64_t now; !triage->closed && (now = g_get_monotonic_time()) < deadline;) {
        report_backlog(triage);
        if (task_cancelled(triage->outer, NULL))
            deadline = MIN(deadline, now + CANCELLED_PATIENCE_US);
        g_cond_wait_until(&triage->changed, &triage->lock, now + 50000);
    }
    g_mutex_unlock(&triage->lock);
    task_cancel(triage->task);
    g_thread_join(triage->thread);
    TriageRemains remains = triage->remains;
    remains.has_news = triage->news;
    remains.unchecked += triage->requests[DO_CHECK].length;
    remains.unreplayed += triage->requests[DO_REPLAY].length;
    for (size_t i = 0; i < G_N_ELEMENTS(triage->requests); i++)
        g_queue_clear_full(&triage->requests[i], request_free);
    g_hash_table_unref(triage->groups);
    g_hash_table_unref(triage->constraints);
    task_free(triage->task);
    g_hash_table_unref(triage->warnings);
    store_free(triage->store);
    g_cond_clear(&triage->changed);
    g_mutex_clear(&triage->lock);
    g_free(triage);
    return remains;
}

/* With the lock held, as the next ones. */
static FailureGroup *find_group(TriageThread *triage, const PointInputs *inputs, uint64_t signature)
{
    uint64_t key = signature ^ inputs->point->digest;
    FailureGroup *group = g_hash_table_lookup(triage->groups, &key);
    if (!group) {
        group = g_new0(FailureGroup, 1);
        group->key = key;
        g_hash_table_insert(triage->groups, &group->key, group);
    }
    return group;
}

static void add_request(TriageThread *triage, Request request)
{
    if (request.inputs) {
        point_inputs_ref(request.inputs);
        request.config = request.inputs->config;
        request.point = request.inputs->point;
    }
    config_ref(request.config);
    if (request.point)
        point_ref(request.point);
    g_queue_push_tail(&triage->requests[request.kind], g_memdup2(&request, sizeof request));
    g_cond_broadcast(&triage->changed);
}

static RequestKind kind_of_new(const Suspect *suspect)
{
    return suspect->outcome == OUTCOME_HUNG ? DO_NEW_HANG : DO_NEW_CRASH;
}

static void add_failure(TriageThread *triage, RequestKind kind, const Suspect *suspect,
                        const ArgValues *values, FailureGroup *group)
{
    Request request = {
        .kind = kind,
        .inputs = suspect->inputs,
        .call = suspect->call,
        .values = arg_values_copy(values),
        .outcome = suspect->outcome,
        .signature = suspect->signature,
        .group = group,
    };
    add_request(triage, request);
}

bool triage_thread_knows(TriageThread *triage, const Suspect *suspect)
{
    g_mutex_lock(&triage->lock);
    bool known = find_group(triage, suspect->inputs, suspect->signature)->reports > 0;
    g_mutex_unlock(&triage->lock);
    return known;
}

void triage_thread_report(TriageThread *triage, const Suspect *suspect, const ArgValues *values)
{
    g_mutex_lock(&triage->lock);
    FailureGroup *group = find_group(triage, suspect->inputs, suspect->signature);
    if (group->reports < FIRST_REPORTS || group->count >= group->next_report) {
        RequestKind kind = group->reports == 0 ? kind_of_new(suspect) : DO_REPEAT;
        group->reports++;
        group->next_report = MAX(group->count, group->reports) * 3;
        add_failure(triage, kind, suspect, values, group);
    }
    g_mutex_unlock(&triage->lock);
}

void triage_thread_resume(TriageThread *triage, const Suspect *suspect, const ArgValues *values)
{
    g_mutex_lock(&triage->lock);
    add_failure(triage, kind_of_new(suspect), suspect, values, NULL);
    g_mutex_unlock(&triage->lock);
}

void triage_thread_count(TriageThread *triage, const PointInputs *inputs, uint64_t signature,
                         uint64_t count)
{
    g_mutex_lock(&triage->lock);
    find_group(triage, inputs, signature)->count += count;
    g_mutex_unlock(&triage->lock);
}

void triage_thread_check(TriageThread *triage, PointInputs *inputs, const HostCall *call,
                         const ArgValues *values)
{
    g_mutex_lock(&triage->lock);
    add_request(triage, (Request){.kind = DO_CHECK,
                                  .inputs = inputs,
                                  .call = call,
                                  .values = arg_values_copy(values)});
    g_mutex_unlock(&triage->lock);
}

void triage_thread_reclassify(TriageThread *triage, Config *config, Point *point)
{
    g_mutex_lock(&triage->lock);
    add_request(triage, (Request){.kind = DO_RECLASSIFY, .config = config, .point = point});
    g_mutex_unlock(&triage->lock);
}

void triage_thread_replay(TriageThread *triage, Config *config, Target *target, const char *id)
{
    Request request = {
        .kind = DO_REPLAY, .config = config, .target = target_ref(target), .finding = g_strdup(id)};
    g_mutex_lock(&triage->lock);
    add_request(triage, request);
    g_mutex_unlock(&triage->lock);
}

void triage_thread_take_crashed_host(TriageThread *triage, Config *config, Target *target,
                                     CrashedProcess crashed)
{
    Request request = {.kind = DO_CRASHED_HOST,
                       .config = config,
                       .target = target_ref(target),
                       .crashed = crashed};
    g_mutex_lock(&triage->lock);
    add_request(triage, request);
    g_mutex_unlock(&triage->lock);
}

bool triage_thread_has_news(const TriageThread *triage)
{
    return triage->news;
}
