/* Running a campaign, here and on other machines. The workbench has it done by a `vivo fuzz` in the
 * background: see control_start(). */
#pragma once

#include "core/base/file_lock.h"
#include "core/campaign/campaign.h"
#include "core/campaign/status.h"

typedef struct {
    CampaignOptions campaign;  /* its points in any spelling, and without callbacks */
    const char *changed_since; /* a revision, or NULL */
    bool checks_base;          /* the open findings are replayed there, and only new ones stop it */
    const char *const *machines; /* from machines_parse(), or NULL */
    int64_t merge_every_us;

    /* Optional. Called a few times a second once the fuzzing has begun. */
    void (*progress)(const CampaignProgress *progress, Store *store, void *data);
    void *data;
} FuzzPlan;

typedef struct {
    CampaignSummary summary;
    Status *status;
    unsigned open_findings; /* of the plan's points */
    unsigned open_apart;    /* those of them that are likely no bugs of the library's */
    unsigned dismissed_findings;

    /* Each is NULL unless the plan asks for it. */
    const char *base;         /* the plan's `changed_since` */
    GPtrArray *changed_files; /* of ChangedFile */
    GPtrArray *base_checks;   /* of BaseCheck, one for each open finding */

    /* Until the result is freed the campaign counts as running, so that whoever waits for its end
     * also finds its last words. */
    FileLock *claim;
} FuzzResult;

/* A usage error if a campaign is running. See campaign_run() for how it ends. */
FuzzResult *action_fuzz(const Project *project, const FuzzPlan *plan, Task *task, GError **error);
void fuzz_result_free(FuzzResult *result);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FuzzResult, fuzz_result_free)
