#include "views/app/app.h"

#include "views/app/actions.h"
#include "views/dialogs/menu.h"
#include "views/flows/startup.h"
#include "views/screens/screens.h"

const WorkbenchParts app_parts = {
    .tabs = {&points_view, &functions_view, &calls_view, &cfg_view, &source_view, &seeds_view,
             &findings_view, &history_view, &log_view, &map_view, &blockers_view},
    .actions = action_table,
    .show_notice = menu_show_notice,
    .startup = {startup_new, startup_notify, startup_draw, startup_free},
};

Workbench *app_open(const char *folder, bool fuzz, const Console *console, GError **error)
{
    g_autoptr(Workbench) workbench = workbench_new(&app_parts, console);
    if (!startup_begin(workbench_startup(workbench), folder, fuzz, error))
        return NULL;
    return g_steal_pointer(&workbench);
}

void app_abandon(Workbench *workbench)
{
    startup_abandon(workbench_startup(workbench));
}
