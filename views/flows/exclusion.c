#include "views/flows/exclusion.h"

#include "views/dialogs/menu.h"
#include "views/flows/tagging.h"
#include "views/screens/screens.h"

enum {
    MOST_SUGGESTIONS = 9
};

static void accept_best(Workbench *workbench, const FindingDetails *details)
{
    const GPtrArray *suggestions = details->analysis->suggestions;
    if (suggestions->len > 0)
        tagging_require(workbench, details->finding->point,
                        ((const SuggestedConstraint *)suggestions->pdata[0])->constraint);
    else if (details->finding->proven)
        workbench_say(workbench, ROLE_WARNING,
                      "it is proven: a real file breaks any constraint that would exclude it");
    else if (details->analysis->leaning == LEANING_BUG)
        workbench_say(workbench, ROLE_WARNING,
                      "it is likely a bug, which a constraint would only hide; c edits them");
    else
        workbench_say(
            workbench, ROLE_WARNING,
            "no constraint excludes this crash and admits the host's calls; c edits them");
}

void exclusion_accept(View *view)
{
    Workbench *workbench = view_workbench(view);
    const Finding *finding = findings_selected(workbench);
    if (finding && finding->state == FINDING_EXCLUDED)
        workbench_say(workbench, ROLE_WARNING, "%s is excluded already", finding->id);
    else if (finding && !findings_await_analysis(workbench, accept_best))
        workbench_say(workbench, ROLE_TEXT, "looking for a constraint to accept…");
}

static void accept_suggestion(Workbench *workbench, const char *constraint)
{
    const Finding *finding = findings_selected(workbench);
    if (finding)
        tagging_require(workbench, finding->point, constraint);
}

void exclusion_choose(View *view)
{
    Workbench *workbench = view_workbench(view);
    const FindingDetails *details = findings_selected_details(workbench);
    const GPtrArray *suggestions = details ? details->analysis->suggestions : NULL;
    if (!suggestions || suggestions->len == 0) {
        workbench_say(workbench, ROLE_WARNING, "no constraint is suggested; c edits them");
        return;
    }
    Menu *menu = menu_new(workbench, "Add a constraint", NULL);
    for (unsigned i = 0; i < MIN(suggestions->len, MOST_SUGGESTIONS); i++) {
        const SuggestedConstraint *suggestion = suggestions->pdata[i];
        const ConstraintEffect *effect = suggestion->effect;
        Line *label = menu_add(menu, (char)('1' + i), accept_suggestion, suggestion->constraint);
        line_add(label, ROLE_GOOD | STYLE_BOLD, "%s", suggestion->constraint);
        line_add(label, ROLE_FAINT, "  excludes %u, changes %u of %u seeds", effect->excluded->len,
                 effect->seeds_changed, effect->seeds);
    }
    menu_show(menu);
}
