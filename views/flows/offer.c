#include "views/flows/offer.h"

#include "core/args/lang/spec.h"
#include "core/tagging/tag.h"
#include "views/dialogs/form.h"
#include "views/draw/widgets.h"
#include "views/flows/tagging.h"
#include "views/screens/screens.h"

enum {
    MOST_OFFERED = 12
};
enum {
    NAME,
    CALLS,
    TAG
};

static const Column columns[] = {
    [NAME] = {"FUNCTION", 8, 40},
    [CALLS] = {"CALLS", 5, 5, .right = true},
    [TAG] = {"FUZZ", 20, 100},
    {0},
};

typedef struct {
    Workbench *workbench;
    GPtrArray *suggestions;
    Form *form;
} Offer;

static void free_offer(void *data)
{
    g_clear_pointer(&((Offer *)data)->suggestions, g_ptr_array_unref);
    g_free(data);
}

static bool tag_ticked(void *data)
{
    const Offer *offer = data;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (unsigned i = 0; i < offer->suggestions->len; i++) {
        const Suggestion *suggestion = offer->suggestions->pdata[i];
        if (form_box(offer->form, i))
            g_strv_builder_add(builder, suggestion->function->display_name);
    }
    g_auto(GStrv) names = g_strv_builder_end(builder);
    tagging_take_suggestions(offer->workbench, (const char *const *)names);
    return true;
}

static void add_notes(void *data G_GNUC_UNUSED, Page *page, int width)
{
    page_add_text(page, ROLE_FAINT, 0, width,
                  "Points can be added (t), tuned (c) and removed (d) at any time, without a "
                  "rebuild.");
}

static bool is_input_point(const Offer *offer, unsigned index)
{
    const Suggestion *suggestion = offer->suggestions->pdata[index];
    return arg_list_is_input(suggestion->fuzz[0]);
}

/* Those that `vivo tag --auto` takes: the first of each kind. */
static bool is_among_the_best(const Offer *offer, unsigned index)
{
    unsigned before = 0;
    for (unsigned i = 0; i < index; i++)
        before += is_input_point(offer, i) == is_input_point(offer, index);
    return before < TAG_AUTO_DEFAULT;
}

static void draw_choice(void *data, unsigned index, int column, Line *line)
{
    const Offer *offer = data;
    const Suggestion *suggestion = offer->suggestions->pdata[index];
    const Survey *survey = target_survey(workbench_session(offer->workbench)->target);
    if (column == NAME) {
        line_add_text(line, ROLE_NAME | STYLE_BOLD, suggestion->function->display_name);
    } else if (column == CALLS) {
        widget_count(line, ROLE_TEXT, (double)survey_calls(survey, suggestion->function->index));
    } else {
        g_autofree char *fuzz = suggestion_fuzz_text(suggestion);
        g_autofree char *require = suggestion_require_text(suggestion);
        line_add(line_add_text(line, ROLE_TEXT, fuzz), ROLE_FAINT, "  %s", require);
    }
}

static void show_offer(void *view G_GNUC_UNUSED, void *data)
{
    static const FormOps ops = {.keys = "Enter tag these, Space tick, Esc not now",
                                .borrows_program = true,
                                .note_rows = 2,
                                .box_columns = columns,
                                .draw_box_cell = draw_choice,
                                .add_notes = add_notes,
                                .accept = tag_ticked,
                                .free = free_offer};
    Offer *found = data;
    if (found->suggestions->len == 0) {
        workbench_say(found->workbench, ROLE_WARNING,
                      "no other function is an obvious point; choose one in view 2 and press t");
        return;
    }
    Offer *offer = g_memdup2(found, sizeof *found);
    found->suggestions = NULL;
    offer->form = form_new(offer->workbench, &ops, "The best points to fuzz", offer);
    for (unsigned i = 0; i < offer->suggestions->len; i++)
        form_add_box(offer->form, CHECK_LIST_TOP, is_among_the_best(offer, i));
    form_show(offer->form);
}

static bool choose_points(const JobContext *context, void *data, GError **error G_GNUC_UNUSED)
{
    ((Offer *)data)->suggestions = tag_choose(context->target, context->config, MOST_OFFERED);
    return true;
}

/* The Points view owns the job, so that a new program drops it. */
void offer_points(View *view)
{
    static const JobOps job = {
        .needs_no_store = true, .run = choose_points, .done = show_offer, .free = free_offer};
    Offer *offer = g_new0(Offer, 1);
    offer->workbench = view_workbench(view);
    view_start_job(workbench_find_view(offer->workbench, &points_view), &job, offer,
                   "choosing points");
}
