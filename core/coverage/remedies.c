#include "core/coverage/remedies.h"

#include <inttypes.h>

#include "core/base/syntax.h"
#include "core/coverage/execution_set.h"
#include "core/coverage/forced_blockers.h"
#include "core/coverage/steering.h"
#include "core/tagging/later_calls.h"

static const struct {
    const char *name;
    const char *label;
} kinds[REMEDY_KIND_COUNT] = {
    [REMEDY_SEED] = {"add-seed", "add a seed"},
    [REMEDY_FUZZ] = {"fuzz", "fuzz"},
    [REMEDY_RUN_ON] = {"run-on", "run on after the return"},
    [REMEDY_BYPASS] = {"bypass", "bypass"},
    [REMEDY_FAULTS] = {"fail-allocations", "fail allocations"},
    [REMEDY_HOST] = {"add-host", "add a host"},
    [REMEDY_NONE] = {"none", "is bypassed"},
};

static uint32_t count_visits(Sweep *sweep)
{
    size_t count;
    sweep_run(sweep, &count);
    return (uint32_t)count;
}

static uint32_t returning_block(const Program *program, const Function *function)
{
    uint32_t block = function->first_block + function->n_blocks - 1;
    while (block > function->first_block && program_block(program, block)->end != BLOCK_RETURNS)
        block--;
    return block;
}

static void add_seeds_of_point(Blocker *blocker, const Reach *reach)
{
    const GPtrArray *paths = reach_point_coverage(reach, blocker->point)->seed_paths;
    for (unsigned i = 0; i < paths->len; i++)
        g_array_append_val(blocker->seeds, ((const SeedPath *)paths->pdata[i])->id);
}

/* NULL if the point runs on, or its hosts do no more with its results. */
static Blocker *find_return(const Reach *reach, const Target *target, const char *point,
                            Sweep *sweep)
{
    const Program *program = reach_program(reach);
    const PointCoverage *coverage = reach_point_coverage(reach, point);
    if (coverage->past_return || target_driver(target, point))
        return NULL;
    const Function *function =
        program_function(program, program_block(program, coverage->entry)->function);
    g_autoptr(GPtrArray) later = later_calls_find(program, target_survey(target), function);
    for (unsigned i = 0; i < later->len; i++)
        sweep_start_at(sweep, 0, ((const Function *)later->pdata[i])->first_block);
    uint32_t hidden = count_visits(sweep);
    if (hidden == 0)
        return NULL;
    Blocker *blocker = blocker_new(BLOCKER_RETURN, program, returning_block(program, function));
    blocker->hidden_blocks = hidden;
    blocker->point = g_strdup(point);
    add_seeds_of_point(blocker, reach);
    blocker->remedy.kind = REMEDY_RUN_ON;
    blocker->remedy.reason =
        g_strdup_printf("executions end here, but hosts go on to pass the results to %s",
                        ((const Function *)later->pdata[0])->display_name);
    return blocker;
}

static void add_returns(BlockerList *list, const Reach *reach, const Target *target,
                        const char *point, Sweep *sweep)
{
    for (uint32_t i = 0; i < reach_point_count(reach); i++) {
        const char *name = reach_point_name(reach, i);
        Blocker *blocker = NULL;
        if (!point || g_str_equal(name, point))
            blocker = find_return(reach, target, name, sweep);
        if (blocker)
            g_ptr_array_add(list->blockers, blocker);
    }
    blockers_sort(list->blockers);
}

static Remedy remedy_for_allocation(const ConfigPoint *point)
{
    const char *reason = "it is taken when an allocation fails, and none is made to";
    if (point->faults == CONFIG_FAULTS_ALLOCATIONS)
        reason = "it is taken when an allocation fails; a campaign has yet to fail this one";
    return (Remedy){REMEDY_FAULTS, .reason = g_strdup(reason)};
}

static void choose_remedies(BlockerList *list, const Reach *reach, const Config *config)
{
    g_autoptr(GHashTable) by_point =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)steering_free);
    for (unsigned i = 0; i < list->blockers->len; i++) {
        Blocker *blocker = list->blockers->pdata[i];
        const ConfigPoint *point = config_find_point(config, blocker->point);
        if (point && blocker->kind == BLOCKER_ALLOCATION)
            blocker->remedy = remedy_for_allocation(point);
        if (!point || blocker->kind != BLOCKER_BRANCH)
            continue;
        Steering *steering = g_hash_table_lookup(by_point, point->name);
        if (!steering) {
            steering = steering_new(reach, point);
            g_hash_table_insert(by_point, (char *)point->name, steering);
        }
        blocker->remedy = steering_find_remedy(steering, blocker);
    }
}

