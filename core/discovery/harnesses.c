#include "core/discovery/harnesses.h"

#include <string.h>

#include "core/project/c_sources.h"
#include "core/project/names.h"
#include "core/project/packed_files.h"

enum {
    UNNAMED_MAX = 3, /* of more corpora or dictionaries, none is taken for all harnesses' */
};

typedef struct {
    GStrv words;      /* of the harness's name, but for those that any harness has */
    GPtrArray *named; /* what has all of them in its path */
    GPtrArray *others;
} HarnessScan;

static GStrv telling_words(const char *source)
{
    static const char *const common[] = {"",       "fuzz", "fuzzer",    "fuzzing", "harness",
                                         "target", "test", "libfuzzer", "oss",     "ossfuzz",
                                         "c",      "cc",   "cpp",       "cxx",     NULL};
    g_autofree char *name = g_path_get_basename(source);
    g_autofree char *lower = g_ascii_strdown(name, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, "._-", -1);
    g_autoptr(GStrvBuilder) telling = g_strv_builder_new();
    for (char **word = words; *word; word++) {
        if (!g_strv_contains(common, *word))
            g_strv_builder_add(telling, *word);
    }
    return g_strv_builder_end(telling);
}

static bool is_named_for(const HarnessScan *scan, const char *path)
{
    for (char **word = scan->words; *word; word++) {
        if (!path_has_word(path, (const char *[]){*word, NULL}))
            return false;
    }
    return *scan->words != NULL;
}

static FilesVerdict add_corpus(const FilesEntry *entry, void *data, G_GNUC_UNUSED GError **error)
{
    static const char *const seeds[] = {"corpus", "corpora", "seed", "seeds", NULL};
    static const char *const inputs[] = {"in", "input", "inputs", "testcases", "data", NULL};
    static const char *const fuzzing[] = {"fuzz", "fuzzer", "fuzzers", "fuzzing", "ossfuzz", NULL};
    HarnessScan *scan = data;
    if (!S_ISDIR(entry->status.st_mode) && !packed_is_corpus(entry->name))
        return FILES_CONTINUE;
    if (name_is_foreign_folder(entry->name) || !name_fits_a_command(entry->relative))
        return FILES_SKIP;
    bool is_corpus = path_has_word(entry->name, seeds) || (path_has_word(entry->name, inputs) &&
                                                           path_has_word(entry->relative, fuzzing));
    if ((is_corpus || path_has_word(entry->relative, seeds)) &&
        is_named_for(scan, entry->relative)) {
        g_ptr_array_add(scan->named, g_strdup(entry->relative));
        return FILES_SKIP;
    }
    if (is_corpus)
        g_ptr_array_add(scan->others, g_strdup(entry->relative));
    return FILES_CONTINUE;
}

static FilesVerdict add_dictionary(const FilesEntry *entry, void *data,
                                   G_GNUC_UNUSED GError **error)
{
    HarnessScan *scan = data;
    if (name_is_foreign_folder(entry->name) || !name_fits_a_command(entry->relative))
        return FILES_SKIP;
    if (S_ISREG(entry->status.st_mode) && g_str_has_suffix(entry->name, ".dict"))
        g_ptr_array_add(is_named_for(scan, entry->name) ? scan->named : scan->others,
                        g_strdup(entry->relative));
    return FILES_CONTINUE;
}

static GPtrArray *find_for_harness(const char *root, const char *source, FilesVisitor visit)
{
    g_auto(GStrv) words = telling_words(source);
    g_autoptr(GPtrArray) named = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func(g_free);
    files_walk(root, visit, &(HarnessScan){words, named, others}, NULL);
    if (named->len == 0 && others->len <= UNNAMED_MAX)
        return g_steal_pointer(&others);
    return g_steal_pointer(&named);
}

GPtrArray *harness_find_corpora(const char *root, const char *source)
{
    return find_for_harness(root, source, add_corpus);
}

GPtrArray *harness_find_dictionaries(const char *root, const char *source)
{
    return find_for_harness(root, source, add_dictionary);
}

const Function *harness_of_host(const Program *program, const ConfigHost *host)
{
    if (host->sources.count == 0)
        return NULL;
    g_autofree char *name = g_strconcat(host->sources.items[0].text, ":" HARNESS_FUNCTION, NULL);
    return program_find(program, name, NULL);
}
