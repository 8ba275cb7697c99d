/* What to do about a function that no host reaches. */
#pragma once

#include "views/dialogs/menu.h"
#include "views/frame/view.h"

/* Offers to synthesise a driver for it, or to call `tag_anyway` with its name. */
void synthesis_offer(Workbench *workbench, const Function *function, MenuChoice tag_anyway);