/* The parts of one condition get one row, unless they take different actions. */
static void drop_repeats(GPtrArray *blockers)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (unsigned i = 0; i < blockers->len;) {
        const Blocker *blocker = blockers->pdata[i];
        g_autofree char *label = remedy_label(&blocker->remedy);
        uint32_t side = 0;
        if (blocker->sides->len > 0)
            side = g_array_index(blocker->sides, const Edge *, 0)->to;
        char *key =
            g_strdup_printf("%u %u %u %s", blocker->function->index, blocker->line, side, label);
        if (g_hash_table_add(seen, key))
            i++;
        else
            g_ptr_array_remove_index(blockers, i);
    }
}

static void sum_allocations(BlockerList *list, Sweep *sweep)
{
    for (unsigned i = 0; i < list->blockers->len; i++) {
        const Blocker *blocker = list->blockers->pdata[i];
        if (blocker->kind != BLOCKER_ALLOCATION)
            continue;
        list->n_allocations++;
        sweep_start_at(sweep, 0, g_array_index(blocker->sides, const Edge *, 0)->to);
    }
    list->behind_allocations = count_visits(sweep);
}

BlockerList *blocker_list_new(Reach *reach, const Target *target, const Config *config,
                              const char *point)
{
    BlockerList *list = g_new0(BlockerList, 1);
    list->blockers = blockers_find(reach, point, 0);
    choose_remedies(list, reach, config);
    forced_blockers_add(list->blockers, reach, point);
    blockers_sort(list->blockers);
    drop_repeats(list->blockers);
    g_autoptr(ExecutionSet) executions = execution_set_new(reach, point);
    g_autoptr(Sweep) sweep = sweep_new(executions->graph, executions->marks);
    add_returns(list, reach, target, point, sweep);
    sum_allocations(list, sweep);
    return list;
}

void blocker_list_free(BlockerList *list)
{
    if (!list)
        return;
    g_ptr_array_unref(list->blockers);
    g_free(list);
}

const char *remedy_kind_name(RemedyKind kind)
{
    return kinds[kind].name;
}

char *remedy_label(const Remedy *remedy)
{
    if (remedy->kind == REMEDY_HOST && remedy->subject)
        return g_strdup_printf("call %s", remedy->subject);
    return g_strjoin(" ", kinds[remedy->kind].label, remedy->subject, NULL);
}

char *remedy_fuzz_list(const Blocker *blocker, const Config *config)
{
    const ConfigPoint *point = config_find_point(config, blocker->point);
    if (!point || !point->fuzz.text)
        return g_strdup(blocker->remedy.subject);
    return g_strconcat(point->fuzz.text, ", ", blocker->remedy.subject, NULL);
}

char *remedy_command(const Blocker *blocker, const Config *config)
{
    if (!config_find_point(config, blocker->point))
        return NULL;
    g_autofree char *point = syntax_shell_word(blocker->point);
    g_autofree char *text = NULL, *word = NULL;
    switch (blocker->remedy.kind) {
    case REMEDY_SEED:
        if (blocker->seeds->len == 0)
            return g_strdup_printf("vivo seeds %s --edit host", point);
        return g_strdup_printf("vivo seeds %s --edit %" PRId64, point, blocker_first_seed(blocker));
    case REMEDY_FUZZ:
        text = remedy_fuzz_list(blocker, config);
        word = syntax_shell_word(text);
        return g_strdup_printf("vivo tag %s --fuzz %s", point, word);
    case REMEDY_RUN_ON:
        return g_strdup_printf("vivo tag %s --until last-use", point);
    case REMEDY_BYPASS:
        text = g_strdup_printf("%s:%u", blocker->function->file, blocker->line);
        word = syntax_shell_word(text);
        return g_strdup_printf("vivo bypass %s", word);
    case REMEDY_FAULTS:
        if (config_find_point(config, blocker->point)->faults == CONFIG_FAULTS_ALLOCATIONS)
            return NULL;
        return g_strdup_printf("vivo tag %s --faults allocations", point);
    default:
        return NULL;
    }
}
