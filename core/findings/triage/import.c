#include "core/findings/triage/import.h"

#include "core/args/lang/spec.h"
#include "core/findings/triage/internal.h"

#include <string.h>

#define MAX_CALLS 8

/* NULL if the point fuzzes no bytes. A length follows the buffer. */
static ArgValues *values_with_data(const ReplaySetup *setup, GBytes *file)
{
    g_autoptr(ArgValues) own = replay_setup_adapt(setup, replay_setup_host_values(setup));
    ArgValue buffer;
    if (!arg_values_find_bytes(own, &buffer))
        return NULL;
    size_t size;
    const void *data = g_bytes_get_data(file, &size);
    g_autoptr(ArgValues) edited = arg_values_with_bytes(own, buffer.name, size ? data : "", size);
    return replay_setup_conform(setup, edited);
}

static ArgValues *values_of_input(const ReplaySetup *setup, GBytes *file)
{
    size_t size;
    const void *data = g_bytes_get_data(file, &size);
    return arg_values_decode(setup->point->spec, replay_setup_host_values(setup), size ? data : "",
                             size);
}

static size_t bytes_that_fit(const ReplaySetup *setup, GBytes *file)
{
    g_autoptr(ArgValues) values = values_with_data(setup, file);
    ArgValue buffer;
    return values && arg_values_find_bytes(values, &buffer) ? buffer.size : 0;
}

/* NULL if the rules do not compile, or no host reaches the point. */
static ReplaySetup *setup_with_rules(const ReplaySetup *usual, const Rules *rules)
{
    g_autoptr(ArgSpec) spec = rules_compile(rules, usual->signature, NULL);
    if (!spec)
        return NULL;
    const Point *like = usual->point;
    g_autoptr(Point) point = point_new_from_spec(like->target, usual->config, like->name,
                                                 like->function, spec, like->until, like->until_us);
    /* Nobody else has the point yet. */
    point->timeout_us = like->timeout_us;
    point->invented = like->invented;
    Recording *recording = recording_new(point, NULL, usual->task, NULL);
    if (!recording)
        return NULL;
    ReplaySetup *setup =
        replay_setup_at(point, rules, recording->calls->pdata[0], usual->config, usual->task);
    setup->recording = recording;
    return setup;
}

/* The first term of the rules such as `len <= 4096`, from `*index` on, gets `size` for its number.
 * NULL if there is none. */
static Rules *raise_bound(const Rules *rules, guint *index, size_t size)
{
    g_autofree char *joined = g_strjoinv(" && ", rules->require);
    g_auto(GStrv) terms = arg_split_constraints(joined);
    for (; terms[*index]; (*index)++) {
        char *term = terms[*index];
        if (!g_regex_match_simple("^[^<]+<=? *[0-9]\\w*$", term, G_REGEX_RAW, 0))
            continue;
        terms[(*index)++] = g_strdup_printf("%.*s<= %zu", (int)strcspn(term, "<"), term, size);
        g_free(term);
        return rules_new(rules->fuzz, (const char *const *)terms, rules->until);
    }
    return NULL;
}

static bool adopt_if_more_fits(ReplaySetup **setup, const Rules *rules, GBytes *file)
{
    g_autoptr(ReplaySetup) wider = setup_with_rules(*setup, rules);
    if (!wider || bytes_that_fit(wider, file) <= bytes_that_fit(*setup, file))
        return false;
    replay_setup_free(*setup);
    *setup = g_steal_pointer(&wider);
    return true;
}

/* Bounds keep fuzzing quick, and say nothing of what a real file may hold. */
static void make_room(ReplaySetup **setup, GBytes *file)
{
    size_t size = g_bytes_get_size(file);
    ArgValue buffer;
    if (!arg_values_find_bytes(replay_setup_host_values(*setup), &buffer) ||
        bytes_that_fit(*setup, file) >= size)
        return;
    g_autofree char *bound = g_strdup_printf("count(%s) <= %zu", buffer.name, size);
    for (guint index = 0;;) {
        g_autoptr(Rules) raised = raise_bound((*setup)->rules, &index, size);
        if (!raised)
            break;
        if (adopt_if_more_fits(setup, raised, file))
            return;
    }
    /* There is also a bound where none is written. */
    g_autoptr(Rules) bounded = rules_with((*setup)->rules, bound);
    adopt_if_more_fits(setup, bounded, file);
}

static bool try_calls(Store *store, ReplaySetup *setup, GBytes *file,
                      ArgValues *(*make_values)(const ReplaySetup *setup, GBytes *file),
                      TriageResult *result, GError **error)
{
    const GPtrArray *calls = setup->recording->calls;
    for (guint i = 0; i < MIN(calls->len, MAX_CALLS) && result->news == TRIAGE_NOTHING; i++) {
        setup->call = calls->pdata[i];
        g_autoptr(ArgValues) values = make_values(setup, file);
        g_autoptr(ReplayRun) run = values ? replay_setup_run(setup, values, NULL) : NULL;
        if (task_cancelled(setup->task, error))
            return false;
        if (run && run->report &&
            !triage_take_in_setup(store, setup, values, run->result->outcome, result, error))
            return false;
    }
    return true;
}

bool triage_import(Store *store, const Config *config, Point *point, GBytes *file,
                   ImportForms forms, TriageResult *result, Task *task, GError **error)
{
    *result = (TriageResult){0};
    Recording *recording = recording_new(point, NULL, task, error);
    if (!recording)
        return false;
    g_autoptr(Rules) rules = rules_of_config(config, point->name);
    g_autoptr(ReplaySetup) setup =
        replay_setup_at(point, rules, recording->calls->pdata[0], config, task);
    setup->recording = recording;
    make_room(&setup, file);
    if (!try_calls(store, setup, file, values_with_data, result, error))
        return false;
    return forms == IMPORT_AS_DATA || try_calls(store, setup, file, values_of_input, result, error);
}
