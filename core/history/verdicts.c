#include "core/history/verdicts.h"

#include <string.h>

#include "core/base/hash.h"
#include "core/driver_build/driver.h"
#include "core/store/commit_replays.h"

uint64_t verdicts_hash_input(const Finding *finding, const Config *config)
{
    const FindingInput *input = finding_best_input(finding);
    const ConfigPoint *point = config_find_point(config, input->point);
    const uint64_t facts[] = {hash_text(finding->id),
                              hash_text(input->point),
                              hash_text(input->fuzz),
                              hash_text(input->call),
                              input->until.kind,
                              (uint64_t)input->until.time_us,
                              point ? (uint64_t)point->timeout_us : input->timeout_us,
                              point && point->driver.count ? driver_hash(point, 0) : 0,
                              config_project(config)->memory_bytes,
                              replay_runs_needed(input)};
    return hash_bytes(hash_bytes(0, facts, sizeof facts), g_bytes_get_data(input->values, NULL),
                      g_bytes_get_size(input->values));
}

static CommitReplay *replay_from_stored(const StoredReplay *stored)
{
    CommitReplay *replay = g_new(CommitReplay, 1);
    *replay = (CommitReplay){
        .commit = g_strdup(stored->commit),
        .verdict = (Verdict)CLAMP(stored->verdict, 0, VERDICT_UNTESTABLE),
        .obstacle = (Obstacle)stored->obstacle,
        .runs = stored->runs,
        .reason = g_strdup(stored->reason),
        .log = g_strdup(stored->log),
        .functions = g_strdup(stored->functions),
        .cached = true,
    };
    if (stored->report)
        replay->report = report_parse(stored->report, strlen(stored->report));
    return replay;
}

typedef struct {
    uint64_t input;
    CommitReplay *of_input;
    CommitReplay *failed_build;
} VerdictSearch;

static void consider_stored(const StoredReplay *stored, void *data)
{
    VerdictSearch *search = data;
    bool failed_build = stored->verdict == VERDICT_UNTESTABLE && stored->obstacle == OBSTACLE_NONE;
    if (search->of_input)
        return;
    if (stored->input == search->input)
        search->of_input = replay_from_stored(stored);
    else if (failed_build && !search->failed_build)
        search->failed_build = replay_from_stored(stored);
}

CommitReplay *verdicts_find(Store *store, const VerdictKey *key)
{
    VerdictSearch search = {.input = key->input};
    commit_replays_of_build(store, key->sources, key->recipe, consider_stored, &search, NULL);
    if (!search.of_input)
        return search.failed_build;
    commit_replay_free(search.failed_build);
    return search.of_input;
}

bool verdicts_save(Store *store, const VerdictKey *key, const CommitReplay *replay, GError **error)
{
    StoredReplay stored = {
        .input = key->input,
        .sources = key->sources,
        .recipe = key->recipe,
        .commit = replay->commit,
        .verdict = (int)replay->verdict,
        .obstacle = (int)replay->obstacle,
        .runs = replay->runs,
        .reason = replay->reason,
        .report = replay->report ? replay->report->text : NULL,
        .log = replay->log,
        .functions = replay->functions,
    };
    return commit_replays_save(store, &stored, error);
}

typedef struct {
    VerdictVisitor visit;
    void *data;
} VerdictWalk;

static void visit_stored(const StoredReplay *stored, void *data)
{
    const VerdictWalk *walk = data;
    walk->visit(replay_from_stored(stored), stored->recipe, walk->data);
}

bool verdicts_each(Store *store, uint64_t input, VerdictVisitor visit, void *data, GError **error)
{
    VerdictWalk walk = {visit, data};
    return commit_replays_of_input(store, input, visit_stored, &walk, error);
}
