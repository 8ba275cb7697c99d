/* The bypassed checks of a campaign: following vivo.conf, and storing what workers find. */

#include "core/campaign/internal.h"

bool bypassing_start(Campaign *campaign, GError **error)
{
    const Program *program = target_program(campaign->target);
    Config *config = config_watch_current(campaign->config);
    g_autoptr(GArray) checksums = checksums_list(campaign->store, program, error);
    if (!checksums || !checksums_move_to(campaign->store, program, error))
        return false;
    Bypassing *bypassing = &campaign->bypassing;
    bypassing->shared = shared_bypasses_new(program, config, checksums);
    bypassing->told = shared_bypasses_get(bypassing->shared);
    bypasses_report_problems(program, config, campaign->task);
    g_autofree char *remark =
        campaign->jobs.has_fuzzed ? NULL : bypasses_remark_on_fuzzing_mode(program, config);
    if (remark)
        task_report(campaign->task, TASK_NOTE, "%s", remark);
    return true;
}

void bypassing_end(Campaign *campaign)
{
    g_clear_pointer(&campaign->bypassing.shared, shared_bypasses_free);
    g_clear_pointer(&campaign->bypassing.told, g_array_unref);
}

static bool has_lifted_any(const GArray *before, const GArray *after)
{
    for (unsigned i = 0; i < before->len; i++) {
        const Bypass *old = &g_array_index(before, Bypass, i);
        const Bypass *now = bypasses_find(after, old->check);
        if (old->action != CHECK_WATCH && (!now || now->action != old->action))
            return true;
    }
    return false;
}

static bool lists_differ(const ConfigList *a, const ConfigList *b)
{
    return config_list_hash(0, a) != config_list_hash(0, b);
}

void bypassing_follow(Campaign *campaign, Config *config)
{
    const ConfigProject *old = config_project(config_watch_current(campaign->config));
    const ConfigProject *now = config_project(config);
    if (lists_differ(&old->bypasses, &now->bypasses) ||
        lists_differ(&old->enforced, &now->enforced))
        bypasses_report_problems(target_program(campaign->target), config, campaign->task);
    SharedBypasses *shared = campaign->bypassing.shared;
    g_autoptr(GArray) before = shared_bypasses_get(shared);
    shared_bypasses_set_config(shared, config);
    g_autoptr(GArray) after = shared_bypasses_get(shared);
    if (!has_lifted_any(before, after))
        return;
    /* Their workers take the code behind the check for covered, and so would keep no input that
     * gets there by itself. */
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        PointRun *run = campaign->points.runs->pdata[i];
        if (!run->is_candidate)
            run->digest = 0;
    }
}

static void announce(const Campaign *campaign, const Bypass *checksum)
{
    const Program *program = target_program(campaign->target);
    const Check *check = program_check(program, checksum->check);
    g_autofree char *place = check_place(program, check);
    task_report(campaign->task, TASK_NOTE, "checksum at %s in %s: %s", place,
                program_check_function(program, check)->display_name,
                checksum->action == CHECK_WATCH
                    ? "not bypassed, as " CONFIG_FILE_NAME " says"
                    : "bypassed from now on, and kept inputs are repaired");
}

void bypassing_write(Campaign *campaign)
{
    Bypassing *bypassing = &campaign->bypassing;
    g_autoptr(GArray) news = shared_bypasses_take_news(bypassing->shared);
    for (unsigned i = 0; i < news->len; i++)
        checksums_add(campaign->store, campaign_program(campaign),
                      &g_array_index(news, ChecksumRow, i), campaign_error(campaign));
    g_autoptr(GArray) told = bypassing->told;
    bypassing->told = shared_bypasses_get(bypassing->shared);
    for (unsigned i = 0; i < bypassing->told->len; i++) {
        const Bypass *bypass = &g_array_index(bypassing->told, Bypass, i);
        const Bypass *known = bypasses_find(told, bypass->check);
        if (bypass->is_checksum && !(known && known->is_checksum))
            announce(campaign, bypass);
    }
}
