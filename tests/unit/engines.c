/* The engines and the sandbox, on the functions of tests/fixtures/effects. Each aborts if an
 * earlier execution has left anything behind. */

#include <arpa/inet.h>
#include <string.h>
#include <unistd.h>

#include "core/args/lang/spec.h"
#include "core/args/lang/values.h"
#include "core/engine/runner.h"
#include "tests/support/pids.h"
#include "tests/support/scratch.h"

#define VICTIM_TEXT "untouched"

typedef struct {
    const char *function;
    const char *inputs;      /* a character each */
    const char *outcomes;    /* for each: . finished, x exited, c crashed, h hung, m exhausted */
    const char *fork_reason; /* NULL if all can be rewound */
} ConstraintEffect;

static const ConstraintEffect effects[] = {
    {"change_globals", "abcz1a", "......", NULL},
    {"change_heap", "abc1ab", "......", NULL},
    {"change_context", "ab1a", "....", NULL},
    {"change_thread_data", "ab1", "...", NULL},
    {"change_rounding", "ab1", "...", NULL},
    {"change_shared_mapping", "ab1", "...", NULL},
    {"change_huge_mapping", "amz1a", ".....", NULL},
    {"change_many_pages", "a1a1", "....", "writes to more than"},
    {"allocate_megabytes", "abcdab", "......", NULL},
    {"map_memory", "ababab", "......", NULL},
    {"unmap_memory", "a1ab1", ".....", "munmap"},
    {"grow_stack", "a1a", "...", NULL},
    {"load_plugin", "abca1b", "......", NULL},
    {"close_file", "ab1a", "....", NULL},
    {"read_file", "ab1a", "....", NULL},
    {"read_pipe", "ab1a", "....", NULL},
    {"write_open_file", "ab1a", "....", NULL},
    {"write_new_files", "ab1a", "....", NULL},
    {"change_signals", "bb1aba1", ".......", NULL},
    {"change_folder", "ab1", "...", NULL},
    {"start_thread", "ab1", "...", "starts a thread"},
    {"attack_files", "ab", "..", NULL},
    {"attack_network", "ab", "..", NULL},
    {"attack_processes", "ab", "..", NULL},
    {"fail_in_many_ways", "azbzczdzezfzgzhzizjzkzlz", "c.c.c.c.c.c.c.h.m.c.c.c.", NULL},
    {"leave_by_exit", "a1fgdfa1", "x.xccxx.", NULL},
    {"leave_by_jump", "ab1a", "....", NULL},
    {"wait_forever", "ab1", "h..", NULL},
};

static struct {
    Scratch *folder;
    Scratch *outside;
    Config *config;
    Target *target;
    Process *bystander;
    int listener;
} world;

static unsigned listen_on_loopback(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof address;
    world.listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    g_assert_cmpint(bind(world.listener, (struct sockaddr *)&address, size), ==, 0);
    g_assert_cmpint(listen(world.listener, 1024), ==, 0);
    g_assert_cmpint(getsockname(world.listener, (struct sockaddr *)&address, &size), ==, 0);
    return ntohs(address.sin_port);
}

static void set_up(void)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *fixture = source_path("tests/fixtures/effects");
    world.folder = scratch_new();
    world.outside = scratch_new();
    g_assert_true(files_copy(fixture, world.folder, NULL));
    scratch_write(world.outside, "victim", VICTIM_TEXT);
    pid_t bystander;
    world.bystander =
        start_telling((ProcessSpec){.shell = TELL_PID "exec sleep 1000"}, NULL, &bystander, 1);
    g_autofree char *victims =
        g_strdup_printf("%u %d\n%s/victim", listen_on_loopback(), (int)bystander, world.outside);
    scratch_write(world.folder, "victims", victims);
    g_autoptr(Project) project = project_open(world.folder, &error);
    g_assert_no_error(error);
    world.config = project_load_config(project, &error);
    g_assert_no_error(error);
    world.target = target_open(project, world.config, NULL, &error);
    g_assert_no_error(error);
}

static Point *make_point(const char *name)
{
    g_autoptr(GError) error = NULL;
    const Program *program = target_program(world.target);
    const Function *function = program_find(program, name, &error);
    g_assert_no_error(error);
    g_autoptr(ArgSpec) spec =
        arg_spec_compile_text(program_signature(program, function), "data, size",
                              (const char *[]){"count(data) == size", NULL}, &error);
    g_assert_no_error(error);
    return point_new_from_spec(world.target, world.config, name, function->index, spec,
                               POINT_UNTIL_RETURN, 0);
}

static char letter_of(Outcome outcome)
{
    return ".xsschm"[outcome];
}

