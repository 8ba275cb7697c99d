#include "core/history/base_check.h"

#include "core/findings/record/group.h"
#include "core/history/commit.h"

/* For one crash. An input may need what only the change has, and another not. */
#define INPUTS_TRIED 4

typedef struct {
    History *history;
    const char *commit;
    HistoryCaching caching;
    Task *task;
} Base;

static void base_check_free(void *data)
{
    BaseCheck *check = data;
    g_free(check->id);
    g_free(check->title);
    g_free(check->reason);
    g_free(check);
}

/* Of GPtrArray: the finding's inputs that count, for each of its crashes. */
static GPtrArray *sort_inputs(const Finding *finding)
{
    GPtrArray *crashes = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < finding->inputs->len; i++) {
        FindingInput *input = finding->inputs->pdata[i];
        bool is_steady = input->reproduced == input->runs && !input->untested;
        if (i > 0 && (input->gone || input->excluded_by || input->dismissed || !is_steady))
            continue;
        g_autofree char *signature = group_id(input->report, input->point);
        GPtrArray *inputs = g_hash_table_lookup(known, signature);
        if (!inputs) {
            inputs = g_ptr_array_new();
            g_ptr_array_add(crashes, inputs);
            g_hash_table_insert(known, g_steal_pointer(&signature), inputs);
        }
        g_ptr_array_add(inputs, input);
    }
    return crashes;
}

static CommitReplay *replay_input(Base *base, const Finding *finding, FindingInput *input,
                                  GError **error)
{
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, input);
    Finding narrowed = *finding; /* it only borrows */
    narrowed.inputs = only;
    CommitReplay *replay =
        history_replay(base->history, &narrowed, base->commit, base->caching, base->task, error);
    /* A build that has just failed is not tried again. */
    if (replay && !replay->cached && replay->verdict == VERDICT_UNTESTABLE &&
        replay->obstacle == OBSTACLE_NONE)
        base->caching = HISTORY_TRUST_CACHE;
    return replay;
}

/* The most telling replay: verdicts are declared in that order. */
static CommitReplay *replay_crash(Base *base, const Finding *finding, const GPtrArray *inputs,
                                  GError **error)
{
    g_autoptr(CommitReplay) best = NULL;
    for (guint i = 0; i < MIN(inputs->len, INPUTS_TRIED); i++) {
        g_autoptr(CommitReplay) replay = replay_input(base, finding, inputs->pdata[i], error);
        if (!replay)
            return NULL;
        if (!best || replay->verdict < best->verdict) {
            commit_replay_free(best);
            best = g_steal_pointer(&replay);
        }
        if (best->verdict == VERDICT_SAME_CRASH)
            break;
    }
    return g_steal_pointer(&best);
}

static bool check_finding(Base *base, const Finding *finding, BaseCheck *check, GError **error)
{
    g_autoptr(GPtrArray) crashes = sort_inputs(finding);
    for (guint i = 0; i < crashes->len; i++) {
        g_autoptr(CommitReplay) replay = replay_crash(base, finding, crashes->pdata[i], error);
        if (!replay)
            return false;
        check->verdict = replay->verdict;
        g_free(check->reason);
        check->reason = g_steal_pointer(&replay->reason);
        if (base_check_is_new(check))
            break;
    }
    return true;
}

static bool add_check(GPtrArray *checks, Base *base, const Finding *finding, GError **error)
{
    BaseCheck *check = g_new(BaseCheck, 1);
    *check = (BaseCheck){.id = g_strdup(finding->id), .title = finding_title(finding)};
    g_ptr_array_add(checks, check);
    g_autoptr(GError) failure = NULL;
    if (!task_cancelled(base->task, &failure) && check_finding(base, finding, check, &failure))
        return true;
    if (!task_cancelled(base->task, NULL)) {
        g_propagate_error(error, g_steal_pointer(&failure));
        return false;
    }
    check->verdict = VERDICT_UNTESTABLE;
    g_free(check->reason);
    check->reason = g_strdup("vivo was interrupted before it had replayed the finding");
    return true;
}

GPtrArray *base_checks_run(History *history, Store *store, const char *const *ids,
                           const char *commit, Task *task, GError **error)
{
    g_autoptr(GPtrArray) checks = g_ptr_array_new_with_free_func(base_check_free);
    Base base = {history, commit, HISTORY_RETRY_UNTESTABLE, task};
    if (*ids)
        task_report(task, TASK_NOTE, "replaying the open findings at %.*s", COMMIT_SHORT, commit);
    for (; *ids; ids++) {
        g_autoptr(Finding) finding = finding_load(store, *ids, error);
        if (!finding || !add_check(checks, &base, finding, error))
            return NULL;
    }
    return g_steal_pointer(&checks);
}

bool base_check_is_new(const BaseCheck *check)
{
    return check->verdict != VERDICT_SAME_CRASH;
}

unsigned base_checks_count_new(const GPtrArray *checks)
{
    unsigned count = 0;
    for (guint i = 0; i < checks->len; i++)
        count += base_check_is_new(checks->pdata[i]);
    return count;
}
