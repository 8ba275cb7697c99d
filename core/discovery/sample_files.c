#include "core/discovery/sample_files.h"

#include <string.h>

#include "core/base/files.h"
#include "core/project/config.h"
#include "core/project/names.h"

enum {
    FILE_BYTES_MAX = 1 << 20,
    SMALL_FILE_BYTES = 64 << 10, /* larger ones make slow seeds */
    FILES_MAX = 24,              /* of one kind */
    KINDS_MAX = 12,

    /* What adds to a kind's promise. */
    FOR_DATA_FOLDER = 4,
    FOR_NAME_IN_SOURCES = 8,
    FOR_SEVERAL_FILES = 1,
    FOR_BEING_BINARY = 2,
};

typedef struct {
    const char *tree;
    GPtrArray *kinds;
    GString *source_names; /* in lower case: a library is often named for its format */
    SampleFile *stand_in;
} SampleScan;

static SampleFile *file_new(const FilesEntry *entry)
{
    SampleFile *file = g_new(SampleFile, 1);
    *file = (SampleFile){g_strdup(entry->relative), (uint64_t)entry->status.st_size};
    return file;
}

static void file_free(void *data)
{
    if (data)
        g_free(((SampleFile *)data)->path);
    g_free(data);
}

static void kind_free(void *data)
{
    SampleKind *kind = data;
    g_free(kind->suffix);
    g_ptr_array_unref(kind->files);
    g_free(kind);
}

static SampleKind *kind_for(GPtrArray *kinds, const char *name)
{
    const char *dot = strrchr(name, '.');
    g_autofree char *suffix = g_ascii_strdown(dot ? dot : "", -1);
    for (unsigned i = 0; i < kinds->len; i++) {
        if (g_str_equal(((SampleKind *)kinds->pdata[i])->suffix, suffix))
            return kinds->pdata[i];
    }
    SampleKind *kind = g_new(SampleKind, 1);
    *kind = (SampleKind){g_steal_pointer(&suffix), g_ptr_array_new_with_free_func(file_free), 0};
    g_ptr_array_add(kinds, kind);
    return kind;
}

static bool is_in_data_folder(const char *path)
{
    static const char *const words[] = {"data",      "testdata", "corpus", "corpora",   "seeds",
                                        "fixtures",  "input",    "inputs", "images",    "pic",
                                        "pics",      "files",    "assets", "resources", "cases",
                                        "testcases", NULL};
    static const char *const manuals[] = {"doc", "docs", NULL};
    return (path_has_word(path, words) || name_is_beside_library(path)) &&
           !path_has_word(path, manuals);
}

/* It is a part of the project's machinery or paperwork. */
static bool is_no_data(const FilesEntry *entry)
{
    static const char *const names[] = {
        "*.sh",     "*.bat",     "*.cmd",     "*.ps1",          "*.pl",
        "*.[1-9]",  "*.sln",     "*proj",     "*.filters",      "*.ds[pw]",
        "*.rc",     "*.pc",      "*.spec",    "*.map",          "*.sym",
        "*.po",     "*.gmo",     "*.patch",   "*.diff",         "*.supp",
        "*.dict",   "*.options", "*.[oa]",    "*.l[oa]",        "*.so*",
        "*.bazel",  "*.bzl",     "*.guess",   "*.sub",          "LICEN[CS]E*",
        "COPYING*", "AUTHORS*",  "Doxyfile*", CONFIG_FILE_NAME, VERDICTS_FILE_NAME,
        NULL};
    bool is_program = entry->status.st_mode & S_IXUSR && !strchr(entry->name, '.');
    return is_program || name_is_unit(entry->name) || name_is_header(entry->name) ||
           name_is_recipe(entry->name) || name_matches(entry->name, names);
}

