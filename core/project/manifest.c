#include "core/project/manifest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/base/hash.h"
#include "core/project/names.h"
#include "core/project/project.h"

/* The file's first string. One follows for each source: five numbers and a path. */
#define FORMAT "vivo manifest 1"

/* A file that changed this recently could change again without getting another time. */
enum {
    UNSETTLED_SECONDS = 2,
    CHUNK_SIZE = 64 * 1024
};

struct Manifest {
    GPtrArray *sources;
    GHashTable *by_path;
};

typedef struct {
    Manifest *manifest;
    const Manifest *known;
    const char *root;
    Leftovers *leftovers; /* NULL for a pristine folder */
    const char *prefix;   /* of a linked folder that is being copied, or "" */
    Task *task;
    struct stat outputs[2];
} Scan;

static void source_free(void *data)
{
    ManifestEntry *source = data;
    g_free(source->relative);
    g_free(source->origin);
    g_free(source->link);
    g_free(source);
}

static Manifest *manifest_new(void)
{
    Manifest *manifest = g_new(Manifest, 1);
    manifest->sources = g_ptr_array_new_with_free_func(source_free);
    manifest->by_path = g_hash_table_new(g_str_hash, g_str_equal);
    return manifest;
}

void manifest_free(Manifest *manifest)
{
    if (!manifest)
        return;
    g_hash_table_unref(manifest->by_path);
    g_ptr_array_unref(manifest->sources);
    g_free(manifest);
}

static ManifestEntry *add_source(Manifest *manifest, const char *relative)
{
    ManifestEntry *source = g_new0(ManifestEntry, 1);
    source->relative = g_strdup(relative);
    g_ptr_array_add(manifest->sources, source);
    g_hash_table_insert(manifest->by_path, source->relative, source);
    return source;
}

size_t manifest_count(const Manifest *manifest)
{
    return manifest ? manifest->sources->len : 0;
}

ManifestEntry *manifest_find(const Manifest *manifest, const char *relative)
{
    return manifest ? g_hash_table_lookup(manifest->by_path, relative) : NULL;
}

ManifestEntry *manifest_entry(const Manifest *manifest, size_t index)
{
    return manifest->sources->pdata[index];
}

