/* The table of actions, for people. */
#pragma once

#include "views/frame/action.h"

/* The keys that work in a view, its own first, and what its symbols mean. */
Page *help_page(const Action *table, KeyScope scope, int width);
