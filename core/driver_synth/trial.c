#include "core/driver_synth/trial.h"

#include "core/args/lang/values.h"
#include "core/engine/runner.h"
#include "core/program/dictionary.h"
#include "core/reach/closure.h"

#define RUNS 3000
#define FAILURES_MAX 60 /* each costs a fork */
#define SLOW_MAX 10
#define SLOW_RUN_US 100000
#define CRASHES_MAX 4
#define INPUT_MAX 4096
#define BORROWED_MAX 500

typedef struct {
    Point *point;
    const HostCall *call;
    const GPtrArray *entries;
    Task *task;
    Runner *runner;
    GRand *random;
    GPtrArray *tokens;
    GPtrArray *queue; /* of GBytes */
    GHashTable *signatures;
    unsigned slow;
    DriverTrial *trial;
} TrialRun;

void *driver_trial_block_key(const Program *program, uint32_t block)
{
    const Function *function = program_function(program, program_block(program, block)->function);
    return GSIZE_TO_POINTER(function->id + block - function->first_block);
}

char *driver_trial_describe(const char *what, const Report *crash)
{
    const Frame *place = report_place(crash);
    if (!place)
        return g_strdup_printf("%s: %s", what, crash->kind);
    return g_strdup_printf("%s: %s in %s", what, crash->kind, place->qualified_name);
}

static guint pick(const TrialRun *run, size_t count)
{
    return (guint)g_rand_int_range(run->random, 0, (gint32)MAX(count, 1));
}

static void insert(GByteArray *input, guint at, const void *data, size_t size)
{
    g_array_insert_vals((GArray *)input, at, data, (guint)size);
}

/* A third are the smallest numbers, a third printable, and a third anything. */
static uint8_t pick_byte(const TrialRun *run)
{
    if (pick(run, 3) == 0)
        return (uint8_t)pick(run, 4);
    if (pick(run, 2))
        return (uint8_t)(' ' + pick(run, 95));
    return (uint8_t)pick(run, 256);
}

static void mutate_once(const TrialRun *run, GByteArray *input)
{
    guint at = pick(run, input->len + 1);
    uint8_t byte = pick_byte(run);
    guint how = pick(run, 8);
    if (how < 3 && at < input->len) {
        input->data[at] = byte;
    } else if (how == 3 && at < input->len) {
        g_byte_array_remove_range(input, at, 1 + pick(run, input->len - at));
    } else if (how < 6 && run->tokens->len) {
        size_t size;
        const void *token =
            g_bytes_get_data(run->tokens->pdata[pick(run, run->tokens->len)], &size);
        if (pick(run, 2))
            g_byte_array_remove_range(input, at, (guint)MIN(size, input->len - at));
        insert(input, at, token, size);
    } else {
        guint count = 1;
        if (how == 7)
            count += pick(run, 64);
        for (; count > 0; count--)
            insert(input, at, &byte, 1);
    }
}

static GBytes *mutate(const TrialRun *run)
{
    GByteArray *input =
        g_bytes_unref_to_array(g_bytes_ref(run->queue->pdata[pick(run, run->queue->len)]));
    for (guint count = 1 + pick(run, 4); count > 0; count--)
        mutate_once(run, input);
    return g_byte_array_free_to_bytes(g_byte_array_set_size(input, MIN(input->len, INPUT_MAX)));
}

