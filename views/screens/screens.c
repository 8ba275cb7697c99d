#include "views/screens/screens.h"

const ViewOps *const numbered_screens[SCREEN_COUNT] = {
    &points_view, &functions_view, &calls_view,   &cfg_view, &source_view,
    &seeds_view,  &findings_view,  &history_view, &log_view,
};
