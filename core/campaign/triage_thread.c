#include "core/campaign/triage_thread.h"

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
    PointInputs *inputs;
    const HostCall *call;
    ArgValues *values;
    Outcome outcome;
    Pattern *pattern;
} Case;

struct TriageThread {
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
    point_inputs_unref(work->inputs);
    g_free(work->values);
    g_free(work);
}

static void announce(TriageThread *triage, const TriageResult *result)
{
    if (result->news != TRIAGE_NEW && result->news != TRIAGE_REOPENED)
        return;
    g_autoptr(Finding) finding = finding_load(triage->store, result->id, NULL);
    if (!finding)
        return;
    g_autofree char *place =
        finding->file ? g_strdup_printf(" at %s:%u", finding->file, finding->line) : g_strdup("");
    task_report(triage->outer, TASK_NOTE, "%s %s: %s in %s%s, from %s",
                result->news == TRIAGE_REOPENED ? "reopened finding"
                : result->state == FINDING_OPEN ? "finding"
                                                : "unconfirmed finding",
                finding->id, finding->kind, finding->function ? finding->function : "unknown code",
                place, finding->point);
    if (result->state == FINDING_OPEN)
        triage->news = true;
}

static bool take_failure(TriageThread *triage, const Case *work, GError **error)
{
    TriageResult result;
    if (!triage_take(triage->store, work->config, work->point, work->call, work->values,
                     work->outcome, &result, triage->task, error))
        return false;
    g_mutex_lock(&triage->lock);
    if (work->pattern && result.news != TRIAGE_NOTHING) {
        g_strlcpy(work->pattern->finding, result.id, sizeof work->pattern->finding);
        work->pattern->counted++;
    }
    g_mutex_unlock(&triage->lock);
    const Case *current = g_hash_table_lookup(triage->rules, work->point->name);
    if (current && current->point->digest != work->point->digest)
        return triage_reclassify(triage->store, current->config, current->point, triage->task,
                                 error);
    announce(triage, &result);
    return true;
}

static bool look_into(TriageThread *triage, const Case *work, GError **error)
{
    if (work->kind == CASE_RECLASSIFY)
        return triage_reclassify(triage->store, work->config, work->point, triage->task, error);
    if (work->kind == CASE_LEAK_CHECK) {
        g_autoptr(ExecResult) result =
            shadow_run(work->point, work->call, work->values, triage->task, error);
        if (!result || result->outcome != OUTCOME_CRASHED)
            return result != NULL;
    }
    return take_failure(triage, work, error);
}

/* With the lock held. Counts of inputs that were only slow belong to no finding. */
static void store_counts(TriageThread *triage)
{
    g_autoptr(GArray) due = g_array_new(false, false, sizeof(Pattern));
    GHashTableIter all;
    g_hash_table_iter_init(&all, triage->patterns);
    for (void *value; g_hash_table_iter_next(&all, NULL, &value);) {
        Pattern *pattern = value;
        if (pattern->finding[0] && pattern->count > pattern->counted) {
            g_array_append_vals(due, pattern, 1);
            pattern->counted = pattern->count;
        }
    }
    g_mutex_unlock(&triage->lock);
    for (unsigned i = 0; i < due->len; i++) {
        const Pattern *pattern = &g_array_index(due, Pattern, i);
        triage_count(triage->store, pattern->finding, pattern->count - pattern->counted, NULL);
    }
    g_mutex_lock(&triage->lock);
}

static Case *next_case(TriageThread *triage)
{
    CaseKind last = CASE_LEAK_CHECK;
    if (triage->closing)
        last = triage->last_slow < LAST_SLOW_MAX ? CASE_NEW_SLOW : CASE_LEAK_CHECK;
    else if (g_get_monotonic_time() >= triage->rest_until)
        last = CASE_REPEAT;
    for (CaseKind kind = 0; kind <= last && !task_cancelled(triage->task, NULL); kind++) {
        if (triage->cases[kind].length) {
            triage->last_slow += triage->closing && kind == CASE_NEW_SLOW;
            return g_queue_pop_head(&triage->cases[kind]);
        }
    }
    return NULL;
}

static void work_on(TriageThread *triage, Case *work)
{
    int64_t start = g_get_monotonic_time();
    g_autoptr(GError) error = NULL;
    if (!look_into(triage, work, &error) && error->code != VIVO_ERROR_CANCELLED)
        task_report(triage->outer, TASK_WARNING, "cannot look into a failure of %s: %s",
                    work->point->name, error->message);
    int64_t now = g_get_monotonic_time();
    if (work->kind > CASE_LEAK_CHECK)
        triage->rest_until = now + (now - start) * IDLE_FACTOR;
    if (work->kind == CASE_RECLASSIFY)
        g_hash_table_replace(triage->rules, work->point->name, work);
    else
        case_free(work);
}

