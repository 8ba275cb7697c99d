/* A box with some text and a few choices, each with a key of its own. Enter takes the one under
 * the cursor, which starts on the first. */
#pragma once

#include "views/frame/dialog.h"

typedef struct Menu Menu;

/* Called when the menu has closed, with the text that came with the choice. */
typedef void (*MenuChoice)(Workbench *workbench, const char *argument);

/* `text` may be NULL. */
Menu *menu_new(Workbench *workbench, const char *title, const char *text);

/* Returns the choice's label, to be filled. `argument` is copied, and may be NULL; so may
 * `choice`, for one that does nothing. */
Line *menu_add(Menu *menu, char key, MenuChoice choice, const char *argument);

/* A choice that is called with `data`, which the menu releases whether or not it is chosen. */
Line *menu_add_with_data(Menu *menu, char key, void (*choice)(void *data), void *data,
                         GDestroyNotify release);

/* Hands the menu to the workbench. */
void menu_show(Menu *menu);

/* Shows a menu that has text and no choices. */
void menu_show_notice(Workbench *workbench, const char *title, const char *text);