static const ArgValues *add_seed(const TrialRun *run, GBytes *input)
{
    ArgValues *values = arg_values_decode(run->point->spec, host_call_values(run->call),
                                          g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    if (values)
        g_ptr_array_add(run->trial->seeds, g_bytes_new_take(values, arg_values_size(values)));
    return values;
}

/* A runner's executions have no reports, so the crash is repeated in a fresh host. */
static void add_crash(const TrialRun *run, GBytes *input)
{
    const Point *point = run->point;
    const ArgValues *values = add_seed(run, input);
    g_autoptr(ExecResult) result = NULL;
    if (values)
        result = shadow_run(point, run->call, values, run->task, NULL);
    if (result && result->report && outcome_is_failure(result->outcome))
        g_ptr_array_add(run->trial->crashes,
                        report_symbolize(result->report, target_program(point->target),
                                         target_symbolizer(point->target)));
}

static bool has_entered(const TrialRun *run, const Function *function)
{
    for (guint i = 0; i < run->entries->len; i++) {
        if (((const Function *)run->entries->pdata[i])->id == function->id)
            return true;
    }
    return false;
}

/* Whether any block is new. */
static bool add_blocks(const TrialRun *run, const ExecResult *result, bool *entered)
{
    const Program *program = target_program(run->point->target);
    bool gained = false;
    for (guint i = 0; i < result->blocks->len; i++) {
        uint32_t block = g_array_index(result->blocks, uint32_t, i);
        const Function *function =
            program_function(program, program_block(program, block)->function);
        *entered |= function->first_block == block && has_entered(run, function);
        if (function->is_library)
            gained |= g_hash_table_add(run->trial->blocks, driver_trial_block_key(program, block));
    }
    return gained;
}

static bool run_input(TrialRun *run, GBytes *input, GError **error)
{
    DriverTrial *trial = run->trial;
    g_autoptr(ExecResult) result = runner_run_input(run->runner, g_bytes_get_data(input, NULL),
                                                    g_bytes_get_size(input), error);
    if (!result)
        return false;
    bool entered = false, is_clean = result->outcome <= OUTCOME_SKIPPED;
    bool gained = add_blocks(run, result, &entered);
    trial->runs++;
    trial->clean += is_clean;
    trial->entered += is_clean && entered;
    trial->paths += gained;
    run->slow += result->outcome == OUTCOME_SLOW || result->outcome == OUTCOME_HUNG;
    if (gained && is_clean) {
        g_ptr_array_add(run->queue, g_bytes_ref(input));
        add_seed(run, input);
    }
    if (result->outcome == OUTCOME_CRASHED && trial->crashes->len < CRASHES_MAX &&
        g_hash_table_add(run->signatures, GSIZE_TO_POINTER(result->signature)))
        add_crash(run, input);
    return true;
}

static bool may_go_on(const TrialRun *run)
{
    return run->trial->runs - run->trial->clean < FAILURES_MAX && run->slow < SLOW_MAX;
}

/* Drivers of one library share their makers, and so the names of what those parse. */
static bool run_all(TrialRun *run, const GPtrArray *seeds, const GPtrArray *samples, GError **error)
{
    const ArgValues *host = host_call_values(run->call);
    g_autoptr(GPtrArray) first = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(first, arg_values_encode(run->point->spec, host, host));
    g_ptr_array_add(first, g_bytes_new_static("", 0));
    for (guint i = 0; i < first->len; i++)
        g_ptr_array_add(run->queue, g_bytes_ref(first->pdata[i]));
    for (guint i = 0; i < samples->len; i++) {
        GBytes *input = arg_values_encode_bytes(run->point->spec, host, samples->pdata[i]);
        if (input)
            g_ptr_array_add(first, input);
    }
    for (guint i = 0; i < seeds->len; i += seeds->len / BORROWED_MAX + 1)
        g_ptr_array_add(first, arg_values_encode(run->point->spec, host,
                                                 g_bytes_get_data(seeds->pdata[i], NULL)));
    for (guint i = 0; i < first->len + RUNS && may_go_on(run); i++) {
        g_autoptr(GBytes) input = NULL;
        if (i < first->len)
            input = g_bytes_ref(first->pdata[i]);
        else
            input = mutate(run);
        if (task_cancelled(run->task, error) || !run_input(run, input, error))
            return false;
    }
    return true;
}

DriverTrial *driver_trial_run(Point *point, const GPtrArray *entries, GPtrArray *seeds,
                              const GPtrArray *samples, Task *task, GError **error)
{
    g_autoptr(Recording) recording = recording_new(point, NULL, task, error);
    if (!recording)
        return NULL;
    const HostCall *call = recording->calls->pdata[0];

    g_autoptr(Runner) runner = runner_new(point, call, ENGINE_AUTO, task, error);
    if (!runner)
        return NULL;
    runner_set_slow_limit(runner, SLOW_RUN_US);
    const Program *program = target_program(point->target);
    g_autoptr(GArray) closure = closure_functions(program, NULL, point->function);
    g_autoptr(GPtrArray) tokens =
        program_dictionary(program, (const uint32_t *)closure->data, closure->len);
    g_autoptr(GPtrArray) queue = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);

    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) signatures = g_hash_table_new(NULL, NULL);
    g_autoptr(DriverTrial) trial = g_new(DriverTrial, 1);
    *trial = (DriverTrial){.blocks = g_hash_table_new(NULL, NULL),
                           .crashes = g_ptr_array_new_with_free_func((GDestroyNotify)report_free),
                           .seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    TrialRun run = {point,  call,  entries,    task, runner, random,
                    tokens, queue, signatures, 0,    trial};
    if (!run_all(&run, seeds, samples, error))
        return NULL;
    for (guint i = 0; i < trial->seeds->len; i++)
        g_ptr_array_add(seeds, g_bytes_ref(trial->seeds->pdata[i]));
    return g_steal_pointer(&trial);
}

void driver_trial_free(DriverTrial *trial)
{
    if (!trial)
        return;
    g_hash_table_unref(trial->blocks);
    g_ptr_array_unref(trial->crashes);
    g_ptr_array_unref(trial->seeds);
    g_free(trial);
}
