/* The one table of keys and actions. The bottom line's hints, the help, `:` and the table in
 * docs/keys.md all come from it. */
#pragma once

#include "views/frame/action.h"

/* Ended by one without a name. Actions of one scope are together. */
extern const Action action_table[];
