#include "core/discovery/sample_contents.h"

#include "core/args/lang/values.h"
#include "core/base/files.h"
#include "core/discovery/sample_files.h"
#include "core/project/doctor.h"
#include "core/project/packed_files.h"

#define OWN_FILES_MAX 64
#define SAMPLE_BYTES_MAX (256 << 10)

static void add_file(GPtrArray *contents, const char *path)
{
    GPtrArray *files = packed_read_files(path, SAMPLE_BYTES_MAX, NULL);
    if (!files)
        return;
    g_ptr_array_set_size(files, (int)MIN(files->len, OWN_FILES_MAX));
    g_ptr_array_extend_and_steal(contents, files);
}

/* The kinds take turns, so that a kind with many files does not crowd out the others. */
static void add_own_files(GPtrArray *contents, const char *root, const char *tree)
{
    g_autoptr(GPtrArray) kinds = sample_kinds_find(root, tree);
    for (unsigned turn = 0; turn < OWN_FILES_MAX; turn++) {
        for (unsigned i = 0; i < kinds->len && contents->len < OWN_FILES_MAX; i++) {
            const GPtrArray *files = ((const SampleKind *)kinds->pdata[i])->files;
            if (turn >= files->len)
                continue;
            const SampleFile *file = files->pdata[turn];
            g_autofree char *path = g_build_filename(tree, file->path, NULL);
            add_file(contents, path);
        }
    }
}

static FilesVerdict visit_afl_file(const FilesEntry *entry, void *contents,
                                   GError **error G_GNUC_UNUSED)
{
    if (S_ISREG(entry->status.st_mode) && !g_str_has_prefix(entry->name, "README"))
        add_file(contents, entry->path);
    return FILES_CONTINUE;
}

GPtrArray *sample_contents_read(const char *root, const char *tree)
{
    GPtrArray *contents = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    add_own_files(contents, root, tree);
    g_autofree char *afl_samples = doctor_find_afl_samples();
    if (afl_samples)
        files_walk(afl_samples, visit_afl_file, contents, NULL);
    return contents;
}

bool sample_contents_include(const GPtrArray *contents, GBytes *values)
{
    ArgValue buffer;
    if (!arg_values_find_bytes(g_bytes_get_data(values, NULL), &buffer))
        return false;
    g_autoptr(GBytes) bytes = g_bytes_new_static(buffer.data, buffer.size);
    return g_ptr_array_find_with_equal_func((GPtrArray *)contents, bytes, g_bytes_equal, NULL);
}
