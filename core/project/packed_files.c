#include "core/project/packed_files.h"

#include <archive.h>
#include <archive_entry.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/project/names.h"

#define ALL_BYTES_MAX ((size_t)256 << 20) /* of one archive; the rest is left out */

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

bool packed_is_corpus(const char *path)
{
    static const char *const words[] = {"corpus", "corpora", "seed", "seeds", NULL};
    g_autofree char *name = g_path_get_basename(path);
    return g_str_has_suffix(name, ".zip") && path_has_word(name, words);
}

static bool read_members(Archive *archive, GBytes *packed, size_t size_max, GPtrArray *files)
{
    if (archive_read_open_memory(archive, g_bytes_get_data(packed, NULL),
                                 g_bytes_get_size(packed)) < ARCHIVE_WARN)
        return false;
    g_autofree char *buffer = g_malloc(size_max);
    for (size_t total = 0; total < ALL_BYTES_MAX;) {
        struct archive_entry *entry;
        int status = archive_read_next_header(archive, &entry);
        if (status == ARCHIVE_EOF)
            break;
        la_ssize_t size = status < ARCHIVE_WARN ? -1 : archive_read_data(archive, buffer, size_max);
        if (size < 0)
            return false;
        if (archive_entry_filetype(entry) == AE_IFREG)
            g_ptr_array_add(files, g_bytes_new(buffer, (size_t)size));
        total += (size_t)size;
    }
    return true;
}

GPtrArray *packed_read_files(const char *path, size_t size_max, GError **error)
{
    size_t size;
    char *content = files_read(path, &size, error);
    if (!content)
        return NULL;
    g_autoptr(GBytes) packed = g_bytes_new_take(content, size);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autoptr(Archive) archive = archive_read_new();
    if (packed_is_corpus(path)) {
        archive_read_support_format_zip(archive);
        if (read_members(archive, packed, size_max, files))
            return g_steal_pointer(&files);
        error_set(error, VIVO_ERROR_USAGE, "cannot unzip %s: %s; unpack it, and name the folder",
                  path, archive_error_string(archive));
        return NULL;
    }
    /* A broken one may be a sample for a decoder of that format. */
    if (g_str_has_suffix(path, ".uu")) {
        archive_read_support_filter_uu(archive);
        archive_read_support_format_raw(archive);
        read_members(archive, packed, size_max, files);
    }
    if (files->len == 0)
        g_ptr_array_add(files, g_bytes_new_from_bytes(packed, 0, MIN(size, size_max)));
    return g_steal_pointer(&files);
}
