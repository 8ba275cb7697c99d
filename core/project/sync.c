#include "core/project/sync.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/project/includes.h"
#include "core/project/names.h"

#define SECOND INT64_C(1000000000)

/* Older than any source, so that `make` remakes a binary for which it has a rule. */
#define LONG_AGO (SECOND * 86400 * 2)

static char *copy_path(const TreeSync *sync, const ManifestEntry *source)
{
    return g_build_filename(sync->tree, source->relative, NULL);
}

static int64_t clock_now(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return manifest_nanoseconds(now);
}

static bool set_time(const char *path, int64_t nanoseconds, GError **error)
{
    const struct timespec times[] = {{0, UTIME_OMIT}, {nanoseconds / SECOND, nanoseconds % SECOND}};
    return utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) == 0 ||
           error_set_errno(error, "cannot set the time of %s", path);
}

/* Returns ManifestEntry.copy; `time` may be NULL. */
static uint64_t look_at_copy(const TreeSync *sync, const ManifestEntry *source, int64_t *time)
{
    g_autofree char *path = copy_path(sync, source);
    struct stat status;
    if (lstat(path, &status) != 0)
        return 0;
    const int64_t facts[] = {status.st_mode, status.st_size, manifest_nanoseconds(status.st_mtim)};
    if (time)
        *time = facts[2];
    return hash_bytes(0, facts, S_ISDIR(status.st_mode) ? sizeof *facts : sizeof facts);
}

static bool place_folder(const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return chmod(path, 0755) == 0 || error_set_errno(error, "cannot change %s", path);
    return files_remove(path, error) &&
           (mkdir(path, 0755) == 0 || errno == EEXIST ||
            error_set_errno(error, "cannot make %s", path)) &&
           place_folder(path, error);
}

static bool place_link(const TreeSync *sync, const ManifestEntry *source, const char *path,
                       GError **error)
{
    g_autofree char *target = source->link_in_tree
                                  ? g_build_filename(sync->tree, source->link, NULL)
                                  : g_strdup(source->link);
    return symlink(target, path) == 0 || error_set_errno(error, "cannot make the link %s", path);
}

/* Or else a plain `make` would write into the checkout by way of $(abs_builddir). */
static bool place_configured(const TreeSync *sync, const ManifestEntry *source, const char *path,
                             GError **error)
{
    size_t size;
    g_autofree char *original = files_read(source->origin, &size, error);
    if (!original)
        return false;
    g_autofree char *quoted = g_regex_escape_string(sync->source, -1);
    g_autofree char *pattern = g_strconcat(quoted, "(?![\\w.-])", NULL);
    g_autoptr(GRegex) folder = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *moved =
        folder ? g_regex_replace_literal(folder, original, (gssize)size, 0, sync->tree, 0, NULL)
               : NULL;
    return files_write(path, moved ? moved : original, -1, error);
}

static bool place_file(const TreeSync *sync, const ManifestEntry *source, const char *path,
                       GError **error)
{
    bool copied = source->kind == LEFTOVER_CONFIGURED ? place_configured(sync, source, path, error)
                                                      : files_copy(source->origin, path, error);
    return copied && (chmod(path, (source->status.st_mode & ACCESSPERMS) | S_IWUSR) == 0 ||
                      error_set_errno(error, "cannot change %s", path));
}

static bool place(const TreeSync *sync, const ManifestEntry *source, int64_t time, GError **error)
{
    g_autofree char *path = copy_path(sync, source);
    if (S_ISDIR(source->status.st_mode))
        return place_folder(path, error);
    if (!files_remove(path, error))
        return false;
    bool placed = source->link ? place_link(sync, source, path, error)
                               : place_file(sync, source, path, error);
    return placed && set_time(path, time, error);
}

static bool is_named_in(const char *command, const char *relative)
{
    g_auto(GStrv) words = g_strsplit_set(command, " \t;&|<>()'\"=", -1);
    for (char **word = words; *word; word++) {
        if (g_str_equal(*word + (g_str_has_prefix(*word, "./") ? 2 : 0), relative))
            return true;
    }
    return false;
}

bool sync_needs_clean_tree(const TreeSync *sync, const char *build)
{
    g_autoptr(GPtrArray) differences = manifest_differences(sync->before, sync->after);
    for (guint i = 0; i < differences->len; i++) {
        const ManifestEntry *source = differences->pdata[i];
        bool gone = !manifest_find(sync->after, source->relative);
        if (name_is_recipe(source->relative) ||
            (name_is_unit(source->relative) ? gone : is_named_in(build, source->relative)))
            return true;
    }
    return false;
}

/* An export's times tell only the order in which it was written, so they all count as equal. */
static int64_t source_time(const TreeSync *sync, const ManifestEntry *source)
{
    return sync->pristine ? 0 : manifest_nanoseconds(source->status.st_mtim);
}

