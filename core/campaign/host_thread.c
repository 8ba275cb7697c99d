/* The rest of the search for hosts, which was cut short so that fuzzing could begin.
 *
 * A thread writes what it finds into vivo.conf, and the campaign follows that as any other edit. */

#include "core/base/error.h"
#include "core/campaign/internal.h"
#include "core/discovery/discovery.h"
#include "core/tagging/tag.h"

bool host_thread_is_pending(const Campaign *campaign)
{
    const Config *config = config_watch_current(campaign->config);
    return config_project(config)->discover & CONFIG_DISCOVER_MORE_HOSTS &&
           !g_atomic_int_get(&campaign->host_search.has_failed);
}

/* In any thread. A failure ends no campaign. */
static void search(Campaign *campaign, Task *task)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = discovery_finish(campaign->project, task, &error);
    if (!config && error->code != VIVO_ERROR_CANCELLED)
        task_report(campaign->task, TASK_WARNING, "no further hosts are searched for: %s",
                    error->message);
    g_atomic_int_set(&campaign->host_search.has_failed, config == NULL);
}

static void pass_on_remark(TaskEvent event, const char *text, void *campaign)
{
    if (event == TASK_NOTE || event == TASK_WARNING)
        task_report(((const Campaign *)campaign)->task, event, "%s", text);
}

static void *run_thread(void *data)
{
    Campaign *campaign = data;
    search(campaign, campaign->host_search.task);
    return NULL;
}

/* A campaign whose only limit is one on executions should give the same result on a busy machine.
 */
static bool must_wait(const Campaign *campaign)
{
    const CampaignOptions *options = campaign->options;
    if (options->execs && options->seconds == 0)
        return true;
    const Config *config = config_watch_current(campaign->config);
    if (config_point_count(config) > 0)
        return false;
    g_autoptr(GPtrArray) chosen = tag_choose(campaign->target, config, TAG_AUTO_USUAL);
    return chosen->len == 0;
}

bool host_thread_start_or_wait(Campaign *campaign)
{
    HostThread *thread = &campaign->host_search;
    if (thread->thread || !host_thread_is_pending(campaign))
        return false;
    if (must_wait(campaign)) {
        search(campaign, campaign->task);
        return true;
    }
    task_report(campaign->task, TASK_NOTE, "further hosts are searched for meanwhile");
    thread->task = task_new(pass_on_remark, campaign);
    thread->thread = g_thread_new("hosts", run_thread, campaign);
    return false;
}

void host_thread_stop(Campaign *campaign)
{
    HostThread *thread = &campaign->host_search;
    if (!thread->thread)
        return;
    task_cancel(thread->task);
    g_thread_join(thread->thread);
    task_free(thread->task);
    *thread = (HostThread){0};
}