static FilesVerdict add_file(const FilesEntry *entry, void *data, G_GNUC_UNUSED GError **error)
{
    SampleScan *scan = data;
    if (name_is_foreign_folder(entry->name))
        return FILES_SKIP;
    if (!S_ISREG(entry->status.st_mode) || entry->status.st_size == 0 ||
        entry->status.st_size > FILE_BYTES_MAX || !name_fits_a_command(entry->relative))
        return FILES_CONTINUE;
    g_autofree char *copy = g_build_filename(scan->tree, entry->relative, NULL);
    if (!g_file_test(copy, G_FILE_TEST_IS_REGULAR))
        return FILES_CONTINUE;
    if (name_is_unit(entry->name) || name_is_header(entry->name)) {
        g_autofree char *lower = g_ascii_strdown(entry->name, -1);
        g_string_append_printf(scan->source_names, "%s ", lower);
        if (!scan->stand_in || (uint64_t)entry->status.st_size < scan->stand_in->size) {
            file_free(scan->stand_in);
            scan->stand_in = file_new(entry);
        }
    }
    if (!is_no_data(entry))
        g_ptr_array_add(kind_for(scan->kinds, entry->name)->files, file_new(entry));
    return FILES_CONTINUE;
}

/* Small files among the test data come first. */
static int file_class(const SampleFile *file)
{
    return (file->size > SMALL_FILE_BYTES) + 2 * !is_in_data_folder(file->path);
}

static int compare_files(const void *a, const void *b)
{
    const SampleFile *x = *(SampleFile *const *)a;
    const SampleFile *y = *(SampleFile *const *)b;
    if (file_class(x) != file_class(y))
        return file_class(x) - file_class(y);
    return (x->size > y->size) - (x->size < y->size);
}

/* Keeps an even spread over the best class of files, with its median first. */
static void thin_out(GPtrArray *files)
{
    g_ptr_array_sort(files, compare_files);
    unsigned n_best = 1;
    while (n_best < files->len && file_class(files->pdata[n_best]) == file_class(files->pdata[0]))
        n_best++;
    g_ptr_array_insert(files, 0, g_ptr_array_steal_index(files, n_best / 2));
    for (unsigned i = 1; n_best > FILES_MAX && i < FILES_MAX; i++) {
        unsigned chosen = i * n_best / FILES_MAX;
        void *other = files->pdata[i];
        files->pdata[i] = files->pdata[chosen];
        files->pdata[chosen] = other;
    }
    g_ptr_array_set_size(files, (int)MIN(files->len, FILES_MAX));
}

static int judge_kind(const SampleScan *scan, const SampleKind *kind)
{
    const SampleFile *typical = kind->files->pdata[0];
    g_autofree char *path = g_build_filename(scan->tree, typical->path, NULL);
    size_t size = 0;
    g_autofree char *content = files_read(path, &size, NULL);
    int promise = 0;
    if (is_in_data_folder(typical->path))
        promise += FOR_DATA_FOLDER;
    if (strlen(kind->suffix) > strlen(".xx") && strstr(scan->source_names->str, kind->suffix + 1))
        promise += FOR_NAME_IN_SOURCES;
    if (kind->files->len > 2)
        promise += FOR_SEVERAL_FILES;
    if (content && strlen(content) < size)
        promise += FOR_BEING_BINARY;
    return promise;
}

static int compare_kinds(const void *a, const void *b)
{
    const SampleKind *x = *(SampleKind *const *)a;
    const SampleKind *y = *(SampleKind *const *)b;
    if (x->promise != y->promise)
        return y->promise - x->promise;
    return (int)y->files->len - (int)x->files->len;
}

GPtrArray *sample_kinds_find(const char *root, const char *tree)
{
    g_autoptr(GString) source_names = g_string_new(NULL);
    SampleScan scan = {tree, g_ptr_array_new_with_free_func(kind_free), source_names, NULL};
    files_walk(root, add_file, &scan, NULL);
    if (scan.kinds->len == 0 && scan.stand_in)
        g_ptr_array_add(kind_for(scan.kinds, "")->files, g_steal_pointer(&scan.stand_in));
    file_free(scan.stand_in);
    for (unsigned i = 0; i < scan.kinds->len; i++) {
        SampleKind *kind = scan.kinds->pdata[i];
        thin_out(kind->files);
        kind->promise = judge_kind(&scan, kind);
    }
    g_ptr_array_sort(scan.kinds, compare_kinds);
    g_ptr_array_set_size(scan.kinds, (int)MIN(scan.kinds->len, KINDS_MAX));
    return scan.kinds;
}
