#include "core/base/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "tests/support/pids.h"
#include "tests/support/scratch.h"

/* A process that outlives its shell and leaves its session. It tells its pid on descriptor 7. */
#define DAEMON "setsid sh -c 'echo $$ >&7; exec tail -f /dev/null' &"
#define FOREVER "tail -f /dev/null"

static void expect_output(ProcessSpec spec, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *output = NULL;
    ProcessStatus status;
    process_run(&spec, NULL, &status, &output, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(output, ==, expected);
    g_assert_true(process_status_ok(&status));
}

static bool exists(pid_t pid)
{
    return kill(pid, 0) == 0;
}

static void test_a_command_gets_its_environment_and_limits(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *input = scratch_path(folder, "input");
    scratch_write(folder, "input", "typed\n");
    expect_output((ProcessSpec){.shell = "cat; echo $A ${B-unset} $C >&2; pwd",
                                .cwd = "/usr",
                                .stdin_path = input,
                                .env = (const char *[]){"A=1", "B=2", NULL},
                                .extra_env = (const char *[]){"B", "C=x=y", NULL}},
                  "typed\n1 unset x=y\n/usr\n");
    expect_output((ProcessSpec){.argv = (const char *[]){"echo", "$HOME *", NULL}}, "$HOME *\n");
    expect_output((ProcessSpec){.shell = "ulimit -c; ulimit -s",
                                .no_core_dumps = true,
                                .stack_limit = 1 << 20},
                  "0\n1024\n");
    expect_output(
        (ProcessSpec){.argv = (const char *[]){"grep", "SigBlk", "/proc/self/status", NULL}},
        "SigBlk:\t0000000000000000\n");
}

static void test_only_the_given_descriptors_are_passed(void)
{
    g_auto(AutoFd) stray = open("/dev/null", O_RDONLY);
    g_auto(AutoFd) zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    g_auto(AutoFd) full = open("/dev/full", O_RDONLY | O_CLOEXEC);
    g_autofree char *command =
        g_strdup_printf("cd /proc/$$/fd; readlink %d %d 198; test ! -e %d", zero, full, stray);
    const ProcessFd swapped[] = {{zero, full}, {full, zero}, {zero, 198}};
    expect_output((ProcessSpec){.shell = command, .fds = swapped, .fd_count = 3},
                  "/dev/full\n/dev/zero\n/dev/zero\n");
}

static void test_every_ending_is_described(void)
{
    static const char *const cases[][2] = {{"exit 3", "exited with status 3"},
                                           {"kill -SEGV $$", "was killed by SIGSEGV"},
                                           {"kill -KILL 0", "was killed by SIGKILL"},
                                           {FOREVER, "ran out of time"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ProcessStatus status;
        ProcessSpec spec = {
            .shell = cases[i][0], .no_core_dumps = true, .timeout_us = i == 3 ? 20000 : 0};
        g_assert_true(process_run(&spec, NULL, &status, NULL, NULL));
        g_autofree char *ending = process_status_describe(&status);
        g_assert_cmpstr(ending, ==, cases[i][1]);
        g_assert_false(process_status_ok(&status));
    }
}

static void test_a_failure_to_start_is_explained(void)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(
        process_start(&(ProcessSpec){.argv = (const char *[]){"no-such", NULL}}, NULL, &error));
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "cannot run no-such: No such file");
    g_clear_error(&error);
    g_assert_null(process_start(&(ProcessSpec){.shell = "true", .cwd = "/no/such"}, NULL, &error));
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "cannot enter the folder /no/such");
}

static void collect_line(G_GNUC_UNUSED TaskEvent event, const char *text, void *lines)
{
    g_string_append_printf(lines, "<%s>", text);
}