static void *inspect(void *data)
{
    TriageThread *triage = data;
    g_mutex_lock(&triage->lock);
    for (;;) {
        store_counts(triage);
        Case *work = next_case(triage);
        if (work) {
            g_mutex_unlock(&triage->lock);
            work_on(triage, work);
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
    if (event == TASK_NOTE || event == TASK_WARNING)
        task_report(data, event, "%s", text);
}

TriageThread *triage_thread_new(const Project *project, Task *task, GError **error)
{
    Store *store = store_open(project_state_folder(project), error);
    if (!store)
        return NULL;
    TriageThread *triage = g_new0(TriageThread, 1);
    triage->store = store;
    triage->outer = task;
    triage->task = task_new(pass_on, task);
    triage->patterns = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    triage->rules = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, case_free);
    triage->thread = g_thread_new("triage", inspect, triage);
    return triage;
}

void triage_thread_free(TriageThread *triage, int64_t patience_us)
{
    int64_t deadline = g_get_monotonic_time() + patience_us;
    g_mutex_lock(&triage->lock);
    triage->closing = true;
    g_cond_broadcast(&triage->changed);
    for (int64_t now; !triage->closed && (now = g_get_monotonic_time()) < deadline;) {
        if (task_cancelled(triage->outer, NULL))
            deadline = MIN(deadline, now + CANCELLED_PATIENCE_US);
        g_cond_wait_until(&triage->changed, &triage->lock, now + 50000);
    }
    g_mutex_unlock(&triage->lock);
    task_cancel(triage->task);
    g_thread_join(triage->thread);
    for (size_t i = 0; i < G_N_ELEMENTS(triage->cases); i++)
        g_queue_clear_full(&triage->cases[i], case_free);
    g_hash_table_unref(triage->patterns);
    g_hash_table_unref(triage->rules);
    task_free(triage->task);
    store_free(triage->store);
    g_free(triage);
}

/* With the lock held, as the next one. */
static Pattern *find_pattern(TriageThread *triage, const PointInputs *inputs, uint64_t signature)
{
    uint64_t key = signature ^ inputs->point->digest;
    Pattern *pattern = g_hash_table_lookup(triage->patterns, &key);
    if (!pattern) {
        pattern = g_new0(Pattern, 1);
        pattern->key = key;
        g_hash_table_insert(triage->patterns, &pattern->key, pattern);
    }
    return pattern;
}

static void add_case(TriageThread *triage, Case work)
{
    if (work.inputs) {
        point_inputs_ref(work.inputs);
        work.config = work.inputs->config;
        work.point = work.inputs->point;
    }
    config_ref(work.config);
    point_ref(work.point);
    g_queue_push_tail(&triage->cases[work.kind], g_memdup2(&work, sizeof work));
    g_cond_broadcast(&triage->changed);
}

void triage_thread_report(TriageThread *triage, const Suspect *suspect, const ArgValues *values)
{
    g_mutex_lock(&triage->lock);
    Pattern *pattern = find_pattern(triage, suspect->inputs, suspect->signature);
    if (pattern->reports < FIRST_REPORTS || pattern->count >= pattern->next_report) {
        CaseKind kind = pattern->reports++                 ? CASE_REPEAT
                        : suspect->outcome == OUTCOME_SLOW ? CASE_NEW_SLOW
                                                           : CASE_NEW_CRASH;
        pattern->next_report = MAX(pattern->count, pattern->reports) * 3;
        add_case(triage, (Case){.kind = kind,
                                .inputs = suspect->inputs,
                                .call = suspect->call,
                                .values = arg_values_copy(values),
                                .outcome = suspect->outcome,
                                .pattern = pattern});
    }
    g_mutex_unlock(&triage->lock);
}

void triage_thread_count(TriageThread *triage, const PointInputs *inputs, uint64_t signature,
                         uint64_t count)
{
    g_mutex_lock(&triage->lock);
    find_pattern(triage, inputs, signature)->count += count;
    g_mutex_unlock(&triage->lock);
}

void triage_thread_check_leaks(TriageThread *triage, PointInputs *inputs, const HostCall *call,
                               const ArgValues *values)
{
    g_mutex_lock(&triage->lock);
    add_case(triage, (Case){.kind = CASE_LEAK_CHECK,
                            .inputs = inputs,
                            .call = call,
                            .values = arg_values_copy(values),
                            .outcome = OUTCOME_CRASHED});
    g_mutex_unlock(&triage->lock);
}

void triage_thread_reclassify(TriageThread *triage, Config *config, Point *point)
{
    g_mutex_lock(&triage->lock);
    add_case(triage, (Case){.kind = CASE_RECLASSIFY, .config = config, .point = point});
    g_mutex_unlock(&triage->lock);
}

bool triage_thread_has_news(const TriageThread *triage)
{
    return triage->news;
}
