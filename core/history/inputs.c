#include "core/history/inputs.h"

#include <glob.h>
#include <string.h>

#include "core/base/error.h"
#include "core/base/files.h"
#include "core/base/hash.h"
#include "core/base/strings.h"
#include "core/history/internal.h"
#include "core/project/names.h"

struct HostInputs {
    const char *root;
    Repo *repo;
    GPtrArray *files; /* relative to the root */
    uint64_t hash;
};

/* A program or a source of today would falsify the build of another day. */
static bool is_data(const HostInputs *inputs, const char *path, const struct stat *status)
{
    if (name_is_code(path) || name_is_recipe(path) ||
        name_matches(path, (const char *[]){"*.[oa]", "*.l[oa]", "*.so", "*.so.*", NULL}))
        return false;
    if (!(status->st_mode & S_IXUSR))
        return true;
    /* Of scripts, those that the build writes are ignored ones. */
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    int ignored = 0;
    git_ignore_path_is_ignored(&ignored, inputs->repo->git,
                               files_relative(inputs->repo->top, path));
    return file && !ignored && g_mapped_file_get_length(file) >= 4 &&
           memcmp(g_mapped_file_get_contents(file), "\177ELF", 4) != 0;
}

typedef struct {
    HostInputs *inputs;
    bool declared;
} InputSearch;

static FilesVerdict gather_entry(const FilesEntry *entry, void *data, GError **error)
{
    const InputSearch *search = data;
    struct stat status;
    if (g_str_equal(entry->name, ".git") || g_str_equal(entry->name, PROJECT_STATE_NAME))
        return FILES_SKIP;
    if (stat(entry->path, &status) != 0 || !S_ISREG(status.st_mode))
        return FILES_CONTINUE;
    if (!search->declared && !is_data(search->inputs, entry->path, &status)) {
        error_set(error, VIVO_ERROR_USAGE, "%s is no input", entry->path);
        return FILES_FAIL;
    }
    g_ptr_array_add(search->inputs->files,
                    g_strdup(files_relative(search->inputs->root, entry->path)));
    return FILES_CONTINUE;
}

/* A folder that was not declared counts only if all in it is data. */
static bool gather(HostInputs *inputs, const char *name, bool declared)
{
    g_autofree char *path = g_canonicalize_filename(name, inputs->root);
    const char *relative = files_relative(inputs->root, path);
    if (!relative || !*relative || !g_file_test(path, G_FILE_TEST_EXISTS))
        return false;
    InputSearch search = {inputs, declared};
    int before = (int)inputs->files->len;
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        gather_entry(&(FilesEntry){.path = path, .name = relative}, &search, NULL);
    else if (!files_walk(path, gather_entry, &search, NULL))
        g_ptr_array_set_size(inputs->files, before);
    return true;
}

static void gather_matches(HostInputs *inputs, const char *word)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *at = inputs->root; *at; at++)
        g_string_append_printf(pattern, "%s%c", strchr("*?[\\", *at) ? "\\" : "", *at);
    g_string_append_printf(pattern, "/%s", word);
    glob_t found;
    if (!*word || *word == '/' || gather(inputs, word, false) ||
        glob(pattern->str, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        gather(inputs, found.gl_pathv[i], false);
    globfree(&found);
}

static void gather_command(HostInputs *inputs, const char *command)
{
    g_auto(GStrv) words = NULL;
    if (!command || !g_shell_parse_argv(command, NULL, &words, NULL))
        return;
    for (char **word = words; *word; word++) {
        if (gather(inputs, *word, false))
            continue;
        g_auto(GStrv) parts = g_strsplit_set(*word, " ;&|<>()=@", -1);
        for (char **part = parts; *part; part++)
            gather_matches(inputs, *part);
    }
}

static bool gather_host(HostInputs *inputs, const Config *config, const ConfigHost *host,
                        GError **error)
{
    for (size_t i = 0; i < host->inputs.count; i++) {
        const ConfigValue *input = &host->inputs.items[i];
        if (!gather(inputs, input->text, true))
            return error_set(error, VIVO_ERROR_USAGE,
                             CONFIG_FILE_NAME ":%u: the input \"%s\" is not in the working tree; "
                                              "name a file or a folder below %s",
                             input->line, input->text, inputs->root);
    }
    gather_command(inputs, host->run.text);
    gather_command(inputs, host->stimulus.text);
    for (size_t i = 0; i < config_revisions_count(config); i++)
        gather_command(inputs, config_revisions_run(config_revisions(config, i), host->name));
    return true;
}

static uint64_t hash_files(const HostInputs *inputs)
{
    uint64_t hash = 0;
    for (guint i = 0; i < inputs->files->len; i++) {
        const char *relative = inputs->files->pdata[i];
        g_autofree char *path = g_build_filename(inputs->root, relative, NULL);
        g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
        hash = hash_bytes(hash, relative, strlen(relative));
        if (file && g_mapped_file_get_length(file))
            hash =
                hash_bytes(hash, g_mapped_file_get_contents(file), g_mapped_file_get_length(file));
    }
    return hash;
}

HostInputs *host_inputs_new(const Project *project, Repo *repo, const Config *config,
                            GError **error)
{
    g_autoptr(HostInputs) inputs = g_new(HostInputs, 1);
    *inputs =
        (HostInputs){project_root(project), repo, .files = g_ptr_array_new_with_free_func(g_free)};
    for (size_t i = 0; i < config_host_count(config); i++) {
        if (!gather_host(inputs, config, config_host(config, i), error))
            return NULL;
    }
    inputs->hash = hash_files(inputs);
    return g_steal_pointer(&inputs);
}

void host_inputs_free(HostInputs *inputs)
{
    if (!inputs)
        return;
    g_ptr_array_unref(inputs->files);
    g_free(inputs);
}

void host_inputs_add(HostInputs *inputs, const char *path)
{
    if (path && !strings_contain(inputs->files, path) && gather(inputs, path, false))
        inputs->hash = hash_files(inputs);
}

uint64_t host_inputs_hash(const HostInputs *inputs)
{
    return inputs->hash;
}

/* True if the file is missing, and only real folders lie on the way to it. */
static bool has_room(const char *root, const char *relative)
{
    for (const char *end = relative;; end++) {
        end += strcspn(end, "/");
        g_autofree char *path = g_strdup_printf("%s/%.*s", root, (int)(end - relative), relative);
        struct stat status;
        if (lstat(path, &status) != 0)
            return true;
        if (!*end || !S_ISDIR(status.st_mode))
            return false;
    }
}

bool host_inputs_carry(const HostInputs *inputs, const char *root, GError **error)
{
    for (guint i = 0; i < inputs->files->len; i++) {
        const char *relative = inputs->files->pdata[i];
        g_autofree char *named = g_build_filename(inputs->root, relative, NULL);
        g_autofree char *from = realpath(named, NULL);
        g_autofree char *to = g_build_filename(root, relative, NULL);
        g_autofree char *folder = g_path_get_dirname(to);
        if (from && has_room(root, relative) &&
            !(files_make_folder(folder, error) && files_copy(from, to, error)))
            return false;
    }
    return true;
}
