#include "views/frame/journal.h"

enum {
    MOST_LINES = 4000
};

struct Journal {
    Page *lines;
    uint64_t revision;
};

Journal *journal_new(void)
{
    Journal *journal = g_new0(Journal, 1);
    journal->lines = page_new();
    return journal;
}

void journal_free(Journal *journal)
{
    g_ptr_array_unref(journal->lines);
    g_free(journal);
}

void journal_add(Journal *journal, Style style, const char *text)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%T");
    g_autoptr(Page) lines = page_new();
    page_add_text(lines, style, 0, 0, text);
    for (unsigned i = 0; i < lines->len; i++)
        line_append(page_add(journal->lines, ROLE_FAINT, "%s  ", time), lines->pdata[i]);
    if (journal->lines->len > MOST_LINES)
        g_ptr_array_remove_range(journal->lines, 0, journal->lines->len - MOST_LINES * 3 / 4);
    journal->revision++;
}

Page *journal_tail(const Journal *journal, unsigned count)
{
    Page *page = page_new();
    unsigned length = journal->lines->len;
    for (unsigned i = length - MIN(count, length); i < length; i++)
        line_append(page_line(page), journal->lines->pdata[i]);
    return page;
}

uint64_t journal_revision(const Journal *journal)
{
    return journal->revision;
}
