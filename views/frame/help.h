/* The table of actions, for people. */
#pragma once

#include "views/frame/view.h"

/* The keys that work in a view, its own first, and what its symbols mean. */
Page *help_page(Scope scope, int width);

/* All keys as a Markdown table, as docs/workbench.md has it. A new string. */
char *help_markdown(void);
