/* The store: migrations, journals, errors and long merges. */
#include <linux/magic.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/fleet/merge.h"
#include "core/project/config_edit.h"
#include "core/store/campaign_state.h"
#include "core/store/connection.h"
#include "core/store/corpus.h"
#include "core/store/migrate.h"
#include "core/store/query.h"
#include "core/store/requests.h"
#include "tests/support/scratch.h"

#define MANY_SEEDS 10500

static bool pretend_nfs;

/* No test can mount a network file system, so this takes the place of libc's. */
int statfs(const char *file, struct statfs *buf)
{
    int result = (int)syscall(SYS_statfs, file, buf);
    if (pretend_nfs)
        buf->f_type = NFS_SUPER_MAGIC;
    return result;
}

static const char *watched_path;
static GString *seen_at_syncs;

/* Likewise: notes what is synced, and whether the watched file is in place by then. */
int fsync(int fd)
{
    struct stat status;
    if (watched_path && fstat(fd, &status) == 0)
        g_string_append_printf(seen_at_syncs, "%s %s;", S_ISDIR(status.st_mode) ? "folder" : "file",
                               access(watched_path, F_OK) == 0 ? "after" : "before");
    return (int)syscall(SYS_fsync, fd);
}

static void assert_value(Store *store, const char *select, const char *expected)
{
    g_autofree char *sql = g_strdup_printf("SELECT (%s) AS value", select);
    g_autoptr(Query) query = query_new(store, sql);
    g_assert_true(query_next(query));
    g_assert_cmpstr(query_text(query, "value"), ==, expected);
}

static void test_a_failed_migration_leaves_the_last_format(void)
{
    static const char *const broken[] = {
        "CREATE TABLE t (a); INSERT INTO t VALUES (1)",
        "UPDATE t SET a = 2",
        "UPDATE t SET a = 3; ALTER TABLE missing ADD COLUMN b",
    };
    const char *const mended[] = {broken[0], broken[1], "UPDATE t SET a = a * 10"};
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *path = scratch_path(folder, "store.db");
    g_autoptr(Store) store =
        store_connect(path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, path, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(migrate_apply(store, &(Migrations){broken, 3}, &error));
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "cannot upgrade the store to format 3");
    assert_value(store, "SELECT * FROM pragma_user_version", "2");
    assert_value(store, "SELECT a FROM t", "2");

    for (int i = 0; i < 2; i++) {
        g_assert_true(migrate_apply(store, &(Migrations){mended, 3}, NULL));
        assert_value(store, "SELECT a FROM t", "20");
    }
}

static void *open_and_close(void *folder)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(folder, &error);
    g_assert_no_error(error);
    return NULL;
}

static void test_many_can_upgrade_at_once(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *old = source_path("tests/fixtures/first_release/store.sql");
    g_autofree char *quoted = g_shell_quote(old);
    g_autofree char *command = g_strconcat("sqlite3 store.db <", quoted, NULL);
    scratch_run(folder, command);
    GThread *threads[8];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new("open", open_and_close, folder);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        g_thread_join(threads[i]);
    g_autoptr(Store) store = store_open(folder, NULL);
    assert_value(store, "SELECT count(*) FROM findings", "4");
}

static void assert_journal(const char *folder, const char *mode)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store = store_open(folder, &error);
    g_assert_no_error(error);
    g_assert_true(requests_pause(store, mode, NULL));
    assert_value(store, "SELECT * FROM pragma_journal_mode", mode);
}

static void test_no_write_ahead_log_on_a_network(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    assert_journal(folder, "wal");
    pretend_nfs = true;
    assert_journal(folder, "delete");
    pretend_nfs = false;
    g_autoptr(Store) store = store_open(folder, NULL);
    assert_value(store, "SELECT count(*) FROM wishes", "2");
}

static void test_an_io_error_is_not_blamed_on_space(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(Store) store = store_open(folder, NULL);
    struct rlimit before;
    g_assert_cmpint(getrlimit(RLIMIT_FSIZE, &before), ==, 0);
    signal(SIGXFSZ, SIG_IGN);
    g_assert_cmpint(setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, before.rlim_max}), ==, 0);
    g_autoptr(GError) error = NULL;
    requests_stop(store, &error);
    g_assert_cmpint(setrlimit(RLIMIT_FSIZE, &before), ==, 0);
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "the system refused to read or write it");
    g_assert_null(strstr(error->message, "space"));
    g_assert_true(requests_stop(store, NULL));
}

