#include "views/flows/tagging.h"

#include "core/base/error.h"
#include "core/tagging/own_points.h"
#include "core/tagging/tag.h"
#include "core/tagging/undo.h"
#include "views/dialogs/menu.h"
#include "views/screens/screens.h"

typedef struct {
    Workbench *workbench;
    GStrv functions;
    char *fuzz, *until;
    const char *faults;
    GStrv require;
    bool replace, redo, automatic;
    char *outcome;
    char *warning;
} Change;

static void free_change(void *data)
{
    Change *change = data;
    g_strfreev(change->functions);
    g_strfreev(change->require);
    g_free(change->fuzz);
    g_free(change->until);
    g_free(change->outcome);
    g_free(change->warning);
    g_free(change);
}

static void report_change(void *owner G_GNUC_UNUSED, void *data)
{
    const Change *change = data;
    workbench_announce(change->workbench, ROLE_GOOD, change->outcome);
    if (change->warning)
        workbench_say(change->workbench, ROLE_WARNING, "saved, but %s", change->warning);
    session_refresh(workbench_session(change->workbench));
}

/* As readers they keep their order, and as their own owners none drops another. */
static void start_change(const JobOps *ops, Change change)
{
    Change *copy = g_memdup2(&change, sizeof change);
    jobs_start(workbench_jobs(change.workbench), ops, copy, copy, NULL);
}

static bool run_tag(const JobContext *context, void *data, GError **error)
{
    Change *change = data;
    if (!context->target)
        return error_set(error, VIVO_ERROR_USAGE, "the project is not built yet");
    for (char **function = change->functions; *function; function++) {
        const TagEdit edit = {*function,       change->fuzz,  (const char *const *)change->require,
                              change->replace, change->until, change->automatic,
                              change->faults};
        g_auto(GStrv) warnings = NULL;
        g_autofree char *name =
            tag_point(context->project, context->target, &edit, &warnings, error);
        if (!name)
            return false;
        for (char **warning = warnings; warning && *warning; warning++)
            task_report(context->task, TASK_WARNING, "%s", *warning);
        if (warnings && *warnings && !change->warning)
            change->warning = g_strdup(*warnings);
    }
    return true;
}

static const JobOps tag_job = {
    .reader = true, .run = run_tag, .done = report_change, .free = free_change};

static GStrv list_of(const char *only)
{
    return g_strdupv((char *[]){(char *)only, NULL});
}

void tagging_set(Workbench *workbench, const char *function, const char *fuzz,
                 const char *const *require, const char *until)
{
    start_change(&tag_job,
                 (Change){.workbench = workbench,
                          .functions = list_of(function),
                          .fuzz = g_strdup(fuzz),
                          .until = g_strdup(until),
                          .require = g_strdupv((char **)require),
                          .replace = true,
                          .outcome = g_strdup_printf("tagged %s; u undoes it", function)});
}

void tagging_require(Workbench *workbench, const char *point, const char *constraint)
{
    char *outcome = g_strdup_printf("%s now requires %s; u undoes it", point, constraint);
    start_change(&tag_job, (Change){.workbench = workbench,
                                    .functions = list_of(point),
                                    .require = list_of(constraint),
                                    .outcome = outcome});
}

void tagging_amend(Workbench *workbench, const char *point, const char *fuzz, const char *until)
{
    char *outcome = g_strdup_printf("%s now has %s = %s; u undoes it", point,
                                    fuzz ? "fuzz" : "until", fuzz ? fuzz : until);
    start_change(&tag_job, (Change){.workbench = workbench,
                                    .functions = list_of(point),
                                    .fuzz = g_strdup(fuzz),
                                    .until = g_strdup(until),
                                    .outcome = outcome});
}

void tagging_take_suggestions(Workbench *workbench, const char *const *functions)
{
    g_autofree char *names = g_strjoinv(", ", (char **)functions);
    if (*functions)
        start_change(&tag_job, (Change){.workbench = workbench,
                                        .functions = g_strdupv((char **)functions),
                                        .automatic = true,
                                        .outcome = g_strdup_printf("tagged %s", names)});
}

