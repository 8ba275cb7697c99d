#include "core/driver_synth/trial.h"

#include "core/args/lang/values.h"
#include "core/engine/runner.h"
#include "core/program/dictionary.h"
#include "core/reach/closure.h"

#define RUNS 3000
#define FAILURES_MAX 60 /* each costs a fork */
#define SLOW_MAX 10
#define PATIENCE_US 100000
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
} Bench;

void *driver_trial_block_key(const Program *program, uint32_t block)
{
    const Function *function = program_function(program, program_block(program, block)->function);
    return GSIZE_TO_POINTER(function->id + block - function->first_block);
}

char *driver_trial_describe(const char *what, const Report *crash)
{
    const Frame *place = report_place(crash);
    return g_strdup_printf("%s: %s%s%s", what, crash->kind, place ? " in " : "",
                           place ? place->function : "");
}

static guint pick(const Bench *bench, size_t count)
{
    return (guint)g_rand_int_range(bench->random, 0, (gint32)MAX(count, 1));
}

static void insert(GByteArray *input, guint at, const void *data, size_t size)
{
    g_array_insert_vals((GArray *)input, at, data, (guint)size);
}

static void mutate_once(const Bench *bench, GByteArray *input)
{
    guint at = pick(bench, input->len + 1);
    uint8_t byte = (uint8_t)(pick(bench, 3) == 0 ? pick(bench, 4)
                             : pick(bench, 2)    ? 32 + pick(bench, 95)
                                                 : pick(bench, 256));
    guint how = pick(bench, 8);
    if (how < 3 && at < input->len) {
        input->data[at] = byte;
    } else if (how == 3 && at < input->len) {
        g_byte_array_remove_range(input, at, 1 + pick(bench, input->len - at));
    } else if (how < 6 && bench->tokens->len) {
        size_t size;
        const void *token =
            g_bytes_get_data(bench->tokens->pdata[pick(bench, bench->tokens->len)], &size);
        if (pick(bench, 2))
            g_byte_array_remove_range(input, at, (guint)MIN(size, input->len - at));
        insert(input, at, token, size);
    } else {
        for (guint count = how == 7 ? 1 + pick(bench, 64) : 1; count > 0; count--)
            insert(input, at, &byte, 1);
    }
}

static GBytes *mutate(const Bench *bench)
{
    GByteArray *input =
        g_bytes_unref_to_array(g_bytes_ref(bench->queue->pdata[pick(bench, bench->queue->len)]));
    for (guint count = 1 + pick(bench, 4); count > 0; count--)
        mutate_once(bench, input);
    return g_byte_array_free_to_bytes(g_byte_array_set_size(input, MIN(input->len, INPUT_MAX)));
}

static const ArgValues *add_seed(const Bench *bench, GBytes *input)
{
    ArgValues *values = arg_values_decode(bench->point->spec, host_call_values(bench->call),
                                          g_bytes_get_data(input, NULL), g_bytes_get_size(input));
    if (values)
        g_ptr_array_add(bench->trial->seeds, g_bytes_new_take(values, arg_values_size(values)));
    return values;
}

/* A runner's executions have no reports, so the crash is repeated in a fresh host. */
static void add_crash(const Bench *bench, GBytes *input)
{
    const Point *point = bench->point;
    const ArgValues *values = add_seed(bench, input);
    g_autoptr(ExecResult) shadow =
        values ? shadow_run(point, bench->call, values, bench->task, NULL) : NULL;
    if (shadow && shadow->report && outcome_is_failure(shadow->outcome))
        g_ptr_array_add(bench->trial->crashes,
                        report_symbolize(shadow->report, target_program(point->target),
                                         target_symbolizer(point->target)));
}

static bool has_entered(const Bench *bench, const Function *function)
{
    for (guint i = 0; i < bench->entries->len; i++) {
        if (((const Function *)bench->entries->pdata[i])->id == function->id)
            return true;
    }
    return false;
}

/* Whether any block is new. */
static bool add_blocks(const Bench *bench, const ExecResult *shadow, bool *entered)
{
    const Program *program = target_program(bench->point->target);
    bool gained = false;
    for (guint i = 0; i < shadow->blocks->len; i++) {
        uint32_t block = g_array_index(shadow->blocks, uint32_t, i);
        const Function *function =
            program_function(program, program_block(program, block)->function);
        *entered |= function->first_block == block && has_entered(bench, function);
        if (function->is_library)
            gained |=
                g_hash_table_add(bench->trial->blocks, driver_trial_block_key(program, block));
    }
    return gained;
}

static bool run_input(Bench *bench, GBytes *input, GError **error)
{
    DriverTrial *trial = bench->trial;
    g_autoptr(ExecResult) shadow = runner_run_input(bench->runner, g_bytes_get_data(input, NULL),
                                                    g_bytes_get_size(input), error);
    if (!shadow)
        return false;
    bool entered = false, is_clean = shadow->outcome <= OUTCOME_SKIPPED;
    bool gained = add_blocks(bench, shadow, &entered);
    trial->runs++;
    trial->clean += is_clean;
    trial->entered += is_clean && entered;
    trial->paths += gained;
    bench->slow += shadow->outcome == OUTCOME_SLOW || shadow->outcome == OUTCOME_HUNG;
    if (gained && is_clean) {
        g_ptr_array_add(bench->queue, g_bytes_ref(input));
        add_seed(bench, input);
    }
    if (shadow->outcome == OUTCOME_CRASHED && trial->crashes->len < CRASHES_MAX &&
        g_hash_table_add(bench->signatures, GSIZE_TO_POINTER(shadow->signature)))
        add_crash(bench, input);
    return true;
}

static bool may_go_on(const Bench *bench)
{
    return bench->trial->runs - bench->trial->clean < FAILURES_MAX && bench->slow < SLOW_MAX;
}

/* Drivers of one library share their makers, and so the names of what those parse. */
static bool run_all(Bench *bench, const GPtrArray *seeds, GError **error)
{
    const ArgValues *host = host_call_values(bench->call);
    g_autoptr(GPtrArray) first = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_ptr_array_add(first, arg_values_encode(bench->point->spec, host, host));
    g_ptr_array_add(first, g_bytes_new_static("", 0));
    for (guint i = 0; i < first->len; i++)
        g_ptr_array_add(bench->queue, g_bytes_ref(first->pdata[i]));
    for (guint i = 0; i < seeds->len; i += seeds->len / BORROWED_MAX + 1)
        g_ptr_array_add(first, arg_values_encode(bench->point->spec, host,
                                                 g_bytes_get_data(seeds->pdata[i], NULL)));
    for (guint i = 0; i < first->len + RUNS && may_go_on(bench); i++) {
        g_autoptr(GBytes) input = i < first->len ? g_bytes_ref(first->pdata[i]) : mutate(bench);
        if (task_cancelled(bench->task, error) || !run_input(bench, input, error))
            return false;
    }
    return true;
}

DriverTrial *driver_trial_run(Point *point, const GPtrArray *entries, GPtrArray *seeds, Task *task,
                              GError **error)
{
    g_autoptr(Recording) recording = recording_new(point, NULL, task, error);
    const HostCall *call = recording ? recording->calls->pdata[0] : NULL;
    g_autoptr(Runner) runner = call ? runner_new(point, call, ENGINE_AUTO, task, error) : NULL;
    if (!runner)
        return NULL;
    runner_set_patience(runner, PATIENCE_US);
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
    Bench bench = {point, call, entries, task, runner, random, tokens, queue, signatures, 0, trial};
    if (!run_all(&bench, seeds, error))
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
