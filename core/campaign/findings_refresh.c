#include "core/campaign/findings_refresh.h"

#include "core/campaign/control.h"
#include "core/findings/triage/triage.h"

bool findings_refresh(Store *store, const Project *project, const Config *config, Target *target,
                      Task *task, GError **error)
{
    if (!triage_refresh(store, project, config, task, error))
        return false;
    g_autoptr(GPtrArray) findings = findings_list(store, NULL, error);
    if (!findings || !findings->len || control_running(project))
        return findings != NULL;
    g_autoptr(Target) build =
        target ? target_ref(target) : target_open_built(project, config, NULL);
    return !build || triage_recheck(store, config, build, task, error);
}
