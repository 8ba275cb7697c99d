#include "core/actions/context.h"

#include "core/campaign/control.h"
#include "core/discovery/discovery.h"
#include "core/findings/record/verdict_file.h"
#include "core/findings/triage/triage.h"

ActionContext *action_context_open(const Project *project, Task *task, GError **error)
{
    g_autoptr(ActionContext) context = g_new0(ActionContext, 1);
    context->project = project;
    context->task = task;
    context->config = project_load_config(project, error);
    if (!context->config)
        return NULL;
    context->store = store_open(project_state_folder(project), error);
    if (!context->store)
        return NULL;
    return g_steal_pointer(&context);
}

void action_context_free(ActionContext *context)
{
    if (!context)
        return;
    store_free(context->store);
    g_clear_pointer(&context->config, config_unref);
    g_free(context);
}

bool action_refresh_in(const ActionContext *context, Target *target, GError **error)
{
    if (!verdict_file_follow(context->store, context->project, error) ||
        !triage_refresh(context->store, context->project, context->config, context->task, error))
        return false;
    g_autoptr(GPtrArray) findings = findings_list(context->store, NULL, error);
    if (!findings)
        return false;
    if (findings->len == 0 || control_running(context->project))
        return true;
    g_autoptr(Target) build = NULL;
    if (target)
        build = target_ref(target);
    else
        build = target_open_built(context->project, context->config, NULL);
    if (!build)
        return true;
    return triage_recheck(context->store, context->config, build, context->task, error);
}

bool action_refresh(const ActionContext *context, GError **error)
{
    return action_refresh_in(context, NULL, error);
}

Target *action_build_to_extent(const ActionContext *context, SuiteExtent extent, GError **error)
{
    /* The first build of a project adds what it discovers to vivo.conf. */
    g_autoptr(Config) discovered = NULL;
    ActionContext current = *context;
    if (config_project(context->config)->discover) {
        if (extent == SUITE_ALL)
            discovered = discovery_finish(context->project, context->task, error);
        else
            discovered = discovery_load_config(context->project, context->task, error);
        if (!discovered)
            return NULL;
        current.config = discovered;
    }
    g_autoptr(Target) target =
        target_open_to_extent(current.project, current.config, extent, current.task, error);
    if (target && extent == SUITE_AS_KEPT &&
        triage_awaits_tests(current.store, current.config, target)) {
        target_unref(target);
        target =
            target_open_to_extent(current.project, current.config, SUITE_ALL, current.task, error);
    }
    if (!target || !action_refresh_in(&current, target, error))
        return NULL;
    return g_steal_pointer(&target);
}

Target *action_build(const ActionContext *context, GError **error)
{
    return action_build_to_extent(context, SUITE_AS_KEPT, error);
}
