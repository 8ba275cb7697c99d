#include "views/dialogs/menu.h"

#include "views/frame/workbench.h"

#include <string.h>

enum {
    USUAL_WIDTH = 72,
    WIDEST = 120,
    LABEL_INDENT = 5
};

typedef struct {
    char key;
    Line *label;
    MenuChoice choose;
    char *argument;
    void (*choose_with_data)(void *data);
    void *data;
    GDestroyNotify release;
} MenuItem;

struct Menu {
    Dialog dialog;
    char *title, *text;
    GArray *items;
    int cursor; /* in a notice, the first line that is shown */
    Rect list;  /* where the items were drawn */
};

static MenuItem *item_at(const Menu *menu, int index)
{
    return &g_array_index(menu->items, MenuItem, index);
}

static int wanted_width(const Menu *menu)
{
    int width = USUAL_WIDTH;
    if (menu->text && strchr(menu->text, '\n') && !menu->items->len)
        width = WIDEST;
    for (int i = 0; i < (int)menu->items->len; i++)
        width = MAX(width, line_width(item_at(menu, i)->label) + LABEL_INDENT + 4);
    return MIN(width, WIDEST);
}

static void draw_menu(Dialog *dialog, Area screen)
{
    Menu *menu = (Menu *)dialog;
    int width = wanted_width(menu), count = (int)menu->items->len;
    g_autoptr(Page) text = page_new();
    if (menu->text)
        page_add_text(text, ROLE_TEXT, 0, dialog_inner_width(screen, width), menu->text);
    if (menu->text && count)
        page_line(text);
    Area inside = dialog_frame(screen, width, (int)text->len + count, menu->title,
                               count ? "Enter choose, Esc cancel" : "j/k scroll, Enter close");
    int text_rows = MAX(inside.height - count, 0);
    if (!count)
        menu->cursor = CLAMP(menu->cursor, 0, MAX((int)text->len - text_rows, 0));
    area_page(area_part(inside, 0, 0, inside.width, text_rows), text, count ? 0 : menu->cursor);
    menu->list = (Rect){inside.x, inside.y + text_rows, inside.width, count};
    for (int i = 0; i < count; i++) {
        Area row = area_row(inside, text_rows + i);
        area_put(row, 0, 0, ROLE_KEY, ' ');
        area_put(row, 2, 0, ROLE_KEY, item_at(menu, i)->key);
        area_line(row, LABEL_INDENT, 0, item_at(menu, i)->label);
        if (i == menu->cursor) {
            area_put(row, 0, 0, ROLE_KEY, U'▸');
            area_add_style(row, STYLE_SELECTED);
        }
    }
}

static void choose(Menu *menu, int index)
{
    workbench_set_dialog(menu->dialog.workbench, NULL);
    const MenuItem *item = NULL;
    if (index >= 0 && index < (int)menu->items->len)
        item = item_at(menu, index);
    if (item && item->choose)
        item->choose(menu->dialog.workbench, item->argument);
    else if (item && item->choose_with_data)
        item->choose_with_data(item->data);
}

static void take_key(Dialog *dialog, Key key)
{
    Menu *menu = (Menu *)dialog;
    int count = (int)menu->items->len;
    for (int i = 0; i < count; i++) {
        if ((Key)item_at(menu, i)->key == key) {
            choose(menu, i);
            return;
        }
    }
    if (key == INPUT_ENTER)
        choose(menu, menu->cursor);
    else if (dialog_key_cancels(key) || key == 'q')
        choose(menu, -1);
    else if (key == INPUT_UP || key == 'k')
        menu->cursor = MAX(menu->cursor - 1, 0);
    else if ((key == INPUT_DOWN || key == 'j') && menu->cursor + 1 != count)
        menu->cursor++;
}

static void take_click(Dialog *dialog, int x, int y)
{
    Menu *menu = (Menu *)dialog;
    if (rect_contains(menu->list, x, y))
        choose(menu, y - menu->list.y);
    else
        choose(menu, -1);
}

static void free_menu(Dialog *dialog)
{
    Menu *menu = (Menu *)dialog;
    for (int i = 0; i < (int)menu->items->len; i++) {
        line_free(item_at(menu, i)->label);
        g_free(item_at(menu, i)->argument);
        if (item_at(menu, i)->release)
            item_at(menu, i)->release(item_at(menu, i)->data);
    }
    g_array_unref(menu->items);
    g_free(menu->title);
    g_free(menu->text);
    g_free(menu);
}

Menu *menu_new(Workbench *workbench, const char *title, const char *text)
{
    static const DialogOps ops = {draw_menu, take_key, take_click, free_menu};
    Menu *menu = g_new0(Menu, 1);
    *menu = (Menu){.dialog = {.ops = &ops, .workbench = workbench},
                   .title = g_strdup(title),
                   .text = g_strdup(text),
                   .items = g_array_new(false, false, sizeof(MenuItem))};
    return menu;
}

Line *menu_add(Menu *menu, char key, MenuChoice choice, const char *argument)
{
    MenuItem item = {key, line_new(), choice, .argument = g_strdup(argument)};
    g_array_append_val(menu->items, item);
    return item.label;
}

Line *menu_add_with_data(Menu *menu, char key, void (*choice)(void *data), void *data,
                         GDestroyNotify release)
{
    MenuItem item = {key, line_new(), .choose_with_data = choice, .data = data, .release = release};
    g_array_append_val(menu->items, item);
    return item.label;
}

void menu_show(Menu *menu)
{
    workbench_set_dialog(menu->dialog.workbench, &menu->dialog);
}

void menu_show_notice(Workbench *workbench, const char *title, const char *text)
{
    menu_show(menu_new(workbench, title, text));
}
