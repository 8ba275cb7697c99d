#include "core/findings/probe.h"

#include "core/args/lang/values.h"
#include "core/findings/group.h"
#include "core/findings/scalar.h"
#include "core/host/runner.h"

/* Freezing a host costs about as much as this many fresh ones. */
#define FRESH_QUESTIONS 2
/* However slow the host or busy the machine, a few arguments can be tried. */
#define MIN_EXECUTIONS 8

struct Probe {
    const Scene *scene;
    const Report *crash;
    ArgValues *crashing;
    ProbeMatch match;
    int64_t deadline;
    unsigned executions;
    bool runner_tried;
    Runner *runner;
    GHashTable *signatures; /* the runner's, to whether a fresh host found each the same crash */
};

Probe *probe_new(const Scene *scene, const Report *crash, const ArgValues *crashing,
                 ProbeMatch match, double seconds)
{
    Probe *probe = g_new0(Probe, 1);
    probe->scene = scene;
    probe->crash = crash;
    probe->crashing = arg_values_copy(crashing);
    probe->match = match;
    probe->deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    probe->signatures = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return probe;
}

void probe_free(Probe *probe)
{
    if (!probe)
        return;
    g_clear_pointer(&probe->runner, runner_free);
    g_hash_table_unref(probe->signatures);
    g_free(probe->crashing);
    g_free(probe);
}

const Scene *probe_scene(const Probe *probe)
{
    return probe->scene;
}

bool probe_spent(const Probe *probe)
{
    bool late = probe->executions >= MIN_EXECUTIONS && g_get_monotonic_time() > probe->deadline;
    return late || task_cancelled(probe->scene->task, NULL);
}

unsigned probe_executions(const Probe *probe)
{
    return probe->executions;
}

void probe_distrust(Probe *probe, double seconds)
{
    g_clear_pointer(&probe->runner, runner_free);
    probe->runner_tried = true;
    probe->deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
}

static bool matches(const Probe *probe, const Report *report)
{
    const Report *crash = probe->crash;
    if (!report || !group_same_crash(crash, report, scene_program(probe->scene)))
        return false;
    if (probe->match == PROBE_SAME_BUG || crash->class == CRASH_HANG ||
        crash->class == CRASH_RECURSION)
        return true;
    const Frame *before = report_place(crash), *now = report_place(report);
    return g_str_equal(crash->kind, report->kind) && group_same_bug(crash, report) &&
           (!before || (now && before->line == now->line));
}

Trial *probe_confirm(Probe *probe, const ArgValues *values)
{
    probe->executions++;
    g_autoptr(Trial) trial = scene_run(probe->scene, values, NULL);
    return trial && matches(probe, trial->report) ? g_steal_pointer(&trial) : NULL;
}

static void remember(Probe *probe, uint64_t signature, bool same)
{
    g_hash_table_insert(probe->signatures, g_memdup2(&signature, sizeof signature),
                        GINT_TO_POINTER(same));
}

/* A runner that does not see the crash, as with a leak, is of no use. */
static void start_runner(Probe *probe)
{
    const Scene *scene = probe->scene;
    probe->runner_tried = true;
    probe->runner = runner_new(scene->point, scene->call, ENGINE_AUTO, scene->task, NULL);
    g_autoptr(Shadow) shadow =
        probe->runner ? runner_run(probe->runner, probe->crashing, NULL) : NULL;
    if (shadow && outcome_is_failure(shadow->outcome))
        remember(probe, shadow->signature, true);
    else
        g_clear_pointer(&probe->runner, runner_free);
}

static bool ask_fresh_host(Probe *probe, const ArgValues *values)
{
    g_autoptr(Trial) trial = probe_confirm(probe, values);
    return trial != NULL;
}

bool probe_crashes(Probe *probe, const ArgValues *values)
{
    if (probe_spent(probe))
        return false;
    if (!probe->runner_tried && probe->executions >= FRESH_QUESTIONS)
        start_runner(probe);
    g_autoptr(Shadow) shadow = probe->runner ? runner_run(probe->runner, values, NULL) : NULL;
    if (!shadow) {
        g_clear_pointer(&probe->runner, runner_free);
        return ask_fresh_host(probe, values);
    }
    probe->executions++;
    if (!outcome_is_failure(shadow->outcome))
        return false;
    void *known;
    if (g_hash_table_lookup_extended(probe->signatures, &shadow->signature, NULL, &known))
        return known != NULL;
    g_autoptr(Trial) trial = scene_run(probe->scene, values, NULL);
    if (!trial || !trial->report)
        return false;
    bool same = matches(probe, trial->report);
    remember(probe, shadow->signature, same);
    return same;
}

bool probe_adopt(Probe *probe, ArgValues **values, ArgValues *candidate)
{
    g_autoptr(ArgValues) owned = candidate;
    g_autoptr(ArgValues) conformed = scene_conform(probe->scene, owned);
    if (!conformed || arg_values_equal(conformed, *values) || !probe_crashes(probe, conformed))
        return false;
    g_free(*values);
    *values = g_steal_pointer(&conformed);
    return true;
}

static bool is_hosts(const Probe *probe, const ArgValues *values, const char *name)
{
    ArgValue value;
    return values && arg_values_find(values, name, &value) &&
           value_is_among(&value, scene_host_values(probe->scene));
}

static Blame restore_value(Probe *probe, ArgValues **values, const char *name)
{
    if (is_hosts(probe, *values, name))
        return BLAME_INCIDENTAL;
    g_autoptr(ArgValues) taken = arg_values_take(*values, scene_host_values(probe->scene), name);
    g_autoptr(ArgValues) candidate = scene_conform(probe->scene, taken);
    if (!candidate)
        return BLAME_UNKNOWN;
    if (arg_values_equal(candidate, *values))
        return BLAME_DERIVED;
    if (probe_spent(probe))
        return BLAME_UNKNOWN;
    if (!probe_adopt(probe, values, g_steal_pointer(&candidate)))
        return BLAME_NEEDED;
    return is_hosts(probe, *values, name) ? BLAME_INCIDENTAL : BLAME_DERIVED;
}

void probe_restore(Probe *probe, ArgValues **values, Blame *blame)
{
    g_autoptr(ArgValues) original = arg_values_copy(*values);
    size_t count = arg_values_length(original);
    g_autofree Blame *verdicts = g_new0(Blame, count + 1);
    for (size_t i = 0; i < count; i++) {
        ArgValue value = arg_values_at(original, i);
        bool unchanged = !value.fuzzed || is_hosts(probe, original, value.name);
        verdicts[i] = unchanged ? BLAME_UNCHANGED : restore_value(probe, values, value.name);
    }
    /* A value may have followed a later one back to the host's. */
    for (size_t i = 0; blame && i < count; i++) {
        bool restored = is_hosts(probe, *values, arg_values_at(original, i).name);
        blame[i] = restored && verdicts[i] != BLAME_UNCHANGED ? BLAME_INCIDENTAL : verdicts[i];
    }
}