static void test_output_is_logged_reported_and_bounded(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *log = scratch_path(folder, "log");
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(Task) task = task_new(collect_line, lines);
    ProcessSpec spec = {
        .shell = "echo a; echo; printf b >&2", .output_path = log, .report_output = true};
    g_assert_true(process_run(&spec, task, NULL, NULL, NULL));
    g_assert_cmpstr(lines->str, ==, "<a><><b>");
    scratch_expect(folder, "cat log", "a\n\nb");

    g_autofree char *flood = scratch_output(folder, "head -c 20000000 /dev/zero; echo end");
    g_assert_cmpuint(strlen(flood), <=, 16 << 20);
    g_assert_true(g_str_has_suffix(flood, " end\n"));
}

static void test_cancelling_ends_all_descendants(void)
{
    g_autoptr(Task) task = task_new(NULL, NULL);
    g_autoptr(GError) error = NULL;
    pid_t daemon;
    g_autoptr(Process) process =
        start_telling((ProcessSpec){.shell = DAEMON FOREVER}, task, &daemon, 1);
    task_cancel(task);
    g_assert_false(process_wait(process, NULL, &error));
    g_assert_error(error, VIVO_ERROR, VIVO_ERROR_CANCELLED);
    g_assert_false(exists(daemon));
}

static void test_descendants(const void *linger)
{
    pid_t pids[2];
    ProcessSpec spec = {.shell = TELL_PID DAEMON FOREVER, .linger = linger != NULL};
    g_autoptr(Process) process = start_telling(spec, NULL, pids, 2);
    pid_t shell = pids[0], daemon = pids[1];
    g_assert_false(process_ended(process, NULL));
    kill(shell, SIGKILL);
    g_assert_true(process_wait(process, NULL, NULL));
    struct pollfd end = {process_end_fd(process), POLLIN, 0};
    g_assert_cmpint(poll(&end, 1, -1), ==, 1);
    g_assert_true(end.revents & POLLIN);
    g_assert_cmpint(exists(daemon), ==, spec.linger);
    process_stop(process, 0, NULL);
    g_assert_false(exists(daemon));
}

static void test_a_stop_kills_after_the_grace_period(void)
{
    pid_t pid;
    ProcessStatus status;
    const char *polite = "trap 'exit 5' TERM; " DAEMON " wait";
    g_autoptr(Process) willing = start_telling((ProcessSpec){.shell = polite}, NULL, &pid, 1);
    process_stop(willing, 60 * G_USEC_PER_SEC, &status);
    g_assert_cmpint(status.exit_code, ==, 5);

    const char *deaf = "trap '' TERM; echo $$ >&7; " FOREVER;
    g_autoptr(Process) stubborn = start_telling((ProcessSpec){.shell = deaf}, NULL, &pid, 1);
    process_stop(stubborn, 20000, &status);
    g_assert_cmpint(status.signal, ==, SIGKILL);
}

static void test_pruning_spares_the_survivor(void)
{
    pid_t pids[3]; /* a bystander, the survivor, and the survivor's child */
    const char *command =
        FOREVER " & echo $! >&7; sh -c 'echo $$ >&7; " FOREVER " & echo $! >&7; wait'; true";
    g_autoptr(Process) process =
        start_telling((ProcessSpec){.shell = command, .linger = true}, NULL, pids, 3);
    process_prune(process, pids[1]);
    g_assert_true(process_ended(process, NULL));
    g_assert_false(exists(pids[0]));
    g_assert_true(exists(pids[1]) && exists(pids[2]));
    process_stop(process, 0, NULL);
    g_assert_false(exists(pids[1]) || exists(pids[2]));
}

static void test_nothing_outlives_a_killed_parent(void)
{
    g_autoptr(Scratch) temp = scratch_new();
    scratch_run(temp, "mkdir -p a/b && chmod 0 a");
    int ends[2];
    g_assert_no_errno(pipe2(ends, O_CLOEXEC));
    pid_t parent = fork();
    if (parent == 0) {
        ProcessFd fd = {ends[1], 7};
        process_start(
            &(ProcessSpec){.shell = DAEMON FOREVER, .fds = &fd, .fd_count = 1, .temp_folder = temp},
            NULL, NULL);
        close(ends[1]);
        pause();
    }
    close(ends[1]);
    pid_t daemon = read_pid(ends[0]);
    close(ends[0]);
    kill(parent, SIGKILL);
    waitpid(parent, NULL, 0);
    while (access(temp, F_OK) == 0)
        g_usleep(1000);
    g_assert_false(exists(daemon));
}

