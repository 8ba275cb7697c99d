/* The sandbox against the kernel. The build of tests/fixtures/kernel runs each of its checks by
 * itself and writes down the answers; in a shadow execution a check aborts if it gets others. */

#include <string.h>

#include "core/args/lang/spec.h"
#include "core/args/lang/values.h"
#include "core/engine/runner.h"
#include "tests/support/scratch.h"

/* Enough executions for libc's calls to get shortcuts; and a few, for checks that take time. */
#define MANY 40
#define FEW 3

typedef struct {
    const char *name;
    int rewinds;              /* 0 if it cannot be rewound */
    const char *inexact_call; /* NULL if all answers are the kernel's */
} Check;

static const Check checks[] = {
    {"reading_and_writing", MANY, NULL},
    {"large_and_sparse_files", FEW, NULL},
    {"bad_addresses", MANY, NULL},
    {"duplicates", MANY, NULL},
    {"inherited_descriptors", MANY, NULL},
    {"modes_and_times", MANY, NULL},
    {"links_and_renaming", MANY, NULL},
    {"folders", MANY, NULL},
    {"working_folder", MANY, NULL},
    {"copies_between_descriptors", MANY, NULL},
    {"mapped_files", MANY, NULL},
    {"devices", MANY, NULL},
    {"locks_and_attributes", MANY, NULL},
    {"pipes_and_sockets", MANY, NULL},
    {"timed_waits", FEW, NULL},
    {"alarms", FEW, NULL},
    {"interrupted_waits", FEW, NULL},
    {"posix_timers", FEW, NULL},
    {"blocked_signals", MANY, NULL},
    {"settings", MANY, NULL},
    {"threads", 0, NULL},
    {"library_calls", FEW, NULL},
    {"random_file_operations", FEW, NULL},
    {"network_socket", FEW, "socket"},
    {"child_process", FEW, "clone"},
    {"symbolic_link", FEW, "symlink"},
    {"unknown_call", FEW, "number 135"},
};

static struct {
    Scratch *folder;
    Config *config;
    Target *target;
    Point *point;
    Recording *recording;
    const HostCall *call;
    Runner *runner; /* for all checks, so that each also meets what the others have left */
} world;

static void set_up(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *fixture = source_path("tests/fixtures/kernel");
    world.folder = scratch_new();
    g_assert_true(files_copy(fixture, world.folder, NULL));
    g_autoptr(Project) project = project_open(world.folder, &error);
    g_assert_no_error(error);
    world.config = project_load_config(project, &error);
    g_assert_no_error(error);
    world.target = target_open(project, world.config, NULL, &error);
    g_assert_no_error(error);
    const Program *program = target_program(world.target);
    const Function *function = program_find(program, "compare", &error);
    g_assert_no_error(error);
    g_autoptr(ArgSpec) spec = arg_spec_compile_text(program_signature(program, function), "name",
                                                    (const char *[]){"string(name)", NULL}, &error);
    g_assert_no_error(error);
    world.point = point_new_from_spec(world.target, world.config, "compare", function->index, spec,
                                      POINT_UNTIL_RETURN, 0);
    world.recording = recording_new(world.point, NULL, NULL, &error);
    g_assert_no_error(error);
    world.call = world.recording->calls->pdata[0];
    world.runner = runner_new(world.point, world.call, ENGINE_AUTO, NULL, &error);
    g_assert_no_error(error);
}

static void assert_as_expected(const Check *check, const ExecResult *result)
{
    g_assert_cmpstr(result->inexact_call, ==, check->inexact_call ? check->inexact_call : "");
    g_assert_cmpint(result->outcome, ==, check->inexact_call ? OUTCOME_CRASHED : OUTCOME_FINISHED);
}

static void test_check(const void *data)
{
    const Check *check = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(ArgValues) values = arg_values_decode(world.point->spec, host_call_values(world.call),
                                                    check->name, strlen(check->name));
    g_autoptr(ExecResult) fresh = shadow_run(world.point, world.call, values, NULL, &error);
    g_assert_no_error(error);
    if (!check->inexact_call && fresh->outcome != OUTCOME_FINISHED)
        g_printerr("%s", fresh->report);
    assert_as_expected(check, fresh);
    for (int i = 0; i < check->rewinds; i++) {
        g_autoptr(ExecResult) rewound = runner_run(world.runner, values, &error);
        g_assert_no_error(error);
        assert_as_expected(check, rewound);
    }
    g_assert_cmpstr(runner_fork_reason(world.runner), ==, NULL);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    set_up();
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autofree char *path = g_strconcat("/sandbox/", checks[i].name, NULL);
        g_test_add_data_func(path, &checks[i], test_check);
    }
    int status = g_test_run();
    runner_free(world.runner);
    recording_unref(world.recording);
    point_unref(world.point);
    target_unref(world.target);
    config_unref(world.config);
    scratch_free(world.folder);
    return status;
}
