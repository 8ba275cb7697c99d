/* Times the real workbench through a pseudo-terminal, in the project of the current folder.
 *
 *   workbench-bench keys SMALL CALLER CALLEE LARGE TEXT SWITCH
 *       from each key to the first byte of the new screen, and from a key to the graph that it asks
 *       for. The arguments are functions: one without folds, one with many callees, one with many
 *       callers, one with many blocks and some text near its start, and one with a large switch.
 *       tests/bench/workbench.sh makes the projects.
 *   workbench-bench watch SECONDS    its share of a core in each view, beside a running campaign */
#include "core/base/install.h"
#include "tests/support/pids.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum {
    ROWS = 50,
    COLUMNS = 160,
    QUIET_MS = 60,
    PATIENCE_MS = 60000,
    GRAPH_TRIALS = 5,
    SETTLING_SECONDS = 5
};

static int terminal;

static Process *start_workbench(pid_t *pid)
{
    terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    g_assert_true(terminal >= 0 && grantpt(terminal) == 0 && unlockpt(terminal) == 0);
    ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = ROWS, .ws_col = COLUMNS});
    int inside = open(ptsname(terminal), O_RDWR | O_NOCTTY | O_CLOEXEC);
    g_autofree char *vivo = install_bin_path("vivo");
    const ProcessFd fds[] = {{inside, STDIN_FILENO}, {inside, STDOUT_FILENO}};
    const char *command = TELL_PID "exec \"$0\" --no-fuzz";
    const ProcessSpec spec = {
        .argv = (const char *const[]){"sh", "-c", command, vivo, NULL},
        .extra_env = (const char *const[]){"TERM=screen-256color", "LC_ALL=C.UTF-8", NULL},
        .fds = fds,
        .fd_count = G_N_ELEMENTS(fds)};
    Process *process = start_telling(spec, NULL, pid, 1);
    close(inside);
    return process;
}

static bool read_more(GString *output, int timeout_ms)
{
    char buffer[65536];
    if (poll(&(struct pollfd){terminal, POLLIN, 0}, 1, timeout_ms) <= 0)
        return false;
    ssize_t size = read(terminal, buffer, sizeof buffer);
    g_assert_cmpint(size, >, 0);
    g_string_append_len(output, buffer, size);
    return true;
}

