#include "core/findings/replay/crash_tester.h"

#include "core/args/lang/values.h"
#include "core/engine/runner.h"
#include "core/findings/record/group.h"
#include "core/findings/replay/cause.h"
#include "core/findings/replay/scalar.h"

/* Freezing a host costs about as much as this many fresh ones. */
#define FRESH_QUESTIONS 2
/* However slow the host or busy the machine, a few arguments can be tried. */
#define MIN_EXECUTIONS 8
/* Of the allocations at the site of the failed one, so many of the last are tried in its place. */
#define SAME_SITE_TRIES 3

struct CrashTester {
    const ReplaySetup *setup;
    const Report *crash;
    ArgValues *crashing;
    CrashMatch match;
    int64_t deadline;
    unsigned executions;
    uint32_t failing_site; /* of the allocation that `crashing` makes fail, once it is known */
    bool runner_tried;
    Runner *runner;
    GHashTable *signatures; /* the runner's, to whether a fresh host found each the same crash */
};

CrashTester *crash_tester_new(const ReplaySetup *setup, const Report *crash,
                              const ArgValues *crashing, CrashMatch match, double seconds)
{
    CrashTester *tester = g_new0(CrashTester, 1);
    tester->setup = setup;
    tester->crash = crash;
    tester->crashing = arg_values_copy(crashing);
    tester->match = match;
    tester->deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
    tester->signatures = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    return tester;
}

void crash_tester_free(CrashTester *tester)
{
    if (!tester)
        return;
    g_clear_pointer(&tester->runner, runner_free);
    g_hash_table_unref(tester->signatures);
    g_free(tester->crashing);
    g_free(tester);
}

const ReplaySetup *crash_tester_setup(const CrashTester *tester)
{
    return tester->setup;
}

bool crash_tester_spent(const CrashTester *tester)
{
    bool late = tester->executions >= MIN_EXECUTIONS && g_get_monotonic_time() > tester->deadline;
    return late || task_cancelled(tester->setup->task, NULL);
}

unsigned crash_tester_executions(const CrashTester *tester)
{
    return tester->executions;
}

void crash_tester_use_fresh_hosts(CrashTester *tester, double seconds)
{
    g_clear_pointer(&tester->runner, runner_free);
    tester->runner_tried = true;
    tester->deadline = g_get_monotonic_time() + (int64_t)(seconds * G_USEC_PER_SEC);
}

static bool matches(const CrashTester *tester, const Report *report)
{
    const Report *crash = tester->crash;
    if (!report || !group_same_crash(crash, report, replay_setup_program(tester->setup)))
        return false;
    if (cause_has_moved(crash, report, tester->setup->point->target))
        return false;
    if (tester->match == MATCH_SAME_BUG || crash->class == CRASH_HANG ||
        crash->class == CRASH_RECURSION)
        return true;
    if (!g_str_equal(crash->kind, report->kind) || !group_same_bug(crash, report))
        return false;
    const Frame *before = report_place(crash);
    const Frame *now = report_place(report);
    if (!before)
        return true;
    return now && now->line == before->line;
}

ReplayRun *crash_tester_confirm(CrashTester *tester, const ArgValues *values)
{
    tester->executions++;
    g_autoptr(ReplayRun) run = replay_setup_run(tester->setup, values, NULL);
    if (!run || !matches(tester, run->report))
        return NULL;
    return g_steal_pointer(&run);
}

static void remember(CrashTester *tester, uint64_t signature, bool same)
{
    g_hash_table_insert(tester->signatures, g_memdup2(&signature, sizeof signature),
                        GINT_TO_POINTER(same));
}

/* A runner that does not see the crash, as with a leak, is of no use. */
static void start_runner(CrashTester *tester)
{
    const ReplaySetup *setup = tester->setup;
    tester->runner_tried = true;
    tester->runner = runner_new(setup->point, setup->call, ENGINE_AUTO, setup->task, NULL);
    if (!tester->runner)
        return;
    g_autoptr(ExecResult) result = runner_run(tester->runner, tester->crashing, NULL);
    if (result && outcome_is_failure(result->outcome))
        remember(tester, result->signature, true);
    else
        g_clear_pointer(&tester->runner, runner_free);
}

static bool ask_fresh_host(CrashTester *tester, const ArgValues *values)
{
    g_autoptr(ReplayRun) run = crash_tester_confirm(tester, values);
    return run != NULL;
}

bool crash_tester_crashes(CrashTester *tester, const ArgValues *values)
{
    if (crash_tester_spent(tester))
        return false;
    if (!tester->runner_tried && tester->executions >= FRESH_QUESTIONS)
        start_runner(tester);
    g_autoptr(ExecResult) result = tester->runner ? runner_run(tester->runner, values, NULL) : NULL;
    if (!result) {
        g_clear_pointer(&tester->runner, runner_free);
        return ask_fresh_host(tester, values);
    }
    tester->executions++;
    if (!outcome_is_failure(result->outcome))
        return false;
    void *known;
    if (g_hash_table_lookup_extended(tester->signatures, &result->signature, NULL, &known))
        return known != NULL;
    g_autoptr(ReplayRun) run = replay_setup_run(tester->setup, values, NULL);
    if (!run || !run->report)
        return false;
    bool same = matches(tester, run->report);
    remember(tester, result->signature, same);
    return same;
}

