#include "views/flows/unblocking.h"

#include "core/coverage/remedies.h"
#include "views/flows/bypass.h"
#include "views/flows/command.h"
#include "views/flows/seed_editing.h"
#include "views/flows/tagging.h"
#include "views/screens/screens.h"

void unblocking_act(View *view)
{
    Workbench *workbench = view_workbench(view);
    const Blocker *blocker = selected_blocker(view);
    if (!blocker)
        return;
    g_autofree char *fuzz = NULL;
    switch (blocker->remedy.kind) {
    case REMEDY_FUZZ:
        fuzz = remedy_fuzz_list(blocker, view_session(view)->config);
        tagging_amend(workbench, blocker->point, fuzz, NULL);
        break;
    case REMEDY_RUN_ON:
        tagging_amend(workbench, blocker->point, NULL, "last-use");
        break;
    case REMEDY_FAULTS:
        tagging_offer_faults(workbench, blocker->point);
        break;
    case REMEDY_BYPASS:
        bypass_toggle(view);
        break;
    case REMEDY_NONE:
        workbench_say(workbench, ROLE_WARNING, "it is bypassed already; x stops that");
        break;
    case REMEDY_HOST:
        command_edit_config(view);
        break;
    default:
        seed_editing_edit(view);
    }
}
