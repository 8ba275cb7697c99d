#include "core/findings/replay/replay_setup.h"

#include "core/args/lang/spec.h"
#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/function_name.h"
#include "core/findings/record/group.h"
#include "core/findings/replay/cause.h"
#include "core/findings/replay/failing_allocation.h"
#include "core/findings/replay/fingerprint.h"
#include "core/findings/replay/guest.h"
#include "core/findings/replay/scalar.h"
#include "core/host/bypasses.h"

#include <string.h>

#define STEADY_RUNS 5
#define FLAKY_RUNS 10
#define HANG_RUNS 2

ReplaySetup *replay_setup_at(Point *point, const Rules *rules, const HostCall *call,
                             const Config *config, Task *task)
{
    const Program *program = target_program(point->target);
    ReplaySetup *setup = g_new0(ReplaySetup, 1);
    setup->config = config;
    setup->task = task;
    setup->point = point_ref(point);
    setup->rules = rules_copy(rules);
    setup->function = program_function(program, point->function);
    setup->signature = program_signature(program, setup->function);
    if (arg_spec_is_input(point->spec))
        setup->signature = arg_input_signature();
    setup->call = call;
    setup->exact = true;
    return setup;
}

ReplaySetup *replay_setup_with_bypasses(const ReplaySetup *setup, GArray *bypasses)
{
    g_autoptr(Point) point = point_with_bypasses(setup->point, bypasses);
    return replay_setup_at(point, setup->rules, setup->call, setup->config, setup->task);
}

static const Function *find_function(const Program *program, const FindingInput *input)
{
    const Function *function = program_find_id(program, input->function);
    if (!function)
        function = program_find(program, input->point, NULL);
    if (function)
        return function;
    /* Its file or its parameters may be others here. One of another class is not the same. */
    g_autoptr(FunctionName) name = function_name_parse(input->point);
    g_autofree char *scoped = g_strjoinv("::", name->parts);
    return program_find(program, scoped, NULL);
}

static bool check_sanitizer(const FindingInput *input, const Config *config, GError **error)
{
    const char *needed = NULL;
    if (input->report->class == CRASH_UNDEFINED)
        needed = "undefined";
    else if (input->report->class == CRASH_LEAK)
        needed = "leak";
    else if (input->report->class == CRASH_MEMORY && strstr(input->sanitizers, "address"))
        needed = "address";
    if (input->report->failed.number && !strstr(config_project(config)->sanitizers, "address"))
        needed = "address";
    if (!needed || strstr(config_project(config)->sanitizers, needed))
        return true;
    return error_set(error, VIVO_ERROR_USAGE,
                     "it was found with sanitizers = %s; add %s to that key in vivo.conf",
                     input->sanitizers, needed);
}

static Point *make_point(const FindingInput *input, const Rules *rules, Target *target,
                         const Function *function, const Config *config, GError **error)
{
    g_autoptr(ArgSpec) spec =
        rules_compile(rules, program_signature(target_program(target), function), error);
    if (!spec) {
        g_prefix_error(error, "the parameters of %s do not fit: ", input->point);
        return NULL;
    }
    Point *point =
        point_new_from_spec(target, config, input->point, function->index, spec,
                            point_until_of(rules->until.kind), (uint64_t)rules->until.time_us);
    /* Nobody else has the point yet. One that is still tagged has today's time limit. */
    if (!config_find_point(config, input->point))
        point->timeout_us = input->timeout_us;
    point->invented = input->invented;
    if (input->bypasses)
        point->bypasses = bypasses_load(target_program(target), input->bypasses, error);
    if (input->bypasses && !point->bypasses)
        g_clear_pointer(&point, point_unref);
    return point;
}

/* A value that has no place here is harmless only if it was the host's anyway. */
static bool check_places(const ReplaySetup *setup, const FindingInput *input, GError **error)
{
    const ArgValues *values = finding_input_values(input);
    g_autoptr(ArgValues) changed = arg_values_new();
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (!value.fuzzed || value_is_among(&value, finding_input_host_values(input)))
            continue;
        g_autoptr(ArgValues) earlier = changed;
        changed = arg_values_with(earlier, &value);
    }
    size_t lost = 0;
    g_free(arg_values_adapt(setup->point->spec, replay_setup_host_values(setup), changed, &lost));
    if (lost == 0)
        return true;
    return error_set(error, VIVO_ERROR_USAGE,
                     "the parameters of %s have no place for %zu of the values in `%s`",
                     input->point, lost, input->fuzz);
}

static bool find_call(ReplaySetup *setup, const FindingInput *input, GError **error)
{
    setup->recording = recording_new(setup->point, NULL, setup->task, error);
    if (!setup->recording)
        return false;
    g_autoptr(GPtrArray) calls = recording_calls_like(setup->recording, input->call, input->host);
    setup->call = calls->pdata[0];
    setup->exact = g_str_equal(setup->call->key, input->call);
    return true;
}

