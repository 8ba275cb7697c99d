#include "core/history/diff.h"

#include <string.h>

#include "core/base/c_tokens.h"
#include "core/base/files.h"
#include "core/base/strings.h"
#include "core/history/commit.h"
#include "core/history/internal.h"
#include "core/history/outline.h"
#include "core/project/names.h"

/* A diff of the repository or of a submodule, on its way into `hunks`. */
typedef struct {
    Repo *repo;
    const char *folder; /* of the submodule in the repository, or empty */
    bool to_working_tree;
    GPtrArray *hunks;
    Task *task;
} DiffReader;

static bool read_diff(const DiffReader *reader, git_diff *diff, GError **error);

static void clear_line(void *line)
{
    g_free(((DiffLine *)line)->text);
}

static void hunk_free(void *data)
{
    Hunk *hunk = data;
    g_free(hunk->file);
    g_free(hunk->header);
    g_array_unref(hunk->lines);
    g_strfreev(hunk->functions);
    g_free(hunk);
}

/* Takes the header. */
static Hunk *add_hunk(const DiffReader *reader, const char *file, char *header)
{
    Hunk *hunk = g_new(Hunk, 1);
    *hunk = (Hunk){g_strdup(file), header, g_array_new(false, false, sizeof(DiffLine)),
                   g_new0(char *, 1)};
    g_array_set_clear_func(hunk->lines, clear_line);
    g_ptr_array_add(reader->hunks, hunk);
    return hunk;
}

/* Returns the hunk's own copy of the name, which may be NULL. */
static const char *add_function(Hunk *hunk, const char *name)
{
    if (!name)
        return NULL;
    guint i = 0;
    while (hunk->functions[i] && !g_str_equal(hunk->functions[i], name))
        i++;
    if (!hunk->functions[i])
        strings_append(&hunk->functions, name);
    return hunk->functions[i];
}

static GArray *outline_side(const DiffReader *reader, const git_diff_file *file, bool on_disk)
{
    bool is_code = name_is_code(file->path);
    g_autoptr(git_blob) blob = NULL;
    if (is_code && !on_disk && git_blob_lookup(&blob, reader->repo->git, &file->id) == 0)
        return outline_new(git_blob_rawcontent(blob), git_blob_rawsize(blob));
    g_autofree char *path = g_build_filename(reader->repo->top, reader->folder, file->path, NULL);
    size_t size = 0;
    g_autofree char *text = NULL;
    if (is_code && on_disk)
        text = files_read(path, &size, NULL);
    if (text)
        return outline_new(text, size);
    return outline_new("", 0);
}

static void add_line(Hunk *hunk, const git_diff_line *line, const GArray *before,
                     const GArray *after)
{
    if (!strchr("+- ", line->origin))
        return;
    size_t length = line->content_len;
    while (length && (line->content[length - 1] == '\n' || line->content[length - 1] == '\r'))
        length--;
    DiffLine added = {line->origin, MAX(line->old_lineno, 0), MAX(line->new_lineno, 0),
                      g_strndup(line->content, length), NULL};
    if (line->origin == '+')
        added.function = add_function(hunk, outline_function_at(after, added.new_line));
    else if (line->origin == '-')
        added.function = add_function(hunk, outline_function_at(before, added.old_line));
    g_array_append_val(hunk->lines, added);
}

static char *remark_on(const git_diff_delta *delta)
{
    if (delta->status == GIT_DELTA_RENAMED)
        return g_strconcat("renamed from ", delta->old_file.path, NULL);
    if (delta->flags & GIT_DIFF_FLAG_BINARY)
        return g_strdup("binary file");
    return g_strdup(delta->status == GIT_DELTA_MODIFIED ? "mode changed" : "empty file");
}

static void read_patch(const DiffReader *reader, git_patch *patch, const char *file)
{
    const git_diff_delta *delta = git_patch_get_delta(patch);
    g_autoptr(GArray) before = outline_side(reader, &delta->old_file, false);
    g_autoptr(GArray) after = outline_side(reader, &delta->new_file, reader->to_working_tree);
    if (git_patch_num_hunks(patch) == 0 || delta->status == GIT_DELTA_RENAMED)
        add_hunk(reader, file, remark_on(delta));
    const git_diff_hunk *stored;
    size_t count;
    for (size_t i = 0; git_patch_get_hunk(&stored, &count, patch, i) == 0; i++) {
        Hunk *hunk =
            add_hunk(reader, file, g_strchomp(g_strndup(stored->header, stored->header_len)));
        const git_diff_line *line;
        for (size_t j = 0; j < count && git_patch_get_line_in_hunk(&line, patch, i, j) == 0; j++)
            add_line(hunk, line, before, after);
    }
}