static int compare_times(const void *left, const void *right, void *sync)
{
    int64_t a = source_time(sync, *(ManifestEntry *const *)left);
    int64_t b = source_time(sync, *(ManifestEntry *const *)right);
    return (a > b) - (a < b);
}

/* A link through which the tree was changed must not lead a removal out of it. */
static bool remove_lost(const TreeSync *sync, GPtrArray *changed, GError **error)
{
    for (size_t i = 0; i < manifest_count(sync->before); i++) {
        const ManifestEntry *old = manifest_entry(sync->before, i);
        if (manifest_find(sync->after, old->relative))
            continue;
        g_autofree char *path = copy_path(sync, old);
        g_autofree char *folder = g_path_get_dirname(path);
        g_autofree char *real = realpath(folder, NULL);
        if (g_strcmp0(real, folder) == 0 && !files_remove(path, error))
            return false;
        g_ptr_array_add(changed, old->relative);
    }
    return true;
}

/* Makes the folders, and collects the files and links that must be copied. */
static bool collect_stale(const TreeSync *sync, GPtrArray *stale, GError **error)
{
    for (size_t i = 0; i < manifest_count(sync->after); i++) {
        ManifestEntry *source = manifest_entry(sync->after, i);
        const ManifestEntry *old = manifest_find(sync->before, source->relative);
        if (old && old->content == source->content && old->copy == look_at_copy(sync, source, NULL))
            source->changed_by_build = old->changed_by_build;
        else if (!S_ISDIR(source->status.st_mode))
            g_ptr_array_add(stale, source);
        else if (!place(sync, source, 0, error))
            return false;
    }
    return true;
}

/* The copies become newer than all earlier output, even if the sources went back in time, and keep
 * their order among themselves, which autotools need. `time` ends as the last one given. */
static bool place_in_order(const TreeSync *sync, GPtrArray *stale, int64_t *time, GError **error)
{
    g_ptr_array_sort_with_data(stale, compare_times, (void *)sync);
    for (guint i = 0; i < stale->len; i++) {
        const ManifestEntry *source = stale->pdata[i];
        *time += i == 0 || compare_times(&stale->pdata[i - 1], &source, (void *)sync) != 0;
        bool remakable = source->kind == LEFTOVER_PREBUILT && !sync->before;
        if (task_cancelled(sync->task, error) ||
            !place(sync, source, remakable ? LONG_AGO : *time, error))
            return false;
    }
    return true;
}

static bool touch_dependents(const TreeSync *sync, const GPtrArray *changed, int64_t time,
                             GError **error)
{
    g_autoptr(GPtrArray) dependents = includes_find_dependents(sync->tree, changed);
    for (guint i = 0; i < dependents->len; i++) {
        struct stat status;
        if (stat(dependents->pdata[i], &status) == 0 &&
            manifest_nanoseconds(status.st_mtim) < time &&
            !set_time(dependents->pdata[i], time, error))
            return false;
    }
    return true;
}

bool sync_apply(const TreeSync *sync, GError **error)
{
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    g_autoptr(GPtrArray) stale = g_ptr_array_new();
    int64_t start = clock_now(CLOCK_REALTIME);
    int64_t time = start;
    if (!remove_lost(sync, changed, error) || !collect_stale(sync, stale, error) ||
        !place_in_order(sync, stale, &time, error))
        return false;
    for (guint i = 0; i < stale->len; i++)
        g_ptr_array_add(changed, ((ManifestEntry *)stale->pdata[i])->relative);
    if (sync->before && !touch_dependents(sync, changed, start, error))
        return false;
    for (size_t i = 0; i < manifest_count(sync->after); i++) {
        ManifestEntry *source = manifest_entry(sync->after, i);
        source->copy = look_at_copy(sync, source, &source->copy_time);
    }
    /* New files are dated by a clock that lags by up to a tick, and must not look older. */
    for (int tries = 0; tries < 100 && clock_now(CLOCK_REALTIME_COARSE) <= time; tries++)
        g_usleep(1000);
    return true;
}

void sync_note_build(const TreeSync *sync)
{
    for (size_t i = 0; i < manifest_count(sync->after); i++) {
        ManifestEntry *source = manifest_entry(sync->after, i);
        uint64_t copy = look_at_copy(sync, source, &source->copy_time);
        source->changed_by_build |= copy != source->copy;
        source->copy = copy;
    }
}

bool sync_restore(const TreeSync *sync, GError **error)
{
    for (size_t i = 0; i < manifest_count(sync->after); i++) {
        const ManifestEntry *source = manifest_entry(sync->after, i);
        const ManifestEntry *old = manifest_find(sync->before, source->relative);
        if (old && !old->changed_by_build && old->copy != look_at_copy(sync, source, NULL) &&
            !place(sync, source, old->copy_time, error))
            return false;
    }
    return true;
}