/* Milliseconds until the output has `text`, which may be empty. Then it waits for quiet. */
static double press(const char *keys, const char *text)
{
    g_autoptr(GString) output = g_string_new(NULL);
    int64_t start = g_get_monotonic_time();
    g_assert_cmpint(write(terminal, keys, strlen(keys)), ==, strlen(keys));
    do {
        if (!read_more(output, PATIENCE_MS))
            g_error("the keys \"%s\" did not bring \"%s\"", keys, text);
    } while (!strstr(output->str, text));
    double elapsed = (double)(g_get_monotonic_time() - start) / 1000;
    while (read_more(output, QUIET_MS))
        ;
    return elapsed;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void report(const char *what, double *times, size_t count, int target)
{
    qsort(times, count, sizeof *times, compare_times);
    printf("%-46s %4zu %8.1f %8.1f %8d\n", what, count, times[count / 2], times[count - 1], target);
}

/* Each character is one key, and must change the screen. */
static void time_keys(const char *what, const char *keys)
{
    size_t count = strlen(keys);
    g_autofree double *times = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        times[i] = press((char[]){keys[i], '\0'}, "");
    report(what, times, count, 16);
}

typedef struct {
    const char *small, *caller, *callee, *large, *text_of_large, *with_switch;
} Functions;

static void select_function(const char *name)
{
    g_autofree char *keys = g_strdup_printf("2/%s\r", name);
    press(keys, "");
}

/* A small function is shown in between, so that each trial is laid out afresh. */
static void time_graph(const char *kind, const char *keys, const char *small, const char *function,
                       const char *text)
{
    g_autofree char *what = g_strdup_printf("%s of %s", kind, function);
    double times[GRAPH_TRIALS];
    for (size_t i = 0; i < GRAPH_TRIALS; i++) {
        select_function(small);
        press("3", "┏");
        press("4", "┏");
        select_function(function);
        times[i] = press(keys, text);
    }
    report(what, times, GRAPH_TRIALS, 200);
}

static void measure_keys(const Functions *functions)
{
    const char *small = functions->small;
    g_autofree char *erasing = g_strnfill(strlen(functions->callee), '\177');
    g_autofree char *filter = g_strdup_printf("/%s%s\r", functions->callee, erasing);
    printf("%-46s %4s %8s %8s %8s\n", "milliseconds", "n", "median", "worst", "target");
    press("2", "SUGGESTED");
    time_keys("Functions: move and page", "jjjjjjjjjj\006\006\006\006\006\006GgGg");
    time_keys("Functions: sort by each column", "ssssssssII");
    time_keys("Functions: filter as you type", filter);
    time_graph("call graph", "3", small, functions->caller, "callees");
    time_keys("call graph: move and deepen", "ljjjkkh++--");
    time_keys("call tree: open, move and unfold", "vjjlj+hhjl\006Gg");
    time_graph("call graph", "3", small, functions->callee, "callers");
    time_graph("call tree", "v", small, functions->callee, "HIDDEN");
    time_graph("CFG", "4", small, functions->large, functions->text_of_large);
    time_keys("CFG: move, pan, next blocker", "JKFjTkkkbbb");
    time_keys("Source: open, move and page", "5jjjj\006\006\006\006Gg");
    time_graph("CFG", "4", small, functions->with_switch, "cases:");
    time_keys("cases: open, move and sort", "sjjj\006ssIG");
    time_keys("switch views", "12345678901234567890");
}

static double seconds_used(pid_t pid)
{
    clockid_t clock;
    struct timespec used;
    g_assert_true(clock_getcpuclockid(pid, &clock) == 0 && clock_gettime(clock, &used) == 0);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static void measure_watching(pid_t pid, int seconds)
{
    static const char *const views[] = {"1 Points", "2 Functions", "3 Calls", "v the tree",
                                        "4 CFG",    "6 Seeds",     "0 Map",   "! Blockers"};
    g_autoptr(GString) output = g_string_new(NULL);
    size_t n_views = G_N_ELEMENTS(views);
    double total = 0;
    for (size_t i = 0; i < n_views; i++) {
        double before = 0;
        g_assert_cmpint(write(terminal, views[i], 1), ==, 1);
        for (int measuring = 0; measuring < 2; measuring++) {
            int64_t end =
                g_get_monotonic_time() + (measuring ? seconds : SETTLING_SECONDS) * G_USEC_PER_SEC;
            before = seconds_used(pid);
            while (g_get_monotonic_time() < end)
                read_more(g_string_truncate(output, 0), QUIET_MS);
        }
        double percent = 100 * (seconds_used(pid) - before) / seconds;
        printf("watching a campaign in %-12s %5.2f%% of a core\n", views[i] + 2, percent);
        total += percent / (double)n_views;
    }
    /* A large program's coverage is read seldom, and counts for the view that is open then. */
    printf("watching a campaign, on average     %5.2f%% of a core (target: under 3%%)\n", total);
}

int main(int argc, char **argv)
{
    pid_t pid;
    g_autoptr(Process) workbench = start_workbench(&pid);
    setlinebuf(stdout);
    press("", "EXEC/S");
    if (argc == 3 && g_str_equal(argv[1], "watch"))
        measure_watching(pid, (int)strtol(argv[2], NULL, 10));
    else if (argc == 8 && g_str_equal(argv[1], "keys"))
        measure_keys(&(Functions){argv[2], argv[3], argv[4], argv[5], argv[6], argv[7]});
    else
        g_error("the head of tests/tools/workbench-bench.c tells the arguments");
    return 0;
}
