#include "core/host/recording.h"

#include <unistd.h>

#include "core/base/error.h"
#include "core/base/syntax.h"
#include "core/host/host_choice.h"
#include "core/host/recorded_file.h"

#define CALLS_MAX 256
#define BRIEF_US G_USEC_PER_SEC /* after which no further host is started */

static Recording *recording_make(void)
{
    Recording *recording = g_atomic_rc_box_new0(Recording);
    recording->calls = g_ptr_array_new_with_free_func((GDestroyNotify)host_call_free);
    recording->seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    recording->blocks = g_array_new(false, false, sizeof(uint32_t));
    return recording;
}

Recording *recording_ref(Recording *recording)
{
    return g_atomic_rc_box_acquire(recording);
}

static void recording_clear(void *data)
{
    Recording *recording = data;
    g_ptr_array_unref(recording->calls);
    g_ptr_array_unref(recording->seeds);
    g_array_unref(recording->blocks);
}

void recording_unref(Recording *recording)
{
    if (recording)
        g_atomic_rc_box_release_full(recording, recording_clear);
}

static int compare_ranks(const void *a, const void *b)
{
    uint32_t left = (*(const RankedCall *const *)a)->rank;
    uint32_t right = (*(const RankedCall *const *)b)->rank;
    return (left > right) - (left < right);
}

static void explain_no_call(const Point *point, const RecordedCalls *recorded, GError **error)
{
    if (arg_spec_is_input(point->spec))
        error_set(error, VIVO_ERROR_USAGE,
                  "%s: no host opens a file for reading, or has a standard input, while it runs; "
                  "give " ARG_INPUT_NAME " to a function that does, such as main",
                  point->name);
    else if (recorded->n_unreadable)
        error_set(
            error, VIVO_ERROR_USAGE,
            "%s: in each of the hosts' %" G_GUINT64_FORMAT " calls, something that the point "
            "names lies behind a null or invalid pointer; take it out of `fuzz` and `require`",
            point->name, recorded->n_unreadable);
    else if (recorded->n_calls > 0)
        error_set(error, VIVO_ERROR_USAGE,
                  "%s: the hosts write to every file that they hand to it, and vivo replaces no "
                  "such file; add a [host] that only reads one",
                  point->name);
    else
        error_set(
            error, VIVO_ERROR_ENVIRONMENT,
            "%s: the hosts called it when they were first recorded, but not when run again; a "
            "host must do the same on every run. %s",
            point->name, recorded->last_end ? recorded->last_end : "");
}

static char *host_path(const Point *point, uint32_t host)
{
    return recorded_file_path(point, survey_host(target_survey(point->target), host));
}

static bool add_kept_host(RecordedCalls *all, const Point *point, uint32_t host)
{
    g_auto(RecordedCalls) kept;
    recorded_calls_init(&kept);
    g_autofree char *path = host_path(point, host);
    if (!recorded_file_load(&kept, target_program(point->target), path))
        return false;
    recorded_calls_merge(all, &kept);
    return true;
}

static bool add_new_host(RecordedCalls *all, const Point *point, uint32_t host, Task *task,
                         GError **error)
{
    g_auto(RecordedCalls) recorded;
    recorded_calls_init(&recorded);
    if (!recorded_calls_add_host(&recorded, point, host, task, error))
        return false;
    g_autofree char *path = host_path(point, host);
    recorded_file_save(&recorded, target_program(point->target), path);
    recorded_calls_merge(all, &recorded);
    return true;
}

/* So that the next try runs them again. */
static void forget_hosts(const Point *point, const GArray *hosts)
{
    for (unsigned i = 0; i < hosts->len; i++) {
        g_autofree char *path = host_path(point, g_array_index(hosts, uint32_t, i));
        unlink(path);
    }
}