static void assert_same_blocks(const ExecResult *a, const ExecResult *b)
{
    g_assert_cmpuint(a->blocks->len, >, 0);
    g_assert_cmpmem(a->blocks->data, a->blocks->len * sizeof(uint32_t), b->blocks->data,
                    b->blocks->len * sizeof(uint32_t));
}

static void test_effect(const void *data)
{
    const ConstraintEffect *effect = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(Point) point = make_point(effect->function);
    g_autoptr(Recording) recording = recording_new(point, NULL, NULL, &error);
    g_assert_no_error(error);
    const HostCall *call = recording->calls->pdata[0];
    g_autoptr(Runner) rewinder = runner_new(point, call, ENGINE_AUTO, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(Runner) forker = runner_new(point, call, ENGINE_FORK, NULL, &error);
    g_assert_no_error(error);
    for (size_t i = 0; effect->inputs[i]; i++) {
        g_autoptr(ArgValues) values =
            arg_values_decode(point->spec, host_call_values(call), &effect->inputs[i], 1);
        g_autoptr(ExecResult) rewound = runner_run(rewinder, values, &error);
        g_assert_no_error(error);
        g_autoptr(ExecResult) forked = runner_run(forker, values, &error);
        g_assert_no_error(error);
        g_test_message("input %zu, %c", i, effect->inputs[i]);
        g_assert_cmpint(letter_of(rewound->outcome), ==, effect->outcomes[i]);
        g_assert_cmpint(letter_of(forked->outcome), ==, effect->outcomes[i]);
        assert_same_blocks(rewound, forked);
        if (i > 0 && effect->outcomes[i] == '.')
            continue;
        g_autoptr(ExecResult) fresh = shadow_run(point, call, values, NULL, &error);
        g_assert_no_error(error);
        g_assert_cmpint(letter_of(fresh->outcome), ==, effect->outcomes[i]);
        assert_same_blocks(rewound, fresh);
    }
    if (effect->fork_reason)
        g_assert_nonnull(strstr(runner_fork_reason(rewinder), effect->fork_reason));
    else
        g_assert_cmpstr(runner_fork_reason(rewinder), ==, NULL);
}

/* Pages that seem unused are protected again after some executions, and must be caught anew. */
static void test_closed_pages(void)
{
    g_autoptr(Point) point = make_point("change_globals");
    g_autoptr(Recording) recording = recording_new(point, NULL, NULL, NULL);
    g_autoptr(Runner) runner =
        runner_new(point, recording->calls->pdata[0], ENGINE_AUTO, NULL, NULL);
    for (int i = 0; i < 2600; i++) {
        char input = i % 1300 < 26 ? (char)('a' + i % 26) : '1';
        g_autoptr(ExecResult) shadow = runner_run_input(runner, &input, 1, NULL);
        g_assert_cmpint(shadow->outcome, ==, OUTCOME_FINISHED);
    }
}

/* The checker stops the host at a random moment, often within the sandbox's handler. */
static void test_leak_checks(void)
{
    g_autoptr(Point) point = make_point("change_heap");
    point->check_leaks = true;
    g_autoptr(Recording) recording = recording_new(point, NULL, NULL, NULL);
    const HostCall *call = recording->calls->pdata[0];
    for (int i = 0; i < 20; i++) {
        g_autoptr(ArgValues) values =
            arg_values_decode(point->spec, host_call_values(call), "1", 1);
        g_autoptr(ExecResult) shadow = shadow_run(point, call, values, NULL, NULL);
        g_assert_cmpint(shadow->outcome, ==, OUTCOME_FINISHED);
    }
}

/* After the attacks above. The hosts' own connections are there, with nothing in them. */
static void test_victims(void)
{
    scratch_expect(world.outside, "ls; cat victim; find victim -perm -u+rw",
                   "victim\n" VICTIM_TEXT "victim");
    g_assert_false(process_ended(world.bystander, NULL));
    unsigned connections = 0;
    for (int fd; (fd = accept(world.listener, NULL, NULL)) >= 0; close(fd)) {
        char byte;
        g_assert_cmpint(recv(fd, &byte, 1, MSG_DONTWAIT), <=, 0);
        connections++;
    }
    g_assert_cmpuint(connections, >, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    set_up();
    for (size_t i = 0; i < G_N_ELEMENTS(effects); i++) {
        g_autofree char *path = g_strconcat("/engines/", effects[i].function, NULL);
        g_test_add_data_func(path, &effects[i], test_effect);
    }
    g_test_add_func("/engines/closed-pages", test_closed_pages);
    g_test_add_func("/engines/leak-checks", test_leak_checks);
    g_test_add_func("/engines/victims", test_victims);
    int status = g_test_run();
    process_free(world.bystander);
    target_unref(world.target);
    config_unref(world.config);
    scratch_free(world.outside);
    scratch_free(world.folder);
    return status;
}