/* `finder` is a command that prints the pid of the keeper or of its guard. */
static void test_killed_keeper(const void *finder)
{
    g_autoptr(Scratch) temp = scratch_new();
    g_autofree char *command =
        g_strdup_printf("%s >&7; " TELL_PID "(" DAEMON "); " FOREVER, (char *)finder);
    pid_t pids[3];
    ProcessSpec spec = {.shell = command, .temp_folder = temp};
    g_autoptr(Process) process = start_telling(spec, NULL, pids, 3);
    kill(pids[0], SIGKILL);
    ProcessStatus status;
    g_assert_true(process_wait(process, &status, NULL));
    g_assert_cmpint(status.signal, ==, SIGKILL);
    g_assert_false(exists(pids[1]) || exists(pids[2]));
    while (access(temp, F_OK) == 0)
        g_usleep(1000);
}

/* This program as a command: it makes a segment, prints its id, and ends by that signal or by 0. */
static int leave_segment(const char *signal)
{
    dprintf(STDOUT_FILENO, "%d", shmget(IPC_PRIVATE, 1, 0600));
    return raise((int)strtol(signal, NULL, 10));
}

static bool segment_outlives(const char *signal)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *output = NULL;
    ProcessSpec spec = {.argv = (const char *[]){self, "leave-segment", signal, NULL}};
    g_assert_true(process_run(&spec, NULL, NULL, &output, NULL));
    g_assert_true(g_ascii_isdigit(*output));
    return shmctl((int)strtol(output, NULL, 10), IPC_RMID, NULL) == 0;
}

static void test_segments_of_a_killed_command_are_removed(void)
{
    g_assert_false(segment_outlives("9"));
    g_assert_true(segment_outlives("0"));
}

static void *echo_often(void *word)
{
    for (int i = 0; i < 10; i++)
        expect_output((ProcessSpec){.argv = (const char *[]){"printf", word, NULL}}, word);
    return NULL;
}