const char *tagging_selected_point(View *view)
{
    Workbench *workbench = view_workbench(view);
    if (view_ops(view)->scope & (SCOPE_FINDINGS | SCOPE_FINDING | SCOPE_HISTORY)) {
        const Finding *finding = findings_selected(workbench);
        return finding ? finding->point : NULL;
    }
    if (view_ops(view) == &points_view)
        return points_selected(workbench);
    const ConfigPoint *point =
        session_point_of(view_session(view), workbench_selection(workbench).function);
    return point ? point->name : NULL;
}

void tagging_keep(View *view)
{
    const char *point = tagging_selected_point(view);
    if (!point)
        return;
    char *outcome = g_strdup_printf("%s is yours, and stays; u undoes it", point);
    start_change(&tag_job, (Change){.workbench = view_workbench(view),
                                    .functions = list_of(point),
                                    .automatic = true,
                                    .outcome = outcome});
}

static bool run_set_faults(const JobContext *context, void *data, GError **error)
{
    return tag_set_faults(context->project, ((Change *)data)->faults, error);
}

static void set_faults_of_all(Workbench *workbench, const char *word)
{
    static const JobOps job = {
        .reader = true, .run = run_set_faults, .done = report_change, .free = free_change};
    char *outcome = g_strdup_printf("faults = %s for all points; u undoes it", word);
    start_change(&job, (Change){workbench, .faults = g_intern_string(word), .outcome = outcome});
}

static bool fails_allocations(const Workbench *workbench, const char *name)
{
    const ConfigPoint *point = config_find_point(workbench_session(workbench)->config, name);
    return point && point->faults == CONFIG_FAULTS_ALLOCATIONS;
}

static void toggle_faults(Workbench *workbench, const char *point)
{
    const char *word = fails_allocations(workbench, point) ? "none" : "allocations";
    char *outcome = g_strdup_printf("faults = %s for %s; u undoes it", word, point);
    start_change(&tag_job, (Change){workbench, list_of(point), .faults = word, .outcome = outcome});
}

void tagging_offer_faults(Workbench *workbench, const char *point)
{
    Menu *menu = menu_new(workbench, "Fail allocations",
                          "An input can also choose one allocation of the library that fails.");
    line_add_text(menu_add(menu, 'a', set_faults_of_all, "allocations"), ROLE_TEXT,
                  "fail them in all points");
    if (point && config_find_point(workbench_session(workbench)->config, point))
        line_add(menu_add(menu, 'p', toggle_faults, point), ROLE_TEXT, "%s them in %s",
                 fails_allocations(workbench, point) ? "stop failing" : "fail", point);
    line_add_text(menu_add(menu, 'n', set_faults_of_all, "none"), ROLE_TEXT, "fail none");
    menu_show(menu);
}

void tagging_faults(View *view)
{
    tagging_offer_faults(view_workbench(view), tagging_selected_point(view));
}

static bool run_untag(const JobContext *context, void *data, GError **error)
{
    const char *name = ((Change *)data)->functions[0];
    if (context->target && !config_find_point(context->config, name))
        return tag_ban(context->project, target_program(context->target), name, error);
    return tag_remove(context->project, name, error);
}

void tagging_untag(View *view)
{
    static const JobOps job = {
        .reader = true, .run = run_untag, .done = report_change, .free = free_change};
    const char *point = tagging_selected_point(view);
    if (!point) {
        workbench_say(view_workbench(view), ROLE_WARNING, "this is not a point");
        return;
    }
    const Config *config = view_session(view)->config;
    const ConfigPoint *tagged = config_find_point(config, point);
    const char *verb = tagged && !own_point_is(config, tagged) ? "untagged" : "banned";
    char *outcome = g_strdup_printf("%s %s, keeping its corpus; u undoes it", verb, point);
    start_change(&job, (Change){view_workbench(view), list_of(point), .outcome = outcome});
}

static bool run_undo(const JobContext *context, void *data, GError **error)
{
    Change *change = data;
    g_autofree char *what = undo_step(context->project, change->redo, error);
    if (what)
        change->outcome = g_strdup_printf("%s: %s", change->redo ? "redone" : "undone", what);
    return what != NULL;
}

void tagging_undo(View *view, int redo)
{
    static const JobOps job = {
        .reader = true, .run = run_undo, .done = report_change, .free = free_change};
    start_change(&job, (Change){.workbench = view_workbench(view), .redo = redo});
}
