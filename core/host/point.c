#include "core/host/point.h"

#include <string.h>

#include "core/args/failing.h"
#include "core/args/lang/spec.h"
#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/syntax.h"

static void point_seal(Point *point)
{
    uint64_t facts[] = {program_function(target_program(point->target), point->function)->id,
                        point->until,
                        point->until_us,
                        point->timeout_us,
                        point->memory_limit,
                        point->check_leaks};
    point->digest = hash_bytes(arg_spec_hash(point->spec), facts, sizeof facts);
}

Point *point_new_from_spec(Target *target, const Config *config, const char *name,
                           uint32_t function, const ArgSpec *spec, PointUntil until,
                           uint64_t until_us)
{
    const ConfigProject *project = config_project(config);
    const ConfigPoint *tagged = config_find_point(config, name);
    const Driver *driver = target_driver(target, name);
    Point *point = g_atomic_rc_box_new(Point);
    *point = (Point){
        .target = target_ref(target),
        .name = g_strdup(name),
        .function = function,
        .spec = g_memdup2(spec, arg_spec_size(spec)),
        .until = until,
        .until_us = until_us,
        .timeout_us = (uint64_t)(tagged ? tagged->timeout_us : project->timeout_us),
        .memory_limit = project->memory_bytes,
        /* A driver leaves alone what it may not own, and the rewind releases that. */
        .check_leaks = !driver && strstr(project->sanitizers, "leak") != NULL,
        .invented = driver && driver->is_lazy,
    };
    point_seal(point);
    return point;
}

Point *point_with_bypasses(const Point *point, GArray *bypasses)
{
    Point *copy = g_atomic_rc_box_dup(sizeof *point, (Point *)point);
    target_ref(copy->target);
    copy->name = g_strdup(point->name);
    copy->spec = g_memdup2(point->spec, arg_spec_size(point->spec));
    copy->bypasses = bypasses ? g_array_ref(bypasses) : NULL;
    return copy;
}

PointUntil point_until_of(ConfigUntilKind kind)
{
    static const PointUntil untils[] = {
        [CONFIG_UNTIL_RETURN] = POINT_UNTIL_RETURN,
        [CONFIG_UNTIL_TIME] = POINT_UNTIL_TIME,
        [CONFIG_UNTIL_EXIT] = POINT_UNTIL_EXIT,
        [CONFIG_UNTIL_LAST_USE] = POINT_UNTIL_LAST_USE,
    };
    return kind < G_N_ELEMENTS(untils) ? untils[kind] : POINT_UNTIL_RETURN;
}

bool point_runs_on(const Point *point)
{
    return point->until != POINT_UNTIL_RETURN;
}

bool point_follows_host(const Point *point)
{
    return point->until == POINT_UNTIL_LAST_USE || arg_spec_is_input(point->spec) ||
           arg_spec_is_stream(point->spec);
}

const Signature *point_signature(const Program *program, const Function *function, GError **error)
{
    if (function->exempt) {
        error_set(error, VIVO_ERROR_USAGE,
                  "%s cannot be a point: %s; tag one of its callers or callees instead",
                  function->display_name, function->exempt);
        return NULL;
    }
    const Signature *signature = program_signature(program, function);
    if (!signature)
        error_set(error, VIVO_ERROR_ENVIRONMENT,
                  "the build has left no debug information on %s; take `strip` and `-s` out of it",
                  function->display_name);
    return signature;
}

static ArgSpec *compile(const Signature *signature, const ConfigPoint *tagged, GError **error)
{
    g_autofree ArgLine *require = g_new(ArgLine, tagged->require.count + 1);
    for (size_t i = 0; i < tagged->require.count; i++)
        require[i] = (ArgLine){tagged->require.items[i].text, tagged->require.items[i].line};
    ArgSource source = {
        CONFIG_FILE_NAME, {tagged->fuzz.text, tagged->fuzz.line}, require, tagged->require.count};
    if (!source.fuzz.text)
        source.fuzz = (ArgLine){"", tagged->line};
    return arg_spec_compile(signature, &source, NULL, error);
}

static void refuse_driver(const Driver *driver, const ConfigPoint *tagged, GError **error)
{
    if (g_str_has_prefix(driver->failure, CONFIG_FILE_NAME))
        error_set(error, VIVO_ERROR_USAGE, "%s", driver->failure);
    else
        error_set(error, VIVO_ERROR_USAGE,
                  CONFIG_FILE_NAME
                  ":%u: %s; mend the `driver` lines of %s, or untag it and run `vivo synth` again",
                  tagged->line, driver->failure, driver->name);
}

Point *point_new(Target *target, const Config *config, const char *name, GError **error)
{
    const ConfigPoint *tagged = config_find_point(config, name);
    if (!tagged) {
        g_autofree char *word = syntax_shell_word(name);
        error_set(error, VIVO_ERROR_USAGE, "%s is not a point; tag it with `vivo tag %s`", name,
                  word);
        return NULL;
    }
    const Driver *driver = target_driver(target, name);
    if (driver && driver->failure) {
        refuse_driver(driver, tagged, error);
        return NULL;
    }
    const Function *function = program_find(target_program(target), name, error);
    const Signature *signature =
        function ? point_signature(target_program(target), function, error) : NULL;
    if (!signature) {
        g_prefix_error(error, CONFIG_FILE_NAME ":%u: ", tagged->line);
        return NULL;
    }
    g_autoptr(ArgSpec) spec = compile(signature, tagged, error);
    if (!spec)
        return NULL;
    arg_spec_set_fails_allocations(spec, tagged->faults == CONFIG_FAULTS_ALLOCATIONS);
    return point_new_from_spec(target, config, name, function->index, spec,
                               point_until_of(tagged->until.kind), (uint64_t)tagged->until.time_us);
}

Point *point_ref(Point *point)
{
    return g_atomic_rc_box_acquire(point);
}

static void point_clear(void *data)
{
    Point *point = data;
    target_unref(point->target);
    g_free(point->name);
    g_free(point->spec);
    g_clear_pointer(&point->bypasses, g_array_unref);
}

void point_unref(Point *point)
{
    if (point)
        g_atomic_rc_box_release_full(point, point_clear);
}
