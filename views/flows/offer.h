/* Offers the best points that are not tagged yet, to be ticked. */
#pragma once

#include "views/frame/view.h"

void offer_points(View *view);