int64_t manifest_nanoseconds(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

static uint64_t sign(const struct stat *status)
{
    const uint64_t facts[] = {status->st_ino, status->st_mode, status->st_size,
                              manifest_nanoseconds(status->st_mtim),
                              manifest_nanoseconds(status->st_ctim)};
    bool settled = status->st_ctime + UNSETTLED_SECONDS < time(NULL);
    return settled ? hash_bytes(0, facts, sizeof facts) : 0;
}

static uint64_t hash_content(const ManifestEntry *source)
{
    mode_t mode = source->status.st_mode;
    if (source->link)
        return hash_bytes(source->link_in_tree, source->link, strlen(source->link));
    if (S_ISDIR(mode))
        return S_IFDIR;
    uint64_t hash = mode & (S_IFMT | S_IXUSR);
    char chunk[CHUNK_SIZE];
    g_auto(AutoFd) fd = open(source->origin, O_RDONLY | O_CLOEXEC);
    for (ssize_t size; (size = read(fd, chunk, sizeof chunk)) > 0;)
        hash = hash_bytes(hash, chunk, size);
    return hash;
}

static bool is_never_copied(const char *relative, const FilesEntry *entry)
{
    static const char *const names[] = {".git",     ".hg", ".svn", ".jj", PROJECT_STATE_NAME,
                                        ".draft-*", NULL};
    mode_t mode = entry->status.st_mode;
    return name_matches(entry->name, names) || project_is_own_file(relative) ||
           !(S_ISREG(mode) || S_ISDIR(mode) || S_ISLNK(mode)) ||
           (S_ISREG(mode) && !(mode & S_IROTH) && access(entry->path, R_OK) != 0);
}

/* `vivo fuzz >log` must not take its own log for a change in the sources. */
static bool is_own_output(const Scan *scan, const struct stat *status)
{
    for (size_t i = 0; i < G_N_ELEMENTS(scan->outputs); i++) {
        if (status->st_ino == scan->outputs[i].st_ino && status->st_dev == scan->outputs[i].st_dev)
            return true;
    }
    return false;
}

/* A link must not lead the build back into the checkout, nor dangle because the tree is deeper.
 * So an absolute one into the root moves along, and a relative one out of it becomes a copy. */
static void resolve_link(const Scan *scan, ManifestEntry *source)
{
    g_autofree char *target = g_file_read_link(source->origin, NULL);
    g_autofree char *folder = g_path_get_dirname(source->origin);
    g_autofree char *aim = g_canonicalize_filename(target ? target : ".", folder);
    g_autofree char *real = realpath(source->origin, NULL);
    const char *inside = files_relative(scan->root, aim);
    bool relative = target && *target != '/';
    if (!inside && real)
        inside = files_relative(scan->root, real);
    if (!inside && relative && real && !*scan->prefix && !files_relative(real, scan->root) &&
        stat(real, &source->status) == 0) {
        g_free(source->origin);
        source->origin = g_steal_pointer(&real);
    } else if (inside && (!relative || !files_relative(scan->root, aim))) {
        source->link = g_strdup(inside);
        source->link_in_tree = true;
    } else {
        source->link = g_strdup(target ? target : ".");
    }
}

static FilesVerdict scan_entry(const FilesEntry *entry, void *data, GError **error);

static bool scan_linked_folder(const Scan *scan, const ManifestEntry *source, GError **error)
{
    g_autoptr(Leftovers) leftovers =
        scan->leftovers ? leftovers_new(source->origin, scan->task) : NULL;
    g_autofree char *prefix = g_strconcat(source->relative, "/", NULL);
    Scan inner = *scan;
    inner.leftovers = leftovers;
    inner.prefix = prefix;
    return files_walk(source->origin, scan_entry, &inner, error);
}

static FilesVerdict scan_entry(const FilesEntry *entry, void *data, GError **error)
{
    const Scan *scan = data;
    if (task_cancelled(scan->task, error))
        return FILES_FAIL;
    g_autofree char *relative = g_strconcat(scan->prefix, entry->relative, NULL);
    const ManifestEntry *known = manifest_find(scan->known, relative);
    bool own_output = is_own_output(scan, &entry->status);
    if (is_never_copied(relative, entry) || (own_output && !known))
        return FILES_SKIP;
    LeftoverKind kind =
        scan->leftovers ? leftovers_classify(scan->leftovers, entry) : LEFTOVER_NONE;
    if (kind == LEFTOVER_OUTPUT)
        return FILES_SKIP;

    ManifestEntry *source = add_source(scan->manifest, relative);
    source->origin = g_strdup(entry->path);
    source->status = entry->status;
    source->kind = kind;
    if (S_ISLNK(entry->status.st_mode))
        resolve_link(scan, source);
    source->signature = sign(&source->status);
    bool same =
        known && (own_output || (source->signature && source->signature == known->signature));
    source->content = same ? known->content : hash_content(source);
    if (own_output)
        source->signature = 0;
    bool linked_folder = S_ISLNK(entry->status.st_mode) && S_ISDIR(source->status.st_mode);
    return !linked_folder || scan_linked_folder(scan, source, error) ? FILES_CONTINUE : FILES_FAIL;
}

Manifest *manifest_scan(const char *root, bool pristine, const Manifest *known, Task *task,
                        GError **error)
{
    g_autoptr(Manifest) manifest = manifest_new();
    g_autofree char *real = realpath(root, NULL);
    g_autoptr(Leftovers) leftovers = pristine ? NULL : leftovers_new(root, task);
    Scan scan = {manifest, known, real ? real : root, leftovers, "", .task = task};
    fstat(STDOUT_FILENO, &scan.outputs[0]);
    fstat(STDERR_FILENO, &scan.outputs[1]);
    return files_walk(scan.root, scan_entry, &scan, error) ? g_steal_pointer(&manifest) : NULL;
}

GPtrArray *manifest_differences(const Manifest *before, const Manifest *after)
{
    GPtrArray *differences = g_ptr_array_new();
    for (size_t i = 0; i < manifest_count(after); i++) {
        ManifestEntry *source = manifest_entry(after, i);
        const ManifestEntry *old = manifest_find(before, source->relative);
        if (!old || old->content != source->content)
            g_ptr_array_add(differences, source);
    }
    for (size_t i = 0; i < manifest_count(before); i++) {
        ManifestEntry *old = manifest_entry(before, i);
        if (!manifest_find(after, old->relative))
            g_ptr_array_add(differences, old);
    }
    return differences;
}

bool manifest_save(const Manifest *manifest, const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new_len(FORMAT, sizeof FORMAT);
    for (size_t i = 0; i < manifest_count(manifest); i++) {
        const ManifestEntry *source = manifest_entry(manifest, i);
        g_string_append_printf(text, "%" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64 " %d %s",
                               source->content, source->signature, source->copy,
                               (uint64_t)source->copy_time, source->changed_by_build,
                               source->relative);
        g_string_append_c(text, '\0');
    }
    return files_write(path, text->str, (gssize)text->len, error);
}

static bool load_source(Manifest *manifest, char *record)
{
    uint64_t numbers[5];
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        numbers[i] = g_ascii_strtoull(record, &record, 16);
        if (*record++ != ' ')
            return false;
    }
    /* Paths that a manifest has lost get removed, so none may lead out of the tree. */
    g_autofree char *enclosed = g_strconcat("/", record, "/", NULL);
    if (strstr(enclosed, "/../") || strstr(enclosed, "//"))
        return false;
    ManifestEntry *source = add_source(manifest, record);
    source->content = numbers[0];
    source->signature = numbers[1];
    source->copy = numbers[2];
    source->copy_time = (int64_t)numbers[3];
    source->changed_by_build = numbers[4];
    return true;
}

Manifest *manifest_load(const char *path)
{
    size_t size = 0;
    g_autofree char *text = files_read(path, &size, NULL);
    if (!text || !g_str_equal(text, FORMAT) || text[size - 1])
        return NULL;
    g_autoptr(Manifest) manifest = manifest_new();
    for (char *record = text + sizeof FORMAT; record < text + size; record += strlen(record) + 1) {
        if (!load_source(manifest, record))
            return NULL;
    }
    return g_steal_pointer(&manifest);
}
