#include "core/findings/scene.h"

#include "core/args/lang/spec.h"
#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/findings/group.h"
#include "core/findings/scalar.h"

#include <string.h>

#define STEADY_RUNS 5
#define FLAKY_RUNS 10
#define HANG_RUNS 2

Scene *scene_at(Point *point, const Rules *rules, const Call *call, const Config *config,
                Task *task)
{
    const Program *program = target_program(point->target);
    Scene *scene = g_new0(Scene, 1);
    scene->config = config;
    scene->task = task;
    scene->point = point_ref(point);
    scene->rules = rules_new(rules->fuzz, (const char *const *)rules->require, rules->until);
    scene->function = program_function(program, point->function);
    scene->signature = program_signature(program, scene->function);
    scene->call = call;
    scene->exact = true;
    return scene;
}

static const Function *find_function(const Program *program, const FindingInput *input)
{
    const Function *function = program_find_id(program, input->function);
    if (!function)
        function = program_find(program, input->point, NULL);
    return function ? function : program_find(program, finding_input_function(input), NULL);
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
    if (!needed || strstr(config_project(config)->sanitizers, needed))
        return true;
    return error_set(error, VIVO_ERROR_USAGE,
                     "it was found with sanitizers = %s; add %s to that key in vivo.conf",
                     input->sanitizers, needed);
}

static Point *make_point(const FindingInput *input, const Rules *rules, Target *target,
                         const Function *function, const Config *config, GError **error)
{
    static const PointUntil untils[] = {
        [CONFIG_UNTIL_RETURN] = POINT_UNTIL_RETURN,
        [CONFIG_UNTIL_EXIT] = POINT_UNTIL_EXIT,
        [CONFIG_UNTIL_TIME] = POINT_UNTIL_TIME,
    };
    g_autoptr(ArgSpec) spec =
        rules_compile(rules, program_signature(target_program(target), function), error);
    if (!spec) {
        g_prefix_error(error, "the parameters of %s do not fit: ", input->point);
        return NULL;
    }
    Point *point = point_new_from_spec(target, config, input->point, function->index, spec,
                                       untils[rules->until.kind % G_N_ELEMENTS(untils)],
                                       (uint64_t)rules->until.time_us);
    /* Nobody else has the point yet. One that is still tagged has today's time limit. */
    if (!config_find_point(config, input->point))
        point->timeout_us = input->timeout_us;
    point->invented = input->invented;
    return point;
}

/* A value that has no place here is harmless only if it was the host's anyway. */
static bool check_places(const Scene *scene, const FindingInput *input, GError **error)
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
    g_free(arg_values_adapt(scene->point->spec, scene_host_values(scene), changed, &lost));
    return !lost || error_set(error, VIVO_ERROR_USAGE,
                              "the parameters of %s have no place for %zu of the values in `%s`",
                              input->point, lost, input->fuzz);
}

static bool find_call(Scene *scene, const FindingInput *input, GError **error)
{
    scene->recording = recording_new(scene->point, NULL, scene->task, error);
    if (!scene->recording)
        return false;
    g_autoptr(GPtrArray) calls = recording_calls_like(scene->recording, input->call, input->host);
    scene->call = calls->pdata[0];
    scene->exact = g_str_equal(scene->call->key, input->call);
    return true;
}

Scene *scene_new(const FindingInput *input, const Rules *rules, Target *target,
                 const Config *config, Obstacle *obstacle, Task *task, GError **error)
{
    Obstacle ignored;
    obstacle = obstacle ? obstacle : &ignored;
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
    g_autoptr(Rules) adapted = rules ? NULL : rules_adapt(input, signature);
    g_autoptr(Point) point =
        make_point(input, rules ? rules : adapted, target, function, config, error);
    if (!point)
        return NULL;
    *obstacle = OBSTACLE_NOT_REACHED;
    g_autoptr(Scene) scene = scene_at(point, rules ? rules : adapted, NULL, config, task);
    if (!find_call(scene, input, error))
        return NULL;
    *obstacle = OBSTACLE_PARAMETERS;
    if (!rules && !check_places(scene, input, error))
        return NULL;
    *obstacle = OBSTACLE_NONE;
    return g_steal_pointer(&scene);
}

