/* The form in which a function is tagged and its constraints are edited. */
#pragma once

#include "views/frame/view.h"

/* For the selected function. It begins with the point's settings, or else with the suggestion. */
void tag_form_open(View *view);

/* For the selected point, on an empty line for one more constraint. */
void tag_form_constrain(View *view);
