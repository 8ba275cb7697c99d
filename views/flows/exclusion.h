/* Takes a suggested constraint that would exclude the selected finding. */
#pragma once

#include "views/frame/view.h"

/* The first, as soon as the analysis has found it. */
void exclusion_accept(View *view);

/* Asks which. */
void exclusion_choose(View *view);
