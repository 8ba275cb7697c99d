#include "core/history/changed_lines.h"

#include "core/history/diff.h"

/* One file's lines with code. */
typedef struct {
    const Program *program;
    const GArray *lines;
    bool *changed; /* by index in `lines` */
} FileLines;

static const SourceLine *line_at(const FileLines *file, guint index)
{
    return &g_array_index(file->lines, SourceLine, index);
}

static const Function *function_of(const Program *program, const SourceLine *line)
{
    return program_function(program, program_block(program, line->block)->function);
}

/* The index of the first entry on or after a line; their count if there is none. */
static guint find_from(const FileLines *file, uint32_t line)
{
    guint low = 0, high = file->lines->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (line_at(file, middle)->line < line)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* False if the line has no code. */
static bool mark_line(const FileLines *file, uint32_t line)
{
    guint first = find_from(file, line), end = find_from(file, line + 1);
    for (guint i = first; i < end; i++)
        file->changed[i] = true;
    return first < end;
}

static bool mark_if_in(const FileLines *file, guint index, const char *function)
{
    return index < file->lines->len &&
           g_str_equal(function_of(file->program, line_at(file, index))->name, function) &&
           mark_line(file, line_at(file, index)->line);
}

static void mark_neighbour(const FileLines *file, uint32_t line, const char *function)
{
    guint next = find_from(file, line);
    if (!mark_if_in(file, next, function) && next > 0)
        mark_if_in(file, next - 1, function);
}

/* Marks the added and removed lines from `index` on that stand together, and returns their end.
 * `line` is the number that the first would have in the working tree. */
static guint mark_change(const FileLines *file, const Hunk *hunk, guint index, uint32_t line)
{
    const char *function = NULL;
    bool has_code = false;
    for (; index < hunk->lines->len; index++) {
        const DiffLine *change = &g_array_index(hunk->lines, DiffLine, index);
        if (change->origin == ' ')
            break;
        if (change->origin == '+')
            has_code |= mark_line(file, change->new_line);
        if (!function)
            function = change->function;
    }
    if (!has_code && function)
        mark_neighbour(file, line, function);
    return index;
}

static void mark_hunk(const FileLines *file, const Hunk *hunk)
{
    uint32_t next_line = 1;
    for (guint i = 0; i < hunk->lines->len;) {
        const DiffLine *line = &g_array_index(hunk->lines, DiffLine, i);
        if (line->origin == ' ') {
            next_line = line->new_line + 1;
            i++;
        } else {
            i = mark_change(file, hunk, i, next_line);
        }
    }
}

static void add_file(GArray *changed, const Program *program, const char *name,
                     const GPtrArray *hunks)
{
    g_autoptr(GArray) lines = source_lines_list(program, name);
    g_autofree bool *marks = g_new0(bool, lines->len + 1);
    FileLines file = {program, lines, marks};
    for (guint i = 0; i < hunks->len; i++) {
        const Hunk *hunk = hunks->pdata[i];
        if (g_str_equal(hunk->file, name) && hunk_changes_code(hunk))
            mark_hunk(&file, hunk);
    }
    for (guint i = 0; i < lines->len; i++) {
        if (marks[i] &&
            (function_of(program, line_at(&file, i))->is_library || !program_file_is_test(name)))
            g_array_append_vals(changed, line_at(&file, i), 1);
    }
}

GArray *changed_lines_find(const Project *project, const Program *program, const char *revision,
                           Task *task, GError **error)
{
    g_autoptr(Repo) repo = repo_open(project, error);
    g_autofree char *hash = repo ? repo_resolve(repo, revision, error) : NULL;
    g_autoptr(GPtrArray) hunks = hash ? diff_since(repo, hash, task, error) : NULL;
    if (!hunks)
        return NULL;
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < hunks->len; i++)
        g_hash_table_add(files, ((Hunk *)hunks->pdata[i])->file);
    GArray *changed = g_array_new(false, false, sizeof(SourceLine));
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const char *name = program_function(program, i)->file;
        if (g_hash_table_remove(files, name))
            add_file(changed, program, name, hunks);
    }
    return changed;
}

GArray *changed_lines_blocks(const Program *program, const GArray *lines)
{
    GArray *blocks = g_array_new(false, false, sizeof(uint32_t));
    g_autofree bool *listed = g_new0(bool, program_n_blocks(program) + 1);
    for (guint i = 0; i < lines->len; i++) {
        uint32_t block = g_array_index(lines, SourceLine, i).block;
        if (!listed[block])
            g_array_append_val(blocks, block);
        listed[block] = true;
    }
    return blocks;
}
