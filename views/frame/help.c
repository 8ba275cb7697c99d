#include "views/frame/help.h"

#include "views/draw/widgets.h"

/* Where the columns end. */
enum {
    KEYS_END = 20,
    HELP_END = 75,
    NAME_END = 95,
    COMMAND_END = 125
};

static void add_actions(Page *page, const Action *table, KeyScope scope, bool common, int width)
{
    for (const Action *action = table; action->name; action++) {
        if (!(action->scope & scope) || (action->scope == SCOPE_EVERYWHERE) != common)
            continue;
        Line *line = line_fit(page_add(page, ROLE_KEY, "  %s", action->keys), KEYS_END);
        line_add(line, ROLE_TEXT, " %s", action->help);
        if (width >= NAME_END)
            line_add(line_fit(line, HELP_END), ROLE_FAINT, " :%s", action->name);
        if (width >= COMMAND_END && action->command)
            line_add(line_fit(line, NAME_END), ROLE_FAINT, " vivo %s", action->command);
    }
}

static void add_symbols(Page *page)
{
    static const char *const symbols[][2] = {
        {"◆", "an amplifier point"},
        {"✗", "an open finding crashes here"},
        {"↺", "it calls itself, or is on its own way from the centre or root"},
        {"╌▷", "an indirect call; in the CFG, an edge that was never taken"},
        {"◄ ▲", "an arrow that closes a loop or a recursion"},
        {"┬ ┼", "arrows join; where they only cross, one line is unbroken"},
        {"►", "after a line's state in the source: part of it never ran"},
        {"» Σ", "a check that is bypassed; a checksum that is not"},
        {"▒", "code that runs only while a check is bypassed"},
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
