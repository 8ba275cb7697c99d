/* Other programs, run from the workbench: vivo's own commands, and the user's editor. */
#pragma once

#include "views/frame/view.h"

/* Asks for a line, which is a command of vivo's, an action's name, or a row's number. */
void command_prompt(View *view);

/* Open $VISUAL or $EDITOR: on the user's own file at the selected line, and on vivo.conf at the
 * selected point. */
void command_edit_selection(View *view);
void command_edit_config(View *view);
