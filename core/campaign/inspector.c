#include "core/campaign/inspector.h"

#include <stdatomic.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/findings/triage/triage.h"

#define FIRST_REPORTS 3 /* of a signature are all looked at, then ever fewer */
#define IDLE_FACTOR 9   /* what may turn out to be nothing gets a tenth of the time */
#define COUNT_EVERY_US 500000
#define LAST_SLOW_MAX 3 /* slow inputs that are still looked at when the campaign ends */
#define CANCELLED_PATIENCE_US 700000

/* In order of urgency. */
typedef enum {
    CASE_RECLASSIFY,
    CASE_NEW_CRASH,
    CASE_LEAK_CHECK,
    CASE_NEW_SLOW,
    CASE_REPEAT
} CaseKind;

/* The failures with one signature, under one version of a point. */
typedef struct {
    uint64_t key;
    uint64_t count;
    uint64_t counted; /* into the finding */
    uint64_t reports;
    uint64_t next_report; /* the count from which another is looked at */
    char finding[sizeof((TriageResult *)NULL)->id];
} Pattern;

typedef struct {
    CaseKind kind;
    Config *config;
    Point *point;
    Supplies *supplies;
    const HostCall *call;
    ArgValues *values;
    Outcome outcome;
    Pattern *pattern;
} Case;

struct Inspector {
    Store *store;
    Task *outer;
    Task *task;
    GThread *thread;
    GMutex lock;
    GCond changed;
    GQueue cases[CASE_REPEAT + 1];
    GHashTable *patterns;
    GHashTable *rules; /* by point: its last CASE_RECLASSIFY, as a failure may be older than that */
    int64_t rest_until; /* before the next case that is not urgent */
    unsigned last_slow;
    bool closing;
    bool closed;
    atomic_bool news;
};

static void case_free(void *data)
{
    Case *work = data;
    config_unref(work->config);
    point_unref(work->point);
    supplies_unref(work->supplies);
    g_free(work->values);
    g_free(work);
}

static void announce(Inspector *inspector, const TriageResult *result)
{
    if (result->news != TRIAGE_NEW && result->news != TRIAGE_REOPENED)
        return;
    g_autoptr(Finding) finding = finding_load(inspector->store, result->id, NULL);
    if (!finding)
        return;
    g_autofree char *place =
        finding->file ? g_strdup_printf(" at %s:%u", finding->file, finding->line) : g_strdup("");
    task_report(inspector->outer, TASK_NOTE, "%s %s: %s in %s%s, from %s",
                result->news == TRIAGE_REOPENED ? "reopened finding"
                : result->state == FINDING_OPEN ? "finding"
                                                : "unconfirmed finding",
                finding->id, finding->kind, finding->function ? finding->function : "unknown code",
                place, finding->point);
    if (result->state == FINDING_OPEN)
        inspector->news = true;
}

static bool take_failure(Inspector *inspector, const Case *work, GError **error)
{
    TriageResult result;
    if (!triage_take(inspector->store, work->config, work->point, work->call, work->values,
                     work->outcome, &result, inspector->task, error))
        return false;
    g_mutex_lock(&inspector->lock);
    if (work->pattern && result.news != TRIAGE_NOTHING) {
        g_strlcpy(work->pattern->finding, result.id, sizeof work->pattern->finding);
        work->pattern->counted++;
    }
    g_mutex_unlock(&inspector->lock);
    const Case *current = g_hash_table_lookup(inspector->rules, work->point->name);
    if (current && current->point->digest != work->point->digest)
        return triage_reclassify(inspector->store, current->config, current->point, inspector->task,
                                 error);
    announce(inspector, &result);
    return true;
}

static bool look_into(Inspector *inspector, const Case *work, GError **error)
{
    if (work->kind == CASE_RECLASSIFY)
        return triage_reclassify(inspector->store, work->config, work->point, inspector->task,
                                 error);
    if (work->kind == CASE_LEAK_CHECK) {
        g_autoptr(ExecResult) shadow =
            shadow_run(work->point, work->call, work->values, inspector->task, error);
        if (!shadow || shadow->outcome != OUTCOME_CRASHED)
            return shadow != NULL;
    }
    return take_failure(inspector, work, error);
}

