#include "views/flows/browse.h"

#include "views/dialogs/menu.h"
#include "views/dialogs/prompt.h"
#include "views/flows/campaign.h"
#include "views/flows/finding_actions.h"
#include "views/frame/help.h"
#include "views/screens/screens.h"

#include <inttypes.h>

void browse_switch(View *view, int index)
{
    Workbench *workbench = view_workbench(view);
    workbench_switch(workbench, workbench_parts(workbench)->tabs[index]);
}

void browse_move(View *view, int motion)
{
    view_move(view, motion);
}

void browse_enter(View *view)
{
    if (view_ops(view)->enter)
        view_ops(view)->enter(view);
}

void browse_back(View *view, int may_quit)
{
    Workbench *workbench = view_workbench(view);
    bool at_top = workbench_at_top(workbench);
    if (*view_needle(view) && !may_quit)
        view_set_needle(view, "");
    else if (view_ops(view)->back && view_update(view) && view_ops(view)->back(view))
        return;
    else if (!at_top)
        workbench_close_view(workbench);
    else if (may_quit)
        campaign_quit(view);
}

typedef struct {
    View *view;
    size_t row; /* where the cursor was */
} Search;

/* Each change of the text searches from where the search began. */
static bool search_again(void *data, const char *text)
{
    const Search *search = data;
    if (!view_ops(search->view)->filters)
        view_select(search->view, search->row);
    return view_set_needle(search->view, text);
}

static void drop_search(void *data)
{
    const Search *search = data;
    view_set_needle(search->view, "");
    view_select(search->view, search->row);
}

void browse_search(View *view)
{
    static const PromptOps prompt = {
        .label = "/", .changed = search_again, .cancelled = drop_search, .free = g_free};
    Search search = {view, view_row(view)};
    view_set_needle(view, "");
    prompt_show(view_workbench(view), &prompt, "", g_memdup2(&search, sizeof search));
}

void browse_find_next(View *view, int direction)
{
    if (!*view_needle(view))
        workbench_say(view_workbench(view), ROLE_FAINT, "nothing is searched for; / begins");
    else if (!view_find_next(view, direction))
        workbench_say(view_workbench(view), ROLE_WARNING, "no match for %s", view_needle(view));
}

/* Out-of-memory paths come last, and are passed over unless there is nothing else. */
static int count_blockers_to_visit(const GPtrArray *blockers)
{
    unsigned count = 0;
    while (count < blockers->len &&
           ((const Blocker *)blockers->pdata[count])->kind != BLOCKER_ALLOCATION)
        count++;
    return (int)(count ? count : blockers->len);
}

static int best_blocker_in(const Session *session, const Function *function)
{
    int count = count_blockers_to_visit(session->blockers);
    for (int i = 0; i < count; i++) {
        if (((const Blocker *)session->blockers->pdata[i])->function == function)
            return i;
    }
    return 0;
}

void browse_next_blocker(View *view, int direction)
{
    Workbench *workbench = view_workbench(view);
    const Session *session = view_session(view);
    int count = count_blockers_to_visit(session->blockers);
    if (count == 0) {
        workbench_say(workbench, ROLE_WARNING, "no branch hides uncovered code");
        return;
    }
    Selection selection = workbench_selection(workbench);
    int rank = blocker_rank(session, selection.block);
    rank = rank < 0 ? best_blocker_in(session, selection.function)
                    : (rank + direction + count) % count;
    selection = selection_of_blocker(session, session->blockers->pdata[rank]);
    workbench_open(workbench, view_ops(view) == &source_view ? &source_view : &cfg_view,
                   &selection);
}

static void show_point(Workbench *workbench, const char *point)
{
    session_set_coverage_filter(workbench_session(workbench), (CoverageFilter){.point = point});
}

static void show_seed(Workbench *workbench, const char *argument G_GNUC_UNUSED)
{
    session_set_coverage_filter(workbench_session(workbench), seeds_selected(workbench));
}

static void show_finding(Workbench *workbench, const char *argument G_GNUC_UNUSED)
{
    finding_action_trace(workbench);
}

void browse_choose_overlay(View *view)
{
    Workbench *workbench = view_workbench(view);
    const Config *config = view_session(view)->config;
    const Finding *finding = findings_selected(workbench);
    CoverageFilter seed = seeds_selected(workbench);
    Menu *menu = menu_new(workbench, "Show the coverage of", NULL);
    line_add_text(menu_add(menu, 'a', show_point, NULL), ROLE_TEXT, "all points");
    for (size_t i = 0; i < MIN(config_point_count(config), 9); i++) {
        const char *name = config_point(config, i)->name;
        line_add(menu_add(menu, (char)('1' + i), show_point, name), ROLE_TEXT, "point %s", name);
    }
    if (seed.seed)
        line_add_text(
            line_add(menu_add(menu, 's', show_seed, NULL), ROLE_TEXT, "seed %" PRId64, seed.seed),
            ROLE_FAINT, "  as selected in view 6");
    if (finding)
        line_add_text(
            line_add(menu_add(menu, 'f', show_finding, NULL), ROLE_TEXT, "finding %s", finding->id),
            ROLE_FAINT, "  as selected in view 7");
    menu_show(menu);
}

void browse_interrupt(View *view)
{
    if (!jobs_cancel(workbench_jobs(view_workbench(view))))
        campaign_quit(view);
}

void browse_suspend(View *view)
{
    const Console *console = workbench_console(view_workbench(view));
    console->suspend(console->data);
}

void browse_repaint(View *view)
{
    const Console *console = workbench_console(view_workbench(view));
    console->reclaim(console->data);
}

void browse_help(View *view)
{
    Workbench *workbench = view_workbench(view);
    pager_open(workbench, "Keys",
               help_page(workbench_parts(workbench)->actions, view_ops(view)->scope,
                         workbench_width(workbench)));
}
