#include "core/campaign/similar_files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "core/args/lang/values.h"
#include "core/base/files.h"
#include "core/project/c_sources.h"

#define MAGIC_BYTES 4
#define HEAD_BYTES 32 /* tell that a buffer came from a file */
#define FILES_MAX 1024
#define FILE_BYTES_MAX ((off_t)1 << 20)
#define ALL_BYTES_MAX ((off_t)16 << 20)

typedef struct {
    char *path;
    off_t size;
} FoundFile;

typedef struct {
    GHashTable *suffixes;
    GHashTable *magics; /* of GBytes */
    GArray *found;
} Search;

/* At most `size` bytes; none if the file cannot be read. */
static GBytes *read_head(const char *path, size_t size)
{
    char head[HEAD_BYTES];
    g_auto(AutoFd) fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    ssize_t got = read(fd, head, size);
    return g_bytes_new(head, (size_t)MAX(got, 0));
}

/* With its dot; NULL if there is none. */
static char *suffix_of(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *dot = strrchr(name, '.');
    return dot && dot != name ? g_ascii_strdown(dot, -1) : NULL;
}

static void add_magic(const Search *search, const uint8_t *bytes, size_t size)
{
    if (size >= MAGIC_BYTES)
        g_hash_table_add(search->magics, g_bytes_new(bytes, MAGIC_BYTES));
}

static void add_example(const Search *search, const char *path, GBytes *head)
{
    char *suffix = suffix_of(path);
    if (suffix)
        g_hash_table_add(search->suffixes, suffix);
    add_magic(search, g_bytes_get_data(head, NULL), g_bytes_get_size(head));
}

/* The first bytes of each seed, as a set of GBytes. */
static GHashTable *heads_of_seeds(const Recording *recording)
{
    GHashTable *heads =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    for (unsigned i = 0; i < recording->seeds->len; i++) {
        ArgValue bytes;
        if (arg_values_find_bytes(g_bytes_get_data(recording->seeds->pdata[i], NULL), &bytes) &&
            bytes.size > 0)
            g_hash_table_add(heads, g_bytes_new(bytes.data, MIN(bytes.size, HEAD_BYTES)));
    }
    return heads;
}

/* The examples are the files that the point's program reads, or whose bytes reach the point. A
 * harness takes the library's own format, so for that they are all that any host reads. */
static void add_examples(const Search *search, const Point *point, const Recording *recording)
{
    g_autoptr(GHashTable) heads = heads_of_seeds(recording);
    const Function *function = program_function(target_program(point->target), point->function);
    bool is_harness = g_str_equal(function->name, HARNESS_FUNCTION);
    const GPtrArray *readers = survey_readers(target_survey(point->target));
    for (unsigned i = 0; i < readers->len; i++) {
        const InputReader *reader = readers->pdata[i];
        for (unsigned j = 0; j < reader->paths->len; j++) {
            g_autofree char *path =
                g_canonicalize_filename(reader->paths->pdata[j], target_tree(point->target));
            g_autoptr(GBytes) head = read_head(path, HEAD_BYTES);
            if (g_bytes_get_size(head) > 0 && (is_harness || reader->main == point->function ||
                                               g_hash_table_contains(heads, head)))
                add_example(search, path, head);
        }
    }
    /* The standard input has no name, and a test's file may be gone. */
    for (unsigned i = 0; i < recording->calls->len; i++) {
        const HostCall *call = recording->calls->pdata[i];
        size_t size = 0;
        const uint8_t *bytes = call->input ? args_input_bytes(host_call_values(call), &size) : NULL;
        add_magic(search, bytes, size);
    }
}

static bool is_alike(const Search *search, const char *path)
{
    g_autofree char *suffix = suffix_of(path);
    if (suffix && g_hash_table_contains(search->suffixes, suffix))
        return true;
    g_autoptr(GBytes) magic = read_head(path, MAGIC_BYTES);
    return g_hash_table_contains(search->magics, magic);
}

static FilesVerdict visit_file(const FilesEntry *entry, void *data, GError **error G_GNUC_UNUSED)
{
    const Search *search = data;
    if (entry->name[0] == '.')
        return FILES_SKIP;
    off_t size = entry->status.st_size;
    if (S_ISREG(entry->status.st_mode) && size > 0 && size <= FILE_BYTES_MAX &&
        is_alike(search, entry->path))
        g_array_append_val(search->found, ((FoundFile){g_strdup(entry->path), size}));
    return FILES_CONTINUE;
}

static int compare_sizes(const void *a, const void *b)
{
    off_t left = ((const FoundFile *)a)->size;
    off_t right = ((const FoundFile *)b)->size;
    return (left > right) - (left < right);
}

static void found_file_clear(void *file)
{
    g_free(((FoundFile *)file)->path);
}

GPtrArray *similar_files_find(const Point *point, const Recording *recording)
{
    g_autoptr(GHashTable) suffixes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) magics =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(FoundFile));
    g_array_set_clear_func(found, found_file_clear);
    Search search = {suffixes, magics, found};
    add_examples(&search, point, recording);
    if (g_hash_table_size(suffixes) > 0 || g_hash_table_size(magics) > 0)
        files_walk(target_tree(point->target), visit_file, &search, NULL);

    g_array_sort(found, compare_sizes);
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    off_t total = 0;
    for (unsigned i = 0; i < found->len && i < FILES_MAX && total < ALL_BYTES_MAX; i++) {
        FoundFile *file = &g_array_index(found, FoundFile, i);
        total += file->size;
        g_ptr_array_add(paths, g_steal_pointer(&file->path));
    }
    return paths;
}