/* With the lock held. Counts of inputs that were only slow belong to no finding. */
static void store_counts(Inspector *inspector)
{
    g_autoptr(GArray) due = g_array_new(false, false, sizeof(Pattern));
    GHashTableIter all;
    g_hash_table_iter_init(&all, inspector->patterns);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        Pattern *pattern = value;
        if (pattern->finding[0] && pattern->count > pattern->counted) {
            g_array_append_vals(due, pattern, 1);
            pattern->counted = pattern->count;
        }
    }
    g_mutex_unlock(&inspector->lock);
    for (unsigned i = 0; i < due->len; i++) {
        const Pattern *pattern = &g_array_index(due, Pattern, i);
        triage_count(inspector->store, pattern->finding, pattern->count - pattern->counted, NULL);
    }
    g_mutex_lock(&inspector->lock);
}

static Case *next_case(Inspector *inspector)
{
    CaseKind last = CASE_LEAK_CHECK;
    if (inspector->closing)
        last = inspector->last_slow < LAST_SLOW_MAX ? CASE_NEW_SLOW : CASE_LEAK_CHECK;
    else if (g_get_monotonic_time() >= inspector->rest_until)
        last = CASE_REPEAT;
    for (CaseKind kind = 0; kind <= last && !task_cancelled(inspector->task, NULL); kind++) {
        if (inspector->cases[kind].length) {
            inspector->last_slow += inspector->closing && kind == CASE_NEW_SLOW;
            return g_queue_pop_head(&inspector->cases[kind]);
        }
    }
    return NULL;
}

static void work_on(Inspector *inspector, Case *work)
{
    int64_t start = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    if (!look_into(inspector, work, &error) && error->code != VIVO_ERROR_CANCELLED)
        task_report(inspector->outer, TASK_WARNING, "cannot look into a failure of %s: %s",
                    work->point->name, error->message);
    int64_t now = g_get_monotonic_time();
    if (work->kind > CASE_LEAK_CHECK)
        inspector->rest_until = now + (now - start) * IDLE_FACTOR;
    if (work->kind == CASE_RECLASSIFY)
        g_hash_table_replace(inspector->rules, work->point->name, work);
    else
        case_free(work);
}

static void *inspect(void *data)
{
    Inspector *inspector = data;
    g_mutex_lock(&inspector->lock);
    for (;;) {
        store_counts(inspector);
        Case *work = next_case(inspector);
        if (work) {
            g_mutex_unlock(&inspector->lock);
            work_on(inspector, work);
            g_mutex_lock(&inspector->lock);
        } else if (inspector->closing) {
            break;
        } else {
            g_cond_wait_until(&inspector->changed, &inspector->lock,
                              g_get_monotonic_time() + COUNT_EVERY_US);
        }
    }
    inspector->closed = true;
    g_cond_broadcast(&inspector->changed);
    g_mutex_unlock(&inspector->lock);
    return NULL;
}

static void pass_on(TaskEvent event, const char *text, void *data)
{
    if (event == TASK_NOTE || event == TASK_WARNING)
        task_report(data, event, "%s", text);
}

Inspector *inspector_new(const Project *project, Task *task, GError **error)
{
    Store *store = store_open(project_state_folder(project), error);
    if (!store)
        return NULL;
    Inspector *inspector = g_new0(Inspector, 1);
    inspector->store = store;
    inspector->outer = task;
    inspector->task = task_new(pass_on, task);
    inspector->patterns = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    inspector->rules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, case_free);
    inspector->thread = g_thread_new("inspector", inspect, inspector);
    return inspector;
}