static void add_many_seeds(Store *store)
{
    g_autoptr(ArgValues) values = arg_values_new();
    g_autoptr(GBytes) bytes = g_bytes_new(values, arg_values_size(values));
    g_assert_true(store_begin(store, NULL));
    for (unsigned i = 0; i < MANY_SEEDS; i++) {
        g_autofree char *point = g_strdup_printf("f%u", i);
        bool added;
        g_assert_true(corpus_add_merged(store, &(PortableSeed){0, point, bytes}, &added, NULL));
    }
    g_assert_true(store_end(store, true, NULL));
}

typedef struct {
    Store *campaign;
    Task *task;
} MergeWatch;

/* Inside one long transaction this would wait for the merge, which waits for it. */
static void write_and_cancel(TaskEvent event G_GNUC_UNUSED, const char *text G_GNUC_UNUSED,
                             void *data)
{
    const MergeWatch *watch = data;
    g_assert_true(requests_stop(watch->campaign, NULL));
    task_cancel(watch->task);
}

static void test_a_merge_lets_others_write_and_can_be_resumed(void)
{
    g_autoptr(Scratch) theirs = scratch_new();
    g_autoptr(Scratch) ours = scratch_new();
    g_autoptr(Store) other = store_open(theirs, NULL);
    add_many_seeds(other);
    g_autoptr(Store) store = store_open(ours, NULL);
    g_autoptr(Store) campaign = store_open(ours, NULL);
    MergeWatch watch = {.campaign = campaign};
    g_autoptr(Task) task = watch.task = task_new(write_and_cancel, &watch);
    MergeGain gain = {0};
    g_autoptr(GError) error = NULL;
    g_assert_false(merge_from(store, theirs, &gain, task, &error));
    g_assert_error(error, VIVO_ERROR, VIVO_ERROR_CANCELLED);
    g_assert_cmpuint(gain.seeds, >, 0);
    g_assert_cmpuint(gain.seeds, <, MANY_SEEDS);

    g_assert_true(merge_from(store, theirs, &gain, NULL, NULL));
    g_assert_cmpuint(gain.seeds, ==, MANY_SEEDS);
    assert_value(campaign, "SELECT count(*) FROM seeds", G_STRINGIFY(MANY_SEEDS));
}

static void test_the_configuration_is_synced_before_it_is_renamed(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *path = scratch_path(folder, CONFIG_FILE_NAME);
    scratch_write(folder, CONFIG_FILE_NAME, "[project]\nbuild = make\n");
    g_autoptr(ConfigEdit) edit = config_edit_new(path, NULL);
    g_assert_cmpint(unlink(path), ==, 0);
    g_autoptr(GString) seen = seen_at_syncs = g_string_new(NULL);
    watched_path = path;
    g_assert_true(config_edit_commit(edit, NULL));
    watched_path = NULL;
    g_assert_cmpstr(seen->str, ==, "file before;folder after;");
}

static void test_an_unscheduled_point_has_no_share(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(Store) store = store_open(folder, NULL);
    g_assert_true(point_status_add(store, "parse", NULL));
    g_assert_true(point_status_write_reach(store, "parse", &(PointReach){.share = 0.5}, NULL));
    for (int is_unscheduled = 0; is_unscheduled <= 1; is_unscheduled++) {
        PointActivity activity = {.state = "starting", .is_unscheduled = is_unscheduled};
        g_assert_true(point_status_write_activity(store, "parse", &activity, NULL));
        g_autoptr(PointStatus) status = point_status_read(store, "parse", NULL);
        g_assert_cmpfloat(status->share, ==, is_unscheduled ? 0 : 0.5);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/store/a-failed-migration-leaves-the-last-format",
                    test_a_failed_migration_leaves_the_last_format);
    g_test_add_func("/store/many-can-upgrade-at-once", test_many_can_upgrade_at_once);
    g_test_add_func("/store/no-write-ahead-log-on-a-network", test_no_write_ahead_log_on_a_network);
    g_test_add_func("/store/an-io-error-is-not-blamed-on-space",
                    test_an_io_error_is_not_blamed_on_space);
    g_test_add_func("/store/a-merge-lets-others-write-and-can-be-resumed",
                    test_a_merge_lets_others_write_and_can_be_resumed);
    g_test_add_func("/store/the-configuration-is-synced-before-it-is-renamed",
                    test_the_configuration_is_synced_before_it_is_renamed);
    g_test_add_func("/store/an-unscheduled-point-has-no-share",
                    test_an_unscheduled_point_has_no_share);
    return g_test_run();
}
