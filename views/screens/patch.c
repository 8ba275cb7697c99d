#include "views/screens/patch.h"

#include "core/history/diff.h"

#include <string.h>

enum {
    MOST_LINES = 20000
};

static void add_commit(Page *page, const Commit *commit)
{
    g_autofree char *date = commit_format_date(commit);
    if (!g_str_equal(commit->hash, COMMIT_UNCOMMITTED)) {
        line_add_text(page_add(page, ROLE_HEADING, "commit  "), ROLE_PLACE, commit->hash);
        line_add(page_add(page, ROLE_HEADING, "author  "), ROLE_TEXT, "%s <%s>", commit->author,
                 commit->email);
        line_add_text(page_add(page, ROLE_HEADING, "date    "), ROLE_TEXT, date);
        page_line(page);
    }
    page_add_text(page, ROLE_TEXT, 4, 0, commit->message);
    page_line(page);
}

static void add_hunk(Page *page, const Hunk *hunk, bool suspect)
{
    g_autofree char *functions = g_strjoinv(", ", hunk->functions);
    Line *heading = page_add(page, ROLE_HEADING, "%s ", hunk->file);
    const char *context = strstr(hunk->header, " @@");
    line_add(heading, ROLE_PLACE, "%.*s ", context ? (int)(context + 3 - hunk->header) : G_MAXINT,
             hunk->header);
    if (suspect)
        line_add_text(heading, ROLE_BAD | STYLE_BOLD, "✗ on the crash's stack: ");
    line_add_text(heading, ROLE_NAME | STYLE_BOLD, functions);
    for (unsigned i = 0; i < hunk->lines->len && page->len < MOST_LINES; i++) {
        const DiffLine *line = &g_array_index(hunk->lines, DiffLine, i);
        g_autofree char *text = line_expand_tabs(line->text);
        Style style = ROLE_TEXT;
        if (line->origin == '+')
            style = ROLE_GOOD;
        else if (line->origin == '-')
            style = ROLE_BAD;
        Line *shown = page_add(page, style, "%c%s", line->origin, text);
        if (line->new_line)
            line_link(shown, hunk->functions[0], hunk->file, line->new_line);
    }
}

Page *patch_page(Repo *repo, const char *hash, const char *const *suspects, unsigned *first_hunk,
                 Task *task, GError **error)
{
    g_autoptr(Commit) commit = commit_load(repo, hash, error);
    if (!commit)
        return NULL;
    g_autoptr(GPtrArray) hunks = diff_commit(repo, hash, task, error);
    if (!hunks)
        return NULL;
    Page *page = page_new();
    add_commit(page, commit);
    *first_hunk = page->len;
    for (int suspect = 1; suspect >= 0; suspect--) {
        for (unsigned i = 0; i < hunks->len && page->len < MOST_LINES; i++) {
            if ((suspects && hunk_touches(hunks->pdata[i], suspects)) == suspect)
                add_hunk(page, hunks->pdata[i], suspect);
        }
    }
    if (page->len >= MOST_LINES)
        page_add(page, ROLE_WARNING, "The rest is left out; `git show %s` has it.", hash);
    return page;
}