ReplaySetup *replay_setup_new(const FindingInput *input, const Rules *rules, Target *target,
                              const Config *config, Obstacle *obstacle, Task *task, GError **error)
{
    Obstacle ignored;
    if (!obstacle)
        obstacle = &ignored;
    *obstacle = OBSTACLE_NO_FUNCTION;
    const Function *function = find_function(target_program(target), input);
    if (!function) {
        error_set(error, VIVO_ERROR_USAGE, "the program has no function %s", input->point);
        return NULL;
    }
    *obstacle = OBSTACLE_SANITIZER;
    if (!check_sanitizer(input, config, error))
        return NULL;
    *obstacle = OBSTACLE_PARAMETERS;
    const Signature *signature = point_signature(target_program(target), function, error);
    if (!signature)
        return NULL;
    if (arg_list_is_input(input->fuzz))
        signature = arg_input_signature();
    g_autoptr(Rules) adapted = rules ? NULL : rules_adapt(input, signature);
    const Rules *used = rules ? rules : adapted;
    g_autoptr(Point) point = make_point(input, used, target, function, config, error);
    if (!point)
        return NULL;
    *obstacle = OBSTACLE_NOT_REACHED;
    g_autoptr(ReplaySetup) setup = replay_setup_at(point, used, NULL, config, task);
    if (!find_call(setup, input, error))
        return NULL;
    *obstacle = OBSTACLE_PARAMETERS;
    if (!rules && !check_places(setup, input, error))
        return NULL;
    *obstacle = OBSTACLE_NONE;
    return g_steal_pointer(&setup);
}

ReplaySetup *replay_setup_of_crash(const FindingInput *input, const Rules *rules, Target *target,
                                   const Config *config, ArgValues **values, Task *task,
                                   GError **error)
{
    g_autoptr(ReplaySetup) setup =
        replay_setup_new(input, rules, target, config, NULL, task, error);
    g_autoptr(Replay) replay = setup ? replay_setup_replay(setup, input, NULL, error) : NULL;
    if (!replay)
        return NULL;
    if (replay->verdict != VERDICT_SAME_CRASH) {
        error_set(error, VIVO_ERROR_ENVIRONMENT,
                  "the finding does not reproduce in the working tree (%s); check out a revision "
                  "that has it",
                  replay->reason);
        return NULL;
    }
    setup->crash = g_steal_pointer(&replay->report);
    g_autoptr(ArgValues) adapted = replay_setup_adapt(setup, finding_input_values(input));
    *values = arg_values_with_failing_allocation(adapted, setup->crash->failed.number);
    return g_steal_pointer(&setup);
}

void replay_setup_free(ReplaySetup *setup)
{
    if (!setup)
        return;
    report_free(setup->crash);
    g_clear_pointer(&setup->recording, recording_unref);
    rules_free(setup->rules);
    point_unref(setup->point);
    g_free(setup);
}

const Program *replay_setup_program(const ReplaySetup *setup)
{
    return target_program(setup->point->target);
}

const ArgValues *replay_setup_host_values(const ReplaySetup *setup)
{
    return host_call_values(setup->call);
}

RawContext replay_setup_raw(const ReplaySetup *setup)
{
    const AfterCall *after = &setup->call->after;
    unsigned calls_max = after->entry.address ? STREAM_PIECES_MAX : after->use.stream_calls;
    return (RawContext){setup->point->spec, replay_setup_host_values(setup), calls_max};
}

const GPtrArray *replay_setup_samples(const ReplaySetup *setup)
{
    return survey_samples(target_survey(setup->point->target), setup->function->index);
}

const Driver *replay_setup_driver(const ReplaySetup *setup)
{
    return target_driver(setup->point->target, setup->point->name);
}

ArgValues *replay_setup_adapt(const ReplaySetup *setup, const ArgValues *values)
{
    return arg_values_adapt(setup->point->spec, replay_setup_host_values(setup), values, NULL);
}

ArgValues *replay_setup_conform(const ReplaySetup *setup, const ArgValues *values)
{
    if (!values)
        return NULL;
    return arg_values_conform(setup->point->spec, replay_setup_host_values(setup), values);
}

static ReplayRun *run_on_heap(const ReplaySetup *setup, const ArgValues *values, Heap heap,
                              GError **error)
{
    ExecResult *result =
        shadow_run_on_heap(setup->point, setup->call, values, heap, setup->task, error);
    if (!result)
        return NULL;
    ReplayRun *run = g_new0(ReplayRun, 1);
    run->result = result;
    if (outcome_is_failure(result->outcome))
        run->report = report_symbolize(result->report, replay_setup_program(setup),
                                       target_symbolizer(setup->point->target));
    if (run->report)
        cause_note(&run->report, setup->point, values);
    if (run->report && heap == HEAP_ARENA)
        report_note_arena(&run->report);
    if (run->report && (guest_failure_is_ordinary(setup->point, result, run->report) ||
                        failing_allocation_excuses(run->report))) {
        g_clear_pointer(&run->report, report_free);
        run->host_gave_up = true;
        result->outcome = OUTCOME_FINISHED;
    }
    return run;
}

