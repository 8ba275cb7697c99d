#include "views/frame/help.h"

#include "views/draw/widgets.h"
#include "views/frame/actions.h"
#include "views/screens/screens.h"

static void add_actions(Page *page, Scope scope, bool common, int width)
{
    for (const Action *action = action_table; action->name; action++) {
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

Page *help_page(Scope scope, int width)
{
    Page *page = page_new();
    if (scope != SCOPE_PAGER) {
        page_add(page, ROLE_HEADING, "In this view");
        add_actions(page, scope, false, width);
        page_line(page);
    }
    page_add(page, ROLE_HEADING, "Everywhere");
    add_actions(page, scope, true, width);
    page_line(page);
    add_symbols(page);
    return page;
}

static void append_scope(GString *text, Scope scope)
{
    const char *separator = "";
    if (scope == SCOPE_EVERYWHERE) {
        g_string_append(text, "all");
        return;
    }
    for (size_t i = 0; i < SCREEN_COUNT; i++) {
        if (scope & numbered_screens[i]->scope) {
            g_string_append_printf(text, "%s%s", separator, numbered_screens[i]->name);
            separator = ", ";
        }
    }
}

static void append_rows(GString *text, bool common)
{
    for (const Action *action = action_table; action->name; action++) {
        if ((action->scope == SCOPE_EVERYWHERE) != common)
            continue;
        g_autoptr(GString) keys = g_string_new(action->keys);
        g_string_replace(keys, " ", "` `", 0);
        append_scope(g_string_append(text, "| "), action->scope);
        g_string_append_printf(text, " | `%s` | %s | `:%s` |", keys->str, action->help,
                               action->name);
        if (action->command)
            g_string_append_printf(text, " `vivo %s`", action->command);
        g_string_append(text, " |\n");
    }
}

char *help_markdown(void)
{
    GString *text = g_string_new("| view | keys | effect | action | in a shell |\n"
                                 "|---|---|---|---|---|\n");
    append_rows(text, true);
    append_rows(text, false);
    return g_string_free(text, false);
}
