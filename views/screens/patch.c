#include "views/screens/patch.h"

#include "core/history/suspects.h"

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

/* `suspect` may be NULL. */
static void add_hunk(Page *page, const Hunk *hunk, const Suspect *suspect)
{
    g_autofree char *functions = g_strjoinv(", ", hunk->functions);
    Line *heading = page_add(page, ROLE_HEADING, "%s ", hunk->file);
    const char *context = strstr(hunk->header, " @@");
    line_add(heading, ROLE_PLACE, "%.*s ", context ? (int)(context + 3 - hunk->header) : G_MAXINT,
             hunk->header);
    if (suspect)
        line_add(heading, ROLE_BAD | STYLE_BOLD, "✗ %s: ", suspect_kind_describe(suspect->kind));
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

/* `suspects` may be NULL. */
static void add_hunks(Page *page, const GPtrArray *hunks, const GArray *suspects)
{
    g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; suspects && i < suspects->len && page->len < MOST_LINES; i++) {
        const Suspect *suspect = &g_array_index(suspects, Suspect, i);
        if (suspect->kind != SUSPECT_ELSEWHERE && g_hash_table_add(added, (void *)suspect->hunk))
            add_hunk(page, suspect->hunk, suspect);
    }
    for (unsigned i = 0; i < hunks->len && page->len < MOST_LINES; i++) {
        if (!g_hash_table_contains(added, hunks->pdata[i]))
            add_hunk(page, hunks->pdata[i], NULL);
    }
}

Page *patch_page(History *history, const char *hash, const Finding *finding, unsigned *first_hunk,
                 Task *task, GError **error)
{
    Repo *repo = history_repo(history);
    g_autoptr(Commit) commit = commit_load(repo, hash, error);
    if (!commit)
        return NULL;
    g_autoptr(GPtrArray) hunks = diff_commit(repo, hash, task, error);
    if (!hunks)
        return NULL;
    Page *page = page_new();
    add_commit(page, commit);
    *first_hunk = page->len;
    g_autoptr(GArray) suspects = finding ? suspects_find(history, finding, commit, hunks) : NULL;
    add_hunks(page, hunks, suspects);
    if (page->len >= MOST_LINES)
        page_add(page, ROLE_WARNING, "The rest is left out; `git show %s` has it.", hash);
    return page;
}
