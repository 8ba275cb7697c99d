#include "tui/cli/commit_excerpt.h"

#include <string.h>

#include "core/base/strings.h"
#include "core/base/text.h"
#include "tui/cli/output.h"

#define MESSAGE_LINES 4
#define CHANGE_ROWS 26   /* for all excerpts, with their headings */
#define HEADING_ROWS 2   /* of one excerpt */
#define EXCERPT_LINES 12 /* of one that shares the screen */
#define LEAST_LINES 4
#define CONTEXT_LINES 2
#define LINE_BYTES 160
#define FILES_NAMED 5

/* The lines of a hunk from `first` up to `end`. */
typedef struct {
    const Hunk *hunk;
    guint first, end;
} Excerpt;

static void print_clipped(const char *prefix, const char *text)
{
    if (strlen(text) <= LINE_BYTES) {
        output_line("%s%s", prefix, text);
        return;
    }
    const char *end = g_utf8_find_prev_char(text, text + LINE_BYTES);
    output_line("%s%.*s...", prefix, end ? (int)(end - text) : 0, text);
}

void commit_excerpt_print_head(const Commit *commit)
{
    g_autofree char *date = commit_format_date(commit);
    output_line("\ncommit %s\nAuthor: %s <%s>\nDate:   %s\n", commit->hash, commit->author,
                commit->email, date);
    g_auto(GStrv) lines = g_strsplit(commit->message, "\n", MESSAGE_LINES + 1);
    for (unsigned i = 0; lines[i]; i++)
        print_clipped(*lines[i] ? "    " : "", i < MESSAGE_LINES ? lines[i] : "...");
}

static const DiffLine *line_at(const Hunk *hunk, guint index)
{
    return &g_array_index(hunk->lines, DiffLine, index);
}

static bool is_shown(const GArray *excerpts, const Hunk *hunk, guint line)
{
    for (guint i = 0; i < excerpts->len; i++) {
        const Excerpt *excerpt = &g_array_index(excerpts, Excerpt, i);
        if (excerpt->hunk == hunk && line >= excerpt->first && line < excerpt->end)
            return true;
    }
    return false;
}

/* It is a change to the suspect's function, or stands next to one. */
static bool belongs_to(const Suspect *suspect, guint index)
{
    const Hunk *hunk = suspect->hunk;
    const char *function = line_at(hunk, suspect->line)->function;
    guint end = MIN(index + CONTEXT_LINES + 1, hunk->lines->len);
    for (guint i = index - MIN(index, CONTEXT_LINES); i < end; i++) {
        if (line_at(hunk, i)->origin != ' ' && g_strcmp0(line_at(hunk, i)->function, function) == 0)
            return true;
    }
    return false;
}

static bool can_show(const GArray *excerpts, const Suspect *suspect, guint index)
{
    return index < suspect->hunk->lines->len && belongs_to(suspect, index) &&
           !is_shown(excerpts, suspect->hunk, index);
}

/* It grows from the suspect's line, upwards and downwards in turn. */
static Excerpt cut_excerpt(const GArray *excerpts, const Suspect *suspect, guint most)
{
    Excerpt excerpt = {suspect->hunk, suspect->line, suspect->line + 1};
    for (guint round = 1; round < most; round++) {
        if (excerpt.first > 0 && excerpt.end - excerpt.first < most &&
            can_show(excerpts, suspect, excerpt.first - 1))
            excerpt.first--;
        if (excerpt.end - excerpt.first < most && can_show(excerpts, suspect, excerpt.end))
            excerpt.end++;
    }
    return excerpt;
}

static void print_excerpt(const Excerpt *excerpt, const Suspect *suspect)
{
    const DiffLine *nearest = line_at(suspect->hunk, suspect->line);
    const char *remark = suspect_kind_describe(suspect->kind);
    g_autoptr(GString) heading = g_string_new(suspect->hunk->file);
    g_string_append_printf(heading, ":%u",
                           nearest->new_line ? nearest->new_line : nearest->old_line);
    if (nearest->function)
        g_string_append_printf(heading, " in %s", nearest->function);
    output_line("\n%s%s%s", heading->str, *remark ? ", " : "", remark);
    for (guint i = excerpt->first; i < excerpt->end; i++) {
        const DiffLine *line = line_at(excerpt->hunk, i);
        print_clipped((char[]){line->origin, '\0'}, line->text);
    }
}

static GArray *print_excerpts(const GArray *suspects)
{
    GArray *excerpts = g_array_new(false, false, sizeof(Excerpt));
    guint rows = CHANGE_ROWS;
    for (guint i = 0; i < suspects->len && rows >= HEADING_ROWS + LEAST_LINES; i++) {
        const Suspect *suspect = &g_array_index(suspects, Suspect, i);
        if (is_shown(excerpts, suspect->hunk, suspect->line))
            continue;
        guint most = rows - HEADING_ROWS;
        if (i + 1 < suspects->len)
            most = MIN(most, EXCERPT_LINES);
        Excerpt excerpt = cut_excerpt(excerpts, suspect, most);
        print_excerpt(&excerpt, suspect);
        g_array_append_val(excerpts, excerpt);
        rows -= HEADING_ROWS + excerpt.end - excerpt.first;
    }
    return excerpts;
}

static guint count_left_out(const GArray *excerpts, const Hunk *hunk)
{
    guint count = 0;
    for (guint i = 0; i < hunk->lines->len; i++)
        count += line_at(hunk, i)->origin != ' ' && !is_shown(excerpts, hunk, i);
    return count;
}

static char *name_files(const GPtrArray *files)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < MIN(files->len, FILES_NAMED); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (const char *)files->pdata[i]);
    if (files->len > FILES_NAMED)
        g_string_append_printf(text, " and %u more", files->len - FILES_NAMED);
    return g_string_free(text, false);
}

void commit_excerpt_print_changes(const Commit *commit, const GPtrArray *hunks,
                                  const GArray *suspects)
{
    if (suspects->len == 0 || g_array_index(suspects, Suspect, 0).kind == SUSPECT_ELSEWHERE)
        output_line("\nIt changes no function that the input is known to run.");
    g_autoptr(GArray) excerpts = print_excerpts(suspects);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    guint lines = 0;
    for (guint i = 0; i < hunks->len; i++) {
        const Hunk *hunk = hunks->pdata[i];
        guint left_out = count_left_out(excerpts, hunk);
        lines += left_out;
        if (left_out || hunk->lines->len == 0)
            strings_add_once(files, g_strdup(hunk->file));
    }
    if (files->len == 0)
        return;
    g_autofree char *names = name_files(files);
    output_line("\nIts %schanges are in %s (%u line%s).", excerpts->len ? "other " : "", names,
                lines, text_plural(lines));
    if (g_str_equal(commit->hash, COMMIT_UNCOMMITTED))
        output_line("`git diff HEAD` shows them.");
    else
        output_line("`git show %.*s` shows them.", COMMIT_SHORT, commit->hash);
}