/* Of uint32_t, as in ExecResult; NULL if the values cannot be run. */
static GArray *find_allocations(CrashTester *tester, const ArgValues *values)
{
    const ReplaySetup *setup = tester->setup;
    g_autoptr(ArgValues) sound = arg_values_with_failing_allocation(values, 0);
    g_autoptr(ExecResult) result = NULL;
    if (tester->runner)
        result = runner_run(tester->runner, sound, NULL);
    else
        result = shadow_run(setup->point, setup->call, sound, setup->task, NULL);
    tester->executions++;
    return result ? g_array_ref(result->allocations) : NULL;
}

static uint32_t find_failing_site(CrashTester *tester)
{
    if (tester->failing_site)
        return tester->failing_site;
    unsigned number = args_failing_allocation(tester->crashing);
    g_autoptr(GArray) sites = find_allocations(tester, tester->crashing);
    if (sites && number > 0 && number <= sites->len)
        tester->failing_site = g_array_index(sites, uint32_t, number - 1);
    return tester->failing_site;
}

/* Other values make other allocations first, so the one that must fail gets another number. */
static bool crashes_at_same_site(CrashTester *tester, ArgValues **values)
{
    unsigned tried = args_failing_allocation(*values);
    if (!tried || crash_tester_spent(tester))
        return false;
    uint32_t site = find_failing_site(tester);
    g_autoptr(GArray) sites = find_allocations(tester, *values);
    unsigned tries = 0;
    for (unsigned number = sites ? sites->len : 0; number > 0 && tries < SAME_SITE_TRIES;
         number--) {
        if (number == tried || g_array_index(sites, uint32_t, number - 1) != site)
            continue;
        tries++;
        g_autoptr(ArgValues) moved = arg_values_with_failing_allocation(*values, number);
        if (crash_tester_crashes(tester, moved)) {
            g_free(*values);
            *values = g_steal_pointer(&moved);
            return true;
        }
    }
    return false;
}

bool crash_tester_adopt(CrashTester *tester, ArgValues **values, ArgValues *candidate)
{
    g_autoptr(ArgValues) owned = candidate;
    g_autoptr(ArgValues) conformed = replay_setup_conform(tester->setup, owned);
    if (!conformed || arg_values_equal(conformed, *values))
        return false;
    if (!crash_tester_crashes(tester, conformed) && !crashes_at_same_site(tester, &conformed))
        return false;
    g_free(*values);
    *values = g_steal_pointer(&conformed);
    return true;
}

static bool has_host_value(const CrashTester *tester, const ArgValues *values, const char *name)
{
    ArgValue value;
    return values && arg_values_find(values, name, &value) &&
           value_is_among(&value, replay_setup_host_values(tester->setup));
}

static Blame restore_value(CrashTester *tester, ArgValues **values, const char *name)
{
    if (has_host_value(tester, *values, name))
        return BLAME_INCIDENTAL;
    g_autoptr(ArgValues) taken =
        arg_values_take(*values, replay_setup_host_values(tester->setup), name);
    g_autoptr(ArgValues) candidate = replay_setup_conform(tester->setup, taken);
    if (!candidate)
        return BLAME_UNKNOWN;
    if (arg_values_equal(candidate, *values))
        return BLAME_DERIVED;
    if (crash_tester_spent(tester))
        return BLAME_UNKNOWN;
    if (!crash_tester_adopt(tester, values, g_steal_pointer(&candidate)))
        return BLAME_NEEDED;
    return has_host_value(tester, *values, name) ? BLAME_INCIDENTAL : BLAME_DERIVED;
}

void crash_tester_restore(CrashTester *tester, ArgValues **values, Blame *blame)
{
    g_autoptr(ArgValues) original = arg_values_copy(*values);
    size_t count = arg_values_length(original);
    g_autofree Blame *verdicts = g_new0(Blame, count + 1);
    for (size_t i = 0; i < count; i++) {
        ArgValue value = arg_values_at(original, i);
        bool unchanged = !value.fuzzed || has_host_value(tester, original, value.name);
        verdicts[i] = unchanged ? BLAME_UNCHANGED : restore_value(tester, values, value.name);
    }
    /* A value may have followed a later one back to the host's. */
    for (size_t i = 0; blame && i < count; i++) {
        bool restored = has_host_value(tester, *values, arg_values_at(original, i).name);
        blame[i] = restored && verdicts[i] != BLAME_UNCHANGED ? BLAME_INCIDENTAL : verdicts[i];
    }
}
