#include "views/frame/help.h"

#include "views/draw/widgets.h"

static void add_actions(Page *page, const Action *table, KeyScope scope, bool common, int width)
{
    for (const Action *action = table; action->name; action++) {
        if (!(action->scope & scope) || (action->scope == SCOPE_EVERYWHERE) != common)
            continue;
        Line *line = page_add(page, ROLE_KEY, "  %-19s", action->keys);
        line_add(line, ROLE_TEXT, "%-53s", action->help);
        if (width >= 95)
            line_add(line, ROLE_FAINT, ":%-19s", action->name);
        if (width >= 125 && action->command)
            line_add(line, ROLE_FAINT, "vivo %s", action->command);
    }
}

static void add_symbols(Page *page)
{
    static const char *const symbols[][2] = {
        {"◆", "an amplifier point"},
        {"✗", "an open finding crashes here"},
        {"↺", "it calls itself"},
        {"╌▷", "an indirect call; in the CFG, an edge that was never taken"},
        {"◄ ▲", "an arrow that closes a loop or a recursion"},
        {"┬ ┼", "arrows join; where they only cross, one line is unbroken"},
        {"►", "after a line's state in the source: part of it never ran"},
    };
    page_add(page, ROLE_HEADING, "Symbols");
    widget_state_legend(page_add(page, ROLE_TEXT, "  "));
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        line_add_text(line_pad(page_add(page, ROLE_KEY, "  %s", symbols[i][0]), 8), ROLE_TEXT,
                      symbols[i][1]);
}

Page *help_page(const Action *table, KeyScope scope, int width)
{
    Page *page = page_new();
    if (scope != SCOPE_PAGER) {
        page_add(page, ROLE_HEADING, "In this view");
        add_actions(page, table, scope, false, width);
        page_line(page);
    }
    page_add(page, ROLE_HEADING, "Everywhere");
    add_actions(page, table, scope, true, width);
    page_line(page);
    add_symbols(page);
    return page;
}
