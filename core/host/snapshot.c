#include "core/host/snapshot.h"

#include <string.h>

#include "core/base/hash.h"

/* One version of one path. */
typedef struct {
    char *path;
    uint64_t identity; /* differs when the content may */
    mode_t mode;
    char *kept;    /* the copy of a file, or the target of a link */
    unsigned seen; /* the last scan that found it */
} Version;

struct Snapshots {
    char *tree;
    char *source;
    char *folder;
    GHashTable *first;    /* of Version, by path */
    GHashTable *versions; /* all later ones, by identity */
    unsigned scans;
    Snapshot *last;
};

/* How the tree differs from its first state: a Version by path, or NULL for one that is gone. */
struct Snapshot {
    GHashTable *differences;
};

typedef struct {
    Snapshots *snapshots;
    Snapshot *snapshot;
    bool keeping;
} Scan;

static void version_free(void *data)
{
    Version *version = data;
    g_free(version->path);
    g_free(version->kept);
    g_free(version);
}

static uint64_t identity_of(const FilesEntry *entry)
{
    const struct stat *status = &entry->status;
    uint64_t facts[] = {status->st_mode, status->st_ino, (uint64_t)status->st_size,
                        (uint64_t)status->st_ctim.tv_sec, (uint64_t)status->st_ctim.tv_nsec};
    return hash_bytes(hash_text(entry->relative), facts,
                      S_ISDIR(status->st_mode) ? sizeof *facts : sizeof facts);
}

static Version *version_new(const FilesEntry *entry)
{
    Version *version = g_new0(Version, 1);
    version->path = g_strdup(entry->relative);
    version->identity = identity_of(entry);
    version->mode = entry->status.st_mode;
    return version;
}

/* What a build and a test driver write on the way is no input of a test's. */
static bool matters(const FilesEntry *entry)
{
    static const char *const suffixes[] = {".o", ".lo", ".a", ".Po", ".Plo", ".Tpo", ".trs"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes) && S_ISREG(entry->status.st_mode); i++) {
        if (g_str_has_suffix(entry->name, suffixes[i]))
            return false;
    }
    mode_t mode = entry->status.st_mode;
    return S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode);
}

static FilesVerdict note_first(const FilesEntry *entry, void *data, GError **error)
{
    (void)error;
    if (matters(entry)) {
        Version *version = version_new(entry);
        g_hash_table_insert(data, version->path, version);
    }
    return FILES_CONTINUE;
}

Snapshots *snapshots_new(const char *tree, const char *source, const char *folder, GError **error)
{
    Snapshots *snapshots = g_new0(Snapshots, 1);
    snapshots->tree = g_strdup(tree);
    snapshots->source = g_strdup(source);
    snapshots->folder = g_strdup(folder);
    snapshots->first = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, version_free);
    snapshots->versions = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, version_free);
    if (files_walk(tree, note_first, snapshots->first, error))
        return snapshots;
    snapshots_free(snapshots);
    return NULL;
}

void snapshots_free(Snapshots *snapshots)
{
    if (!snapshots)
        return;
    snapshot_free(snapshots->last);
    g_hash_table_unref(snapshots->first);
    g_hash_table_unref(snapshots->versions);
    g_free(snapshots->tree);
    g_free(snapshots->source);
    g_free(snapshots->folder);
    g_free(snapshots);
}

static void keep(const Snapshots *snapshots, Version *version, const FilesEntry *entry)
{
    if (S_ISLNK(version->mode)) {
        version->kept = g_file_read_link(entry->path, NULL);
    } else if (S_ISREG(version->mode)) {
        version->kept = g_strdup_printf("%s/file-%016" G_GINT64_MODIFIER "x", snapshots->folder,
                                        version->identity);
        /* A test that runs alongside may have removed it already. */
        if (!files_copy(entry->path, version->kept, NULL))
            g_clear_pointer(&version->kept, g_free);
    }
}

static FilesVerdict note_difference(const FilesEntry *entry, void *data, GError **error)
{
    (void)error;
    const Scan *scan = data;
    Snapshots *snapshots = scan->snapshots;
    Version *first = g_hash_table_lookup(snapshots->first, entry->relative);
    uint64_t identity = identity_of(entry);
    if (first)
        first->seen = snapshots->scans;
    if (!matters(entry) || (first && first->identity == identity))
        return FILES_CONTINUE;
    Version *version = g_hash_table_lookup(snapshots->versions, &identity);
    if (!version) {
        version = version_new(entry);
        g_hash_table_insert(snapshots->versions, &version->identity, version);
    }
    if (scan->keeping && !version->kept)
        keep(snapshots, version, entry);
    g_hash_table_insert(scan->snapshot->differences, version->path, version);
    return FILES_CONTINUE;
}