Scene *scene_of_crash(const FindingInput *input, const Rules *rules, Target *target,
                      const Config *config, ArgValues **values, Task *task, GError **error)
{
    g_autoptr(Scene) scene = scene_new(input, rules, target, config, NULL, task, error);
    g_autoptr(Replay) replay = scene ? scene_replay(scene, input, NULL, error) : NULL;
    if (!replay)
        return NULL;
    if (replay->verdict != VERDICT_SAME_CRASH) {
        error_set(error, VIVO_ERROR_ENVIRONMENT,
                  "the finding does not reproduce in the working tree (%s); check out a revision "
                  "that has it",
                  replay->reason);
        return NULL;
    }
    scene->crash = g_steal_pointer(&replay->report);
    *values = scene_adapt(scene, finding_input_values(input));
    return g_steal_pointer(&scene);
}

void scene_free(Scene *scene)
{
    if (!scene)
        return;
    report_free(scene->crash);
    g_clear_pointer(&scene->recording, recording_unref);
    rules_free(scene->rules);
    point_unref(scene->point);
    g_free(scene);
}

const Program *scene_program(const Scene *scene)
{
    return target_program(scene->point->target);
}

const ArgValues *scene_host_values(const Scene *scene)
{
    return call_values(scene->call);
}

const Driver *scene_driver(const Scene *scene)
{
    return target_driver(scene->point->target, scene->point->name);
}

ArgValues *scene_adapt(const Scene *scene, const ArgValues *values)
{
    return arg_values_adapt(scene->point->spec, scene_host_values(scene), values, NULL);
}

ArgValues *scene_conform(const Scene *scene, const ArgValues *values)
{
    return values ? arg_values_conform(scene->point->spec, scene_host_values(scene), values) : NULL;
}

Trial *scene_run(const Scene *scene, const ArgValues *values, GError **error)
{
    Shadow *shadow = shadow_run(scene->point, scene->call, values, scene->task, error);
    if (!shadow)
        return NULL;
    Trial *trial = g_new0(Trial, 1);
    trial->shadow = shadow;
    if (outcome_is_failure(shadow->outcome))
        trial->report = report_symbolize(shadow->report, scene_program(scene),
                                         target_symbolizer(scene->point->target));
    return trial;
}

void trial_free(Trial *trial)
{
    if (!trial)
        return;
    shadow_free(trial->shadow);
    report_free(trial->report);
    g_free(trial);
}

static void note_point(FindingInput *input, const Scene *scene)
{
    input->point = g_strdup(scene->point->name);
    input->function = scene->function->id;
    input->fuzz = g_strdup(scene->rules->fuzz);
    input->require = g_strdupv(scene->rules->require);
    input->parameters = g_new0(char *, scene->signature->n_params + 1);
    for (size_t i = 0; i < scene->signature->n_params; i++)
        input->parameters[i] = g_strdup(scene->signature->params[i].name);
    input->until = scene->rules->until;
    input->timeout_us = scene->point->timeout_us;
    input->sanitizers = g_strdup(config_project(scene->config)->sanitizers);
    input->invented = scene->point->invented;
    input->build = workspace_stamp(target_workspace(scene->point->target));
    input->rules = rules_hash(scene->rules);
}

FindingInput *scene_input(const Scene *scene, const ArgValues *values, const Trial *trial)
{
    FindingInput *input = g_new0(FindingInput, 1);
    note_point(input, scene);
    input->call = g_strdup(scene->call->key);
    input->host = g_strdup(scene->call->host);
    input->host_stack = g_strdup(scene->call->stack ? scene->call->stack : "");
    input->host_values = g_bytes_ref(scene->call->values);
    input->values = g_bytes_new(values, arg_values_size(values));

    const char *text = trial ? trial->report->text : "";
    input->report = report_parse(text, strlen(text));
    input->reproduced = trial != NULL;
    input->runs = 1;
    /* Leaks are always found after the return, so that says nothing about them. */
    input->after_return =
        trial && trial->shadow->after_return && input->report->class != CRASH_LEAK;
    const Frame *place = report_place(input->report);
    input->in_host = place && place->owner == FRAME_HOST && scene->function->is_library;

    Judge judge = {scene->rules, scene->signature, scene->point->spec, NULL};
    input->excluded_by = judge_values(&judge, NULL, scene_host_values(scene), values);
    return input;
}

void scene_confirm(const Scene *scene, FindingInput *input)
{
    bool hang = input->report->class == CRASH_HANG;
    while (!task_cancelled(scene->task, NULL)) {
        unsigned wanted = input->reproduced == input->runs ? STEADY_RUNS : FLAKY_RUNS;
        if (input->runs >= (hang ? HANG_RUNS : wanted))
            break;
        g_autoptr(Trial) trial = scene_run(scene, finding_input_values(input), NULL);
        input->runs++;
        input->reproduced += trial && trial->report &&
                             group_same_crash(input->report, trial->report, scene_program(scene));
    }
}
