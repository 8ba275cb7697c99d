/* Bypassing the selected check. */
#pragma once

#include "views/frame/view.h"

/* Bypasses the check on the selected line, or stops doing so. */
void bypass_toggle(View *view);