ReplayRun *replay_setup_run(const ReplaySetup *setup, const ArgValues *values, GError **error)
{
    g_autoptr(ReplayRun) plain = run_on_heap(setup, values, HEAP_SANITIZER, error);
    bool has_arena =
        !setup->call->threaded && strstr(config_project(setup->config)->sanitizers, "address");
    if (!plain || plain->report || plain->host_gave_up || !has_arena)
        return g_steal_pointer(&plain);
    g_autoptr(ReplayRun) in_arena = run_on_heap(setup, values, HEAP_ARENA, NULL);
    if (in_arena && (in_arena->result->outcome == OUTCOME_CRASHED || in_arena->host_gave_up))
        return g_steal_pointer(&in_arena);
    return g_steal_pointer(&plain);
}

Heap replay_heap_of(const Report *report)
{
    return report->from_arena ? HEAP_ARENA : HEAP_SANITIZER;
}

void replay_run_free(ReplayRun *run)
{
    if (!run)
        return;
    exec_result_free(run->result);
    report_free(run->report);
    g_free(run);
}

static void note_point(FindingInput *input, const ReplaySetup *setup)
{
    input->point = g_strdup(setup->point->name);
    input->function = setup->function->id;
    input->fuzz = g_strdup(setup->rules->fuzz);
    input->require = g_strdupv(setup->rules->require);
    input->parameters = g_new0(char *, setup->signature->n_params + 1);
    for (size_t i = 0; i < setup->signature->n_params; i++)
        input->parameters[i] = g_strdup(setup->signature->params[i].name);
    input->until = setup->rules->until;
    input->timeout_us = setup->point->timeout_us;
    input->sanitizers = g_strdup(config_project(setup->config)->sanitizers);
    input->invented = setup->point->invented;
    input->build = workspace_stamp(target_workspace(setup->point->target));
    input->rules = rules_hash(setup->rules);
    const GArray *bypasses = setup->point->bypasses;
    if (bypasses) {
        input->needs_bypass = bypasses_format_places(replay_setup_program(setup), bypasses);
        input->bypasses = bypasses_save(replay_setup_program(setup), bypasses);
    }
}

/* A point in a program's own code makes that the subject. An input point is only a way in,
 * and so is the main function of a host that crashes by itself. */
static bool tests_a_library(const ReplaySetup *setup)
{
    const Program *program = replay_setup_program(setup);
    if (!arg_spec_is_input(setup->point->spec) &&
        !g_str_equal(setup->rules->fuzz, FINDING_FUZZES_NOTHING))
        return setup->function->is_library;
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        if (program_function(program, i)->is_library)
            return true;
    }
    return false;
}

FindingInput *replay_setup_input(const ReplaySetup *setup, const ArgValues *values,
                                 const ReplayRun *run)
{
    FindingInput *input = g_new0(FindingInput, 1);
    note_point(input, setup);
    input->call = g_strdup(setup->call->key);
    input->host = g_strdup(setup->call->host);
    input->host_stack = g_strdup(setup->call->stack ? setup->call->stack : "");
    input->input_path = g_strdup(setup->call->input);
    input->host_values = g_bytes_ref(setup->call->values);
    /* A replay may have had to fail another allocation. */
    ArgValues *kept = run ? arg_values_with_failing_allocation(values, run->report->failed.number)
                          : arg_values_copy(values);
    input->values = g_bytes_new_take(kept, arg_values_size(kept));

    const char *text = run ? run->report->text : "";
    input->report = report_parse(text, strlen(text));
    input->reproduced = run != NULL;
    input->runs = 1;
    if (run && run->result->inexact_call[0])
        input->inexact_call = g_strdup(run->result->inexact_call);
    /* Leaks are always found after the return, so that says nothing about them. */
    input->after_return = run && run->result->after_return && input->report->class != CRASH_LEAK;
    input->in_host = guest_has_crashed(input->report) && tests_a_library(setup);
    input->fingerprint = fingerprint_take(input, setup->point->target, setup->config);
    input->last_command = input->fingerprint.command;

    ConstraintChecker checker = {setup->rules, setup->signature, setup->point->spec, NULL};
    input->excluded_by =
        constraint_check_values(&checker, NULL, replay_setup_host_values(setup), values);
    return input;
}

static unsigned runs_wanted(const FindingInput *input)
{
    if (input->report->class == CRASH_HANG)
        return HANG_RUNS;
    return input->reproduced == input->runs ? STEADY_RUNS : FLAKY_RUNS;
}

void replay_setup_confirm(const ReplaySetup *setup, FindingInput *input)
{
    while (input->runs < runs_wanted(input) && !task_cancelled(setup->task, NULL)) {
        g_autoptr(ReplayRun) run =
            run_on_heap(setup, finding_input_values(input), replay_heap_of(input->report), NULL);
        input->runs++;
        if (run && run->report &&
            group_same_crash(input->report, run->report, replay_setup_program(setup)))
            input->reproduced++;
    }
}
