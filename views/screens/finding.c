/* The page of one finding, which Enter opens from the Findings view. */
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

typedef struct {
    Page *page;
    unsigned serial;
    int width;
} FindingPage;

static void load_page(View *view, Changes changes G_GNUC_UNUSED)
{
    FindingPage *state = view_state(view);
    const FindingDetails *details = findings_selected_details(view_workbench(view));
    int width = workbench_width(view_workbench(view)) - 2;
    if (!details || (details->serial == state->serial && width == state->width))
        return;
    g_clear_pointer(&state->page, g_ptr_array_unref);
    *state = (FindingPage){finding_details_page(details, view_session(view), width, false),
                           details->serial, width};
    view_rows_changed(view);
}

static void clear_page(View *view)
{
    g_clear_pointer(&((FindingPage *)view_state(view))->page, g_ptr_array_unref);
}

static const Page *lend_page(View *view)
{
    return ((FindingPage *)view_state(view))->page;
}

static void draw_page_title(View *view, Area area)
{
    const Finding *finding = findings_selected(view_workbench(view));
    g_autoptr(Line) title = NULL;
    if (finding)
        title = finding_details_title(finding);
    else
        title = line_new();
    widget_rule(area, title, finding ? finding_state_name(finding->state) : NULL);
}

static void open_frame(View *view)
{
    workbench_open(view_workbench(view), &source_view, NULL);
}

const ViewOps finding_view = {
    .name = "Finding",
    .scope = SCOPE_FINDING,
    .hints = "enter=source,path=CFG,accept,mark,minimize,replay,bisect,export,debug",
    .state_size = sizeof(FindingPage),
    .load = load_page,
    .clear = clear_page,
    .selection = findings_selection,
    .enter = open_frame,
    .draw_title = draw_page_title,
    .page = lend_page,
};