static Snapshot *scan_tree(Snapshots *snapshots, bool keeping, GError **error)
{
    Snapshot *snapshot = g_new(Snapshot, 1);
    snapshot->differences = g_hash_table_new(g_str_hash, g_str_equal);
    snapshots->scans++;
    if (!files_walk(snapshots->tree, note_difference, &(Scan){snapshots, snapshot, keeping},
                    error)) {
        snapshot_free(snapshot);
        return NULL;
    }
    GHashTableIter all;
    g_hash_table_iter_init(&all, snapshots->first);
    for (void *path, *first; g_hash_table_iter_next(&all, &path, &first);) {
        if (((Version *)first)->seen != snapshots->scans)
            g_hash_table_insert(snapshot->differences, path, NULL);
    }
    return snapshot;
}

Snapshot *snapshot_take(Snapshots *snapshots, GError **error)
{
    return scan_tree(snapshots, true, error);
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    g_hash_table_unref(snapshot->differences);
    g_free(snapshot);
}

/* A program or a library in the source folder is another compiler's, and not the tree's original.
 */
static bool restore(const Snapshots *snapshots, const Version *first)
{
    g_autofree char *from = g_build_filename(snapshots->source, first->path, NULL);
    g_autofree char *to = g_build_filename(snapshots->tree, first->path, NULL);
    g_autofree char *parent = g_path_get_dirname(to);
    if (S_ISDIR(first->mode))
        return files_make_folder(to, NULL);
    g_autoptr(GMappedFile) original = g_mapped_file_new(from, false, NULL);
    if (!original || (g_mapped_file_get_length(original) > 4 &&
                      memcmp(g_mapped_file_get_contents(original), "\177ELF", 4) == 0))
        return false;
    return files_make_folder(parent, NULL) && files_copy(from, to, NULL);
}

bool snapshots_note_state(Snapshots *snapshots, GError **error)
{
    snapshot_free(snapshots->last);
    snapshots->last = scan_tree(snapshots, false, error);
    return snapshots->last != NULL;
}

void snapshots_restore_sources(Snapshots *snapshots)
{
    GHashTableIter all;
    g_hash_table_iter_init(&all, snapshots->last->differences);
    for (void *path; g_hash_table_iter_next(&all, &path, NULL);) {
        const Version *first = g_hash_table_lookup(snapshots->first, path);
        if (first && restore(snapshots, first))
            g_hash_table_iter_remove(&all);
    }
}

static void add_version(Host *host, const char *path, const Version *version)
{
    if (!version)
        host_add_change(host, TREE_REMOVE, path, NULL, 0);
    else if (S_ISDIR(version->mode))
        host_add_change(host, TREE_MAKE_FOLDER, path, NULL, version->mode & 07777);
    else if (version->kept)
        host_add_change(host, S_ISLNK(version->mode) ? TREE_MAKE_LINK : TREE_PUT_FILE, path,
                        version->kept, 0);
}

static int compare_changes(const void *a, const void *b)
{
    return strcmp((*(const TreeChange *const *)a)->path, (*(const TreeChange *const *)b)->path);
}

void snapshot_set_changes(const Snapshots *snapshots, const Snapshot *snapshot, Host *host)
{
    GHashTableIter all;
    void *path;
    void *version;
    g_ptr_array_set_size(host->changes, 0);
    g_hash_table_iter_init(&all, snapshot->differences);
    while (g_hash_table_iter_next(&all, &path, &version)) {
        void *last;
        if (!g_hash_table_lookup_extended(snapshots->last->differences, path, NULL, &last) ||
            last != version)
            add_version(host, path, version);
    }
    g_hash_table_iter_init(&all, snapshots->last->differences);
    while (g_hash_table_iter_next(&all, &path, NULL)) {
        if (!g_hash_table_contains(snapshot->differences, path) &&
            !g_hash_table_contains(snapshots->first, path))
            add_version(host, path, NULL);
    }
    g_ptr_array_sort(host->changes, compare_changes); /* a folder before its content */
}