void inspector_free(Inspector *inspector, int64_t patience_us)
{
    int64_t deadline = g_get_monotonic_time() + patience_us;
    g_mutex_lock(&inspector->lock);
    inspector->closing = true;
    g_cond_broadcast(&inspector->changed);
    for (int64_t now; !inspector->closed && (now = g_get_monotonic_time()) < deadline;) {
        if (task_cancelled(inspector->outer, NULL))
            deadline = MIN(deadline, now + CANCELLED_PATIENCE_US);
        g_cond_wait_until(&inspector->changed, &inspector->lock, now + 50000);
    }
    g_mutex_unlock(&inspector->lock);
    task_cancel(inspector->task);
    g_thread_join(inspector->thread);
    for (size_t i = 0; i < G_N_ELEMENTS(inspector->cases); i++)
        g_queue_clear_full(&inspector->cases[i], case_free);
    g_hash_table_unref(inspector->patterns);
    g_hash_table_unref(inspector->rules);
    task_free(inspector->task);
    store_free(inspector->store);
    g_free(inspector);
}

/* With the lock held, as the next one. */
static Pattern *find_pattern(Inspector *inspector, const Supplies *supplies, uint64_t signature)
{
    uint64_t key = signature ^ supplies->point->digest;
    Pattern *pattern = g_hash_table_lookup(inspector->patterns, &key);
    if (!pattern) {
        pattern = g_new0(Pattern, 1);
        pattern->key = key;
        g_hash_table_insert(inspector->patterns, &pattern->key, pattern);
    }
    return pattern;
}

static void add_case(Inspector *inspector, Case work)
{
    if (work.supplies) {
        supplies_ref(work.supplies);
        work.config = work.supplies->config;
        work.point = work.supplies->point;
    }
    config_ref(work.config);
    point_ref(work.point);
    g_queue_push_tail(&inspector->cases[work.kind], g_memdup2(&work, sizeof work));
    g_cond_broadcast(&inspector->changed);
}

void inspector_report(Inspector *inspector, const Suspect *suspect, const ArgValues *values)
{
    g_mutex_lock(&inspector->lock);
    Pattern *pattern = find_pattern(inspector, suspect->supplies, suspect->signature);
    if (pattern->reports < FIRST_REPORTS || pattern->count >= pattern->next_report) {
        CaseKind kind = pattern->reports++                 ? CASE_REPEAT
                        : suspect->outcome == OUTCOME_SLOW ? CASE_NEW_SLOW
                                                           : CASE_NEW_CRASH;
        pattern->next_report = MAX(pattern->count, pattern->reports) * 3;
        add_case(inspector, (Case){.kind = kind,
                                   .supplies = suspect->supplies,
                                   .call = suspect->call,
                                   .values = arg_values_copy(values),
                                   .outcome = suspect->outcome,
                                   .pattern = pattern});
    }
    g_mutex_unlock(&inspector->lock);
}

void inspector_count(Inspector *inspector, const Supplies *supplies, uint64_t signature,
                     uint64_t count)
{
    g_mutex_lock(&inspector->lock);
    find_pattern(inspector, supplies, signature)->count += count;
    g_mutex_unlock(&inspector->lock);
}

void inspector_check_leaks(Inspector *inspector, Supplies *supplies, const HostCall *call,
                           const ArgValues *values)
{
    g_mutex_lock(&inspector->lock);
    add_case(inspector, (Case){.kind = CASE_LEAK_CHECK,
                               .supplies = supplies,
                               .call = call,
                               .values = arg_values_copy(values),
                               .outcome = OUTCOME_CRASHED});
    g_mutex_unlock(&inspector->lock);
}

void inspector_reclassify(Inspector *inspector, Config *config, Point *point)
{
    g_mutex_lock(&inspector->lock);
    add_case(inspector, (Case){.kind = CASE_RECLASSIFY, .config = config, .point = point});
    g_mutex_unlock(&inspector->lock);
}

bool inspector_has_news(const Inspector *inspector)
{
    return inspector->news;
}