static void test_threads_start_commands_at_once(void)
{
    char words[][2] = {"a", "b", "c", "d"};
    GThread *threads[G_N_ELEMENTS(words)];
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        threads[i] = g_thread_new("echo", echo_often, words[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        g_thread_join(threads[i]);
}

static void test_an_interactive_command_takes_the_interrupt(void)
{
    ProcessStatus status;
    g_autofree char *command = g_strdup_printf("kill -INT %d $PPID; exit 4", getpid());
    g_assert_true(process_run_interactive(&(ProcessSpec){.shell = command}, &status, NULL));
    g_assert_cmpint(status.exit_code, ==, 4);
}

static void check_private_tree(Process *process, const char *tree)
{
    ProcessStatus status;
    g_assert_true(process_wait(process, &status, NULL));
    g_assert_cmpint(status.exit_code, ==, 0);
    const char *root = process_tree_root(process);
    g_autofree char *output = process_output(process);
    g_autofree char *expected =
        g_strdup_printf("%s\n%s/x %s2\ngiven\n700\nkept\n", root, root, tree);
    g_assert_cmpstr(output, ==, expected);
    g_assert_cmpint(g_str_equal(root, tree), ==, process_tree(process) == PROCESS_TREE_OVERLAY);
}

static void test_private_tree(const void *method)
{
    g_setenv("VIVO_PRIVATE_TREE", method, true);
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *tree = scratch_path(folder, "a, b:c \"d\" 'é\\");
    g_autofree char *given = scratch_path(folder, "given");
    g_autofree char *variable = g_strdup_printf("PATHS=%s/x %s2", tree, tree);
    scratch_write(folder, "given", "given\n");
    scratch_write(tree, "kept", "kept\n");
    scratch_run(tree, "mkdir folder && touch gone folder/old && ln -s .. exit");
    const TreeChange changes[] = {
        {TREE_PUT_FILE, "exit/deep/file", given, 0700}, {TREE_REMOVE, "gone", NULL, 0},
        {TREE_REMOVE, "never/there", NULL, 0},          {TREE_MAKE_LINK, "link", "kept", 0},
        {TREE_MAKE_FOLDER, "empty", NULL, 0},
    };
    ProcessSpec spec = {.shell = "pwd; printf '%s\\n' \"$PATHS\"; cat exit/deep/file; stat -c %a "
                                 "exit/deep/file; cat link; "
                                 "test ! -e gone && rmdir empty && rm -r folder kept && mkdir "
                                 "folder && touch folder/written",
                        .cwd = tree,
                        .extra_env = (const char *[]){variable, NULL},
                        .capture_output = true,
                        .private_tree = tree,
                        .changes = changes,
                        .change_count = G_N_ELEMENTS(changes)};
    Process *first = process_start(&spec, NULL, NULL);
    g_autoptr(Process) second = process_start(&spec, NULL, NULL);
    check_private_tree(first, tree);
    check_private_tree(second, tree);
    g_test_message("used %s", process_tree(first) == PROCESS_TREE_COPY ? "a copy" : "an overlay");
    g_assert_true(process_tree(first) == PROCESS_TREE_COPY || !g_str_equal(method, "copy"));
    g_autofree char *root = g_strdup(process_tree_root(first));
    process_free(first);
    g_assert_cmpint(g_file_test(root, G_FILE_TEST_EXISTS), ==, g_str_equal(root, tree));
    scratch_expect(tree, "find . | sort | xargs; ls .. | wc -l",
                   ". ./exit ./folder ./folder/old ./gone ./kept\n2");
    g_unsetenv("VIVO_PRIVATE_TREE");
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "leave-segment") == 0)
        return leave_segment(argv[2]);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/process/a-command-gets-its-environment-and-limits",
                    test_a_command_gets_its_environment_and_limits);
    g_test_add_func("/process/only-the-given-descriptors-are-passed",
                    test_only_the_given_descriptors_are_passed);
    g_test_add_func("/process/every-ending-is-described", test_every_ending_is_described);
    g_test_add_func("/process/a-failure-to-start-is-explained",
                    test_a_failure_to_start_is_explained);
    g_test_add_func("/process/output-is-logged-reported-and-bounded",
                    test_output_is_logged_reported_and_bounded);
    g_test_add_func("/process/cancelling-ends-all-descendants",
                    test_cancelling_ends_all_descendants);
    g_test_add_data_func("/process/descendants-end", NULL, test_descendants);
    g_test_add_data_func("/process/descendants-linger", "linger", test_descendants);
    g_test_add_func("/process/a-stop-kills-after-the-grace-period",
                    test_a_stop_kills_after_the_grace_period);
    g_test_add_func("/process/pruning-spares-the-survivor", test_pruning_spares_the_survivor);
    g_test_add_func("/process/nothing-outlives-a-killed-parent",
                    test_nothing_outlives_a_killed_parent);
    g_test_add_data_func("/process/nothing-outlives-a-killed-keeper", "echo $PPID",
                         test_killed_keeper);
    g_test_add_data_func("/process/nothing-outlives-a-killed-guard",
                         "cut -d' ' -f4 /proc/$PPID/stat", test_killed_keeper);
    g_test_add_func("/process/segments-of-a-killed-command-are-removed",
                    test_segments_of_a_killed_command_are_removed);
    g_test_add_func("/process/threads-start-commands-at-once", test_threads_start_commands_at_once);
    g_test_add_func("/process/an-interactive-command-takes-the-interrupt",
                    test_an_interactive_command_takes_the_interrupt);
    g_test_add_data_func("/process/changes-stay-in-the-private-tree/best", "", test_private_tree);
    g_test_add_data_func("/process/changes-stay-in-the-private-tree/copy", "copy",
                         test_private_tree);
    return g_test_run();
}
