#include "core/host/suite.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "core/host/snapshot.h"

#define NAME_BYTES_MAX 100
#define PIPE_BYTES (1 << 20)
#define PIPE_PATIENCE_MS 200

typedef struct {
    Host *host;
    Snapshot *files;
} Test;

struct Suite {
    char *tree;
    char *folder;
    Snapshots *snapshots;
    GHashTable *tests; /* by pid */
    GHashTable *names; /* how often each has been given */
};

static void test_free(void *data)
{
    Test *test = data;
    host_free(test->host);
    snapshot_free(test->files);
    g_free(test);
}

Suite *suite_new(const char *tree, const char *source, const char *folder, GError **error)
{
    g_autoptr(Suite) suite = g_new0(Suite, 1);
    suite->tree = g_strdup(tree);
    suite->folder = g_strdup(folder);
    suite->tests = g_hash_table_new_full(NULL, NULL, NULL, test_free);
    suite->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    suite->snapshots = snapshots_new(tree, source, folder, error);
    return suite->snapshots ? g_steal_pointer(&suite) : NULL;
}

void suite_free(Suite *suite)
{
    if (!suite)
        return;
    g_hash_table_unref(suite->tests);
    g_hash_table_unref(suite->names);
    snapshots_free(suite->snapshots);
    g_free(suite->tree);
    g_free(suite->folder);
    g_free(suite);
}

static char *read_link(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)pid, name);
    return g_file_read_link(path, NULL);
}

static GStrv read_strings(pid_t pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", (int)pid, name);
    g_autofree char *all = NULL;
    size_t size = 0;
    g_file_get_contents(path, &all, &size, NULL);
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    for (size_t at = 0; at < size; at += strlen(all + at) + 1)
        g_strv_builder_add(strings, all + at);
    return g_strv_builder_end(strings);
}

/* Copies what a pipe holds without taking it, once its writer has finished or paused. */
static GBytes *peek_pipe(int fd)
{
    fcntl(fd, F_SETPIPE_SZ, PIPE_BYTES);
    struct pollfd hangup = {fd, 0, 0};
    int held = 0;
    for (int before = -1; held != before && !hangup.revents;) {
        before = held;
        poll(&hangup, 1, PIPE_PATIENCE_MS);
        ioctl(fd, FIONREAD, &held);
    }
    int copy[2];
    if (held == 0 || pipe2(copy, O_CLOEXEC | O_NONBLOCK) != 0)
        return NULL;
    fcntl(copy[1], F_SETPIPE_SZ, PIPE_BYTES);
    char *data = g_malloc((size_t)held);
    ssize_t size = tee(fd, copy[1], (size_t)held, SPLICE_F_NONBLOCK);
    size = size > 0 ? read(copy[0], data, (size_t)size) : 0;
    close(copy[0]);
    close(copy[1]);
    return g_bytes_new_take(data, (size_t)MAX(size, 0));
}

static size_t input_offset(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fdinfo/0", (int)pid);
    g_autofree char *info = NULL;
    if (!g_file_get_contents(path, &info, NULL, NULL) || !g_str_has_prefix(info, "pos:"))
        return 0;
    return g_ascii_strtoull(info + strlen("pos:"), NULL, 10);
}

static GBytes *read_input(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/0", (int)pid);
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if (S_ISREG(status.st_mode)) {
        size_t size;
        g_autofree char *data = files_read(path, &size, NULL);
        size_t offset = input_offset(pid);
        return data && offset < size ? g_bytes_new(data + offset, size - offset) : NULL;
    }
    int fd = S_ISFIFO(status.st_mode) ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd < 0)
        return NULL;
    GBytes *held = peek_pipe(fd);
    close(fd);
    return held;
}

static bool keep_input(Suite *suite, Host *host, pid_t pid, GError **error)
{
    g_autoptr(GBytes) input = read_input(pid);
    if (!input)
        return true;
    g_autofree char *digest = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, input);
    host->input = g_strdup_printf("%s/input-%s", suite->folder, digest);
    return files_write(host->input, g_bytes_get_data(input, NULL), (gssize)g_bytes_get_size(input),
                       error);
}

/* The command line without the tree's path, which differs between workspaces. */
static char *name_test(Suite *suite, const Host *host)
{
    g_autoptr(GString) name = g_string_new(host->program);
    for (char **argument = host->argv + 1; *argument; argument++)
        g_string_append_printf(name, " %s", *argument);
    g_autofree char *prefix = g_strconcat(suite->tree, "/", NULL);
    g_string_replace(name, prefix, "", 0);
    g_string_truncate(name, NAME_BYTES_MAX);
    g_autofree char *valid = g_utf8_make_valid(name->str, -1);
    unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(suite->names, valid)) + 1;
    g_hash_table_insert(suite->names, g_strdup(valid), GUINT_TO_POINTER(count));
    return count == 1 ? g_strdup_printf("test %s", valid)
                      : g_strdup_printf("test %s #%u", valid, count);
}

bool suite_add_process(Suite *suite, pid_t pid, GError **error)
{
    g_autoptr(Host) host = host_new(NULL, NULL, NULL, 0);
    host->program = read_link(pid, "exe");
    host->folder = read_link(pid, "cwd");
    host->argv = read_strings(pid, "cmdline");
    host->environment = read_strings(pid, "environ");
    if (!host->program || !host->folder || !host->argv[0])
        return true; /* it has been killed */
    host->name = name_test(suite, host);
    Snapshot *files =
        keep_input(suite, host, pid, error) ? snapshot_take(suite->snapshots, error) : NULL;
    if (!files)
        return false;
    Test *test = g_new(Test, 1);
    *test = (Test){g_steal_pointer(&host), files};
    g_hash_table_insert(suite->tests, GINT_TO_POINTER(pid), test);
    return true;
}

static void set_changes(const Suite *suite)
{
    GHashTableIter tests;
    g_hash_table_iter_init(&tests, suite->tests);
    for (void *value; g_hash_table_iter_next(&tests, NULL, &value);)
        snapshot_set_changes(suite->snapshots, ((Test *)value)->files, ((Test *)value)->host);
}

bool suite_complete_hosts(Suite *suite, GError **error)
{
    if (!snapshots_note_state(suite->snapshots, error))
        return false;
    set_changes(suite);
    return true;
}

bool suite_finish(Suite *suite, GError **error)
{
    if (!snapshots_note_state(suite->snapshots, error))
        return false;
    snapshots_restore_sources(suite->snapshots);
    set_changes(suite);
    return true;
}

const Host *suite_host(const Suite *suite, pid_t pid)
{
    const Test *test = g_hash_table_lookup(suite->tests, GINT_TO_POINTER(pid));
    return test ? test->host : NULL;
}
