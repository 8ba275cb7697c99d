/* Any page of text: the help, a command's output, a seed, a commit. */
#include "views/draw/widgets.h"
#include "views/screens/screens.h"

typedef struct {
    Line *title;
    Page *page;
} Pager;

static const Page *lend_page(View *view)
{
    return pager_page(view);
}

Page *pager_page(View *view)
{
    return ((Pager *)view_state(view))->page;
}

static void draw_title(View *view, Area area)
{
    widget_rule(area, ((Pager *)view_state(view))->title, NULL);
}

static void open_link(View *view)
{
    if (view_link(view))
        workbench_open(view_workbench(view), &source_view, NULL);
}

static void count_again(View *view, Changes changes G_GNUC_UNUSED)
{
    view_rows_changed(view);
}

static void clear_pager(View *view)
{
    Pager *pager = view_state(view);
    line_free(pager->title);
    g_ptr_array_unref(pager->page);
}

static const ViewOps pager_view = {
    .name = "Pager",
    .scope = SCOPE_PAGER,
    .hints = "search",
    .state_size = sizeof(Pager),
    .keeps_state = true,
    .load = count_again,
    .clear = clear_pager,
    .enter = open_link,
    .draw_title = draw_title,
    .page = lend_page,
};

View *pager_open(Workbench *workbench, const char *title, Page *page)
{
    View *view = workbench_open(workbench, &pager_view, NULL);
    *(Pager *)view_state(view) =
        (Pager){line_add_text(line_new(), ROLE_TEXT | STYLE_BOLD, title), page};
    view_rows_changed(view);
    return view;
}