static bool has_kept_host(const Point *point, const GArray *hosts)
{
    for (unsigned i = 0; i < hosts->len; i++) {
        g_autofree char *path = host_path(point, g_array_index(hosts, uint32_t, i));
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

static Recording *record(const Point *point, const GArray *hosts, bool is_brief, Task *task,
                         GError **error)
{
    g_auto(RecordedCalls) recorded;
    recorded_calls_init(&recorded);
    int64_t deadline = g_get_monotonic_time();
    if (!has_kept_host(point, hosts))
        deadline += BRIEF_US;
    bool is_partial = false;
    for (unsigned i = 0; i < hosts->len; i++) {
        uint32_t host = g_array_index(hosts, uint32_t, i);
        if (add_kept_host(&recorded, point, host))
            continue;
        if (is_brief && recorded.calls->len > 0 && g_get_monotonic_time() >= deadline) {
            is_partial = true;
            continue;
        }
        task_set_progress(task, "host %u of %u", i + 1, hosts->len);
        if (!add_new_host(&recorded, point, host, task, error))
            return NULL;
    }
    if (recorded.calls->len == 0) {
        forget_hosts(point, hosts);
        explain_no_call(point, &recorded, error);
        return NULL;
    }
    recorded_calls_finish(&recorded);
    Recording *recording = recording_make();
    g_ptr_array_sort(recorded.calls, compare_ranks);
    for (unsigned i = 0; i < recorded.calls->len && i < CALLS_MAX; i++)
        g_ptr_array_add(recording->calls,
                        g_steal_pointer(&((RankedCall *)recorded.calls->pdata[i])->call));
    for (unsigned i = 0; i < recorded.seeds->len; i++)
        g_ptr_array_add(recording->seeds, g_bytes_ref(recorded.seeds->pdata[i]));
    g_array_append_vals(recording->blocks, recorded.blocks->data, recorded.blocks->len);
    recording->n_calls = recorded.n_calls;
    recording->is_partial = is_partial;
    return recording;
}

static GArray *choose_hosts(const Point *point, const char *host, GError **error)
{
    g_autoptr(GArray) hosts = host_choice_for(point, host);
    if (hosts->len == 0 && target_has_partial_suite(point->target)) {
        error_set(error, VIVO_ERROR_USAGE,
                  "%s is not reached by the tests that are recorded so far; `vivo build` records "
                  "the rest",
                  point->name);
        return NULL;
    }
    if (hosts->len == 0) {
        g_autofree char *word = syntax_shell_word(point->name);
        error_set(error, VIVO_ERROR_USAGE,
                  "%s is never reached%s%s; add a [host] or `tests` that calls it, or run "
                  "`vivo synth %s`",
                  point->name, host ? " by " : " by any host", host ? host : "", word);
        return NULL;
    }
    return g_steal_pointer(&hosts);
}

Recording *recording_new(const Point *point, const char *host, Task *task, GError **error)
{
    g_autoptr(GArray) hosts = choose_hosts(point, host, error);
    return hosts ? record(point, hosts, false, task, error) : NULL;
}

Recording *recording_new_brief(const Point *point, Task *task, GError **error)
{
    g_autoptr(GArray) hosts = choose_hosts(point, NULL, error);
    return hosts ? record(point, hosts, true, task, error) : NULL;
}

GPtrArray *recording_calls_like(const Recording *recording, const char *key, const char *host)
{
    GPtrArray *calls = g_ptr_array_new();
    for (int likeness = 2; likeness >= 0; likeness--) {
        for (unsigned i = 0; i < recording->calls->len; i++) {
            HostCall *call = recording->calls->pdata[i];
            if ((g_strcmp0(call->key, key) == 0 ? 2 : g_strcmp0(call->host, host) == 0) == likeness)
                g_ptr_array_add(calls, call);
        }
    }
    return calls;
}

const HostCall *recording_call_or_first(const Recording *recording, const char *key)
{
    g_autoptr(GPtrArray) calls = recording_calls_like(recording, key, NULL);
    return calls->pdata[0];
}