/* NULL if the submodule's commits were not fetched. `git` must outlive the diff. */
static git_diff *diff_submodule(const DiffReader *inner, const git_diff_delta *delta,
                                git_repository **git)
{
    Repo *repo = inner->repo;
    git_diff_options options = repo_diff_options();
    g_autoptr(git_tree) before = repo_submodule_tree(repo, &delta->old_file.id);
    git_diff *diff = NULL;
    if (!before && delta->old_file.mode == GIT_FILEMODE_COMMIT)
        return NULL;
    if (inner->to_working_tree) {
        g_autofree char *path = g_build_filename(repo->top, inner->folder, NULL);
        g_autoptr(git_tree) own = NULL;
        if (git_repository_open(git, path) == 0 &&
            (!before || git_tree_lookup(&own, *git, git_tree_id(before)) == 0))
            repo_diff_to_working_tree(&diff, *git, own, options);
    } else {
        g_autoptr(git_tree) after = repo_submodule_tree(repo, &delta->new_file.id);
        if (after)
            git_diff_tree_to_tree(&diff, repo->git, before, after, &options);
    }
    return diff;
}

static bool read_delta(const DiffReader *reader, git_diff *diff, size_t index, GError **error)
{
    const git_diff_delta *delta = git_diff_get_delta(diff, index);
    g_autofree char *path = g_build_filename(reader->folder, delta->new_file.path, NULL);
    const char *file = path;
    if (*reader->repo->folder)
        file = files_relative(reader->repo->folder, path);
    if (!file || (reader->to_working_tree && project_is_own_file(file)))
        return true;
    if (delta->new_file.mode == GIT_FILEMODE_COMMIT) {
        DiffReader inner = *reader;
        inner.folder = path;
        g_autoptr(git_repository) git = NULL;
        g_autoptr(git_diff) within = diff_submodule(&inner, delta, &git);
        if (within)
            return read_diff(&inner, within, error);
    }
    g_autoptr(git_patch) patch = NULL;
    if (git_patch_from_diff(&patch, diff, index) != 0)
        return repo_fail(reader->repo, error, "cannot read the changes to %s", path);
    if (patch)
        read_patch(reader, patch, file);
    return true;
}

static bool read_diff(const DiffReader *reader, git_diff *diff, GError **error)
{
    git_diff_find_options options;
    git_diff_find_options_init(&options, GIT_DIFF_FIND_OPTIONS_VERSION);
    options.flags = GIT_DIFF_FIND_RENAMES | GIT_DIFF_FIND_FOR_UNTRACKED;
    git_diff_find_similar(diff, &options);
    for (size_t i = 0; i < git_diff_num_deltas(diff); i++) {
        if (task_cancelled(reader->task, error) || !read_delta(reader, diff, i, error))
            return false;
    }
    return true;
}

/* `from` may be NULL. */
static GPtrArray *diff_between(Repo *repo, const char *from, const char *to, Task *task,
                               GError **error)
{
    g_autoptr(GPtrArray) hunks = g_ptr_array_new_with_free_func(hunk_free);
    DiffReader reader = {repo, "", g_str_equal(to, COMMIT_UNCOMMITTED), hunks, task};
    g_autoptr(git_tree) before = NULL;
    g_autoptr(git_tree) after = NULL;
    if (from) {
        before = repo_tree(repo, from, error);
        if (!before)
            return NULL;
    }
    if (!reader.to_working_tree) {
        after = repo_tree(repo, to, error);
        if (!after)
            return NULL;
    }
    g_autoptr(git_diff) diff = repo_diff(repo, before, after, error);
    if (!diff || !read_diff(&reader, diff, error))
        return NULL;
    return g_steal_pointer(&hunks);
}

GPtrArray *diff_commit(Repo *repo, const char *hash, Task *task, GError **error)
{
    g_autoptr(Commit) commit = commit_load(repo, hash, error);
    if (!commit)
        return NULL;
    return diff_between(repo, commit->parents[0], hash, task, error);
}

GPtrArray *diff_since(Repo *repo, const char *hash, Task *task, GError **error)
{
    return diff_between(repo, hash, COMMIT_UNCOMMITTED, task, error);
}

/* The code of the hunk without the lines of one origin, a token a line. */
static char *list_tokens(const Hunk *hunk, char left_out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 0; i < hunk->lines->len; i++) {
        const DiffLine *line = &g_array_index(hunk->lines, DiffLine, i);
        if (line->origin != left_out)
            g_string_append_printf(text, "%s\n", line->text);
    }
    GString *tokens = g_string_new(NULL);
    CTokenizer tokenizer = c_tokenizer_start(text->str, text->len);
    for (CToken token; c_tokenizer_next_code(&tokenizer, &token);)
        g_string_append_printf(tokens, "%.*s\n", (int)token.length, token.text);
    return g_string_free(tokens, false);
}

bool hunk_changes_code(const Hunk *hunk)
{
    g_autofree char *before = list_tokens(hunk, '+');
    g_autofree char *after = list_tokens(hunk, '-');
    return !g_str_equal(before, after);
}
