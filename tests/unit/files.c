#include "core/base/files.h"
#include "core/base/file_lock.h"

#include "core/base/error.h"
#include "tests/support/scratch.h"

static void test_a_write_keeps_mode_and_links(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    scratch_run(folder, "echo old >real && chmod 640 real && ln -s real link && ln real earlier");
    g_autofree char *link = scratch_path(folder, "link");
    g_assert_true(files_write(link, "new\n", -1, NULL));
    scratch_expect(folder, "cat real earlier; stat -c %a real; readlink link; ls -A | xargs",
                   "new\nold\n640\nreal\nearlier link real");

    g_autoptr(GError) error = NULL;
    g_assert_false(files_write("/dev/full", "x", -1, &error));
    assert_error_mentions(error, VIVO_ERROR_ENVIRONMENT, "cannot write /dev/full: No space");
}

static void test_trees_are_copied_and_removed_whole(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    scratch_run(folder,
                "mkdir -p a/sub outside && echo keep >outside/file && echo x >a/sub/run && "
                "chmod 751 a/sub/run && touch -d @1000 a/sub/run && ln -s ../outside a/link && "
                "chmod 555 a/sub");
    g_autofree char *from = scratch_path(folder, "a");
    g_autofree char *to = scratch_path(folder, "b");
    g_assert_true(files_copy(from, to, NULL));
    scratch_expect(folder, "stat -c '%a %Y' b/sub/run; readlink b/link", "751 1000\n../outside");
    g_assert_cmpuint(files_disk_usage(to), >, 0);

    g_autofree char *original = scratch_path(from, "sub/run");
    g_autofree char *copy = scratch_path(to, "sub/run");
    g_assert_true(files_equal(original, copy));
    scratch_run(folder, "echo y >b/sub/run");
    g_assert_false(files_equal(original, copy));

    g_assert_true(files_remove(to, NULL));
    g_assert_true(files_remove(to, NULL));
    scratch_expect(folder, "ls | xargs; cat outside/file", "a outside\nkeep");
}

static FilesVerdict list_entry(const FilesEntry *entry, void *data, G_GNUC_UNUSED GError **error)
{
    g_string_append_printf(data, "%s ", entry->relative);
    return g_str_equal(entry->name, "skipped") ? FILES_SKIP : FILES_CONTINUE;
}

static void test_a_walk_is_sorted_and_follows_no_link(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    scratch_run(folder, "mkdir -p b/skipped/x && touch c a b/z && ln -s b link");
    g_autoptr(GString) seen = g_string_new(NULL);
    g_assert_true(files_walk(folder, list_entry, seen, NULL));
    g_assert_cmpstr(seen->str, ==, "a b b/skipped b/z c link ");
}

static void test_relative_paths_end_at_a_slash(void)
{
    g_assert_cmpstr(files_relative("/a/b/", "/a/b/c/d"), ==, "c/d");
    g_assert_cmpstr(files_relative("/a/b", "/a/b"), ==, "");
    g_assert_null(files_relative("/a/b", "/a/bc"));
}

static void test_the_tail_is_the_last_lines(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    scratch_run(folder, "seq 100000 >log");
    g_autofree char *path = scratch_path(folder, "log");
    g_autofree char *tail = files_tail(path, 2);
    g_assert_cmpstr(tail, ==, "99999\n100000");
}

static void test_a_line_is_read_by_its_number(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    scratch_run(folder, "printf 'one\\n\\t two \\r\\nthree' >a.c");
    g_autofree char *second = files_read_line(folder, "a.c", 2);
    g_autofree char *last = files_read_line(folder, "a.c", 3);
    g_assert_cmpstr(second, ==, "two");
    g_assert_cmpstr(last, ==, "three");
    g_assert_null(files_read_line(folder, "a.c", 0));
    g_assert_null(files_read_line(folder, "a.c", 4));
    g_assert_null(files_read_line(folder, "b.c", 1));
}

static void test_shared_locks_keep_out_an_exclusive_one(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(GError) error = NULL;
    FileLock *first = file_lock_try(folder, FILE_LOCK_SHARED, NULL);
    FileLock *second = file_lock_try(folder, FILE_LOCK_SHARED, NULL);
    g_assert_true(first && second);
    g_assert_null(file_lock_try(folder, FILE_LOCK_EXCLUSIVE, &error));
    g_assert_no_error(error);

    g_autoptr(Task) task = task_new(NULL, NULL);
    task_cancel(task);
    g_assert_null(file_lock_new(folder, FILE_LOCK_EXCLUSIVE, task, &error));
    g_assert_error(error, VIVO_ERROR, VIVO_ERROR_CANCELLED);

    file_lock_free(first);
    file_lock_free(second);
    g_autoptr(FileLock) alone = file_lock_new(folder, FILE_LOCK_EXCLUSIVE, NULL, NULL);
    g_assert_nonnull(alone);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/files/a-write-keeps-mode-and-links", test_a_write_keeps_mode_and_links);
    g_test_add_func("/files/trees-are-copied-and-removed-whole",
                    test_trees_are_copied_and_removed_whole);
    g_test_add_func("/files/a-walk-is-sorted-and-follows-no-link",
                    test_a_walk_is_sorted_and_follows_no_link);
    g_test_add_func("/files/relative-paths-end-at-a-slash", test_relative_paths_end_at_a_slash);
    g_test_add_func("/files/the-tail-is-the-last-lines", test_the_tail_is_the_last_lines);
    g_test_add_func("/files/a-line-is-read-by-its-number", test_a_line_is_read_by_its_number);
    g_test_add_func("/files/shared-locks-keep-out-an-exclusive-one",
                    test_shared_locks_keep_out_an_exclusive_one);
    return g_test_run();
}
