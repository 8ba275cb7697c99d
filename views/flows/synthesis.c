#include "views/flows/synthesis.h"

#include "core/base/error.h"
#include "core/driver_synth/synth.h"
#include "views/frame/workbench.h"

typedef struct {
    Workbench *workbench;
    char *function;
    char *outcome;
} Synthesis;

static bool run_synthesis(const JobContext *context, void *data, GError **error)
{
    Synthesis *synthesis = data;
    const char *const functions[] = {synthesis->function, NULL};
    g_autoptr(GPtrArray) results =
        synth_run(context->project, &(SynthOptions){.functions = functions}, context->task, error);
    if (!results)
        return false;
    const char *reason = "none could be made";
    for (unsigned i = 0; i < results->len; i++) {
        const SynthResult *result = results->pdata[i];
        if (result->kept) {
            synthesis->outcome = g_strdup_printf("the driver %s is now a point", result->point);
            return true;
        }
        reason = result->reason ? result->reason : reason;
    }
    return error_set(error, VIVO_ERROR_USAGE, "no driver was kept for %s: %s", synthesis->function,
                     reason);
}

static void report_synthesis(void *owner G_GNUC_UNUSED, void *data)
{
    const Synthesis *synthesis = data;
    workbench_announce(synthesis->workbench, ROLE_GOOD, synthesis->outcome);
    session_refresh(workbench_session(synthesis->workbench));
}

static void free_synthesis(void *data)
{
    Synthesis *synthesis = data;
    g_free(synthesis->function);
    g_free(synthesis->outcome);
    g_free(synthesis);
}

static void synthesise(Workbench *workbench, const char *name)
{
    static const JobOps job = {.needs_no_store = true,
                               .run = run_synthesis,
                               .done = report_synthesis,
                               .free = free_synthesis};
    g_autofree char *label = g_strdup_printf("synthesising a driver for %s", name);
    Synthesis *synthesis = g_new0(Synthesis, 1);
    *synthesis = (Synthesis){.workbench = workbench, .function = g_strdup(name)};
    jobs_start(workbench_jobs(workbench), &job, synthesis, synthesis, label);
}

void synthesis_offer(Workbench *workbench, const Function *function, MenuChoice tag_anyway)
{
    const char *name = function->display_name;
    g_autofree char *title = g_strdup_printf("Tag %s", name);
    Menu *menu = menu_new(workbench, title,
                          "No host calls this function, so there is no real call to fuzz it in.");
    line_add_text(menu_add(menu, 's', synthesise, name), ROLE_TEXT,
                  "Synthesise a driver for it, which becomes a point");
    line_add_text(menu_add(menu, 't', tag_anyway, name), ROLE_TEXT,
                  "Tag it anyway, and add a host that calls it later");
    menu_show(menu);
}
