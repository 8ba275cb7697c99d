#include "core/coverage/blockers.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/coverage/bypassed.h"
#include "core/coverage/execution_set.h"
#include "core/coverage/out_of_memory.h"
#include "core/program/blocks.h"
#include "core/program/conditions.h"

#include <string.h>

/* A large switch is described by its first few sides. */
#define MAX_SIDES_NAMED 4

Blocker *blocker_new(BlockerKind kind, const Program *program, uint32_t index)
{
    const Block *block = program_block(program, index);
    Blocker *blocker = g_new(Blocker, 1);
    *blocker = (Blocker){
        .program = program,
        .kind = kind,
        .block = index,
        .function = program_function(program, block->function),
        .line = block->end_line,
        .sides = g_array_new(FALSE, FALSE, sizeof(const Edge *)),
        .seeds = g_array_new(FALSE, FALSE, sizeof(int64_t)),
    };
    return blocker;
}

static void blocker_free(void *data)
{
    Blocker *blocker = data;
    g_array_unref(blocker->sides);
    g_array_unref(blocker->seeds);
    g_free(blocker->point);
    g_free(blocker->remedy.subject);
    g_free(blocker->remedy.reason);
    g_free(blocker);
}

static bool stays_in_macro(const Program *program, const Edge *side)
{
    const ModelCondition *condition = program_condition(program, side->from);
    unsigned flag = side->kind == EDGE_FALSE ? CONDITION_FALSE_IN_MACRO : CONDITION_TRUE_IN_MACRO;
    return condition && condition->flags & flag;
}

/* NULL if the block is no blocker. */
static Blocker *blocker_at(const ExecutionSet *executions, OutOfMemory *out_of_memory,
                           const Block *block)
{
    const Program *program = executions->graph->program;
    bool is_reached =
        executions->seed_paths->len == 0 || executions->marks[block->index] & MARK_SEEDED;
    if (!is_reached || !block_is_conditional(block) ||
        !program_function(program, block->function)->is_library)
        return NULL;
    Blocker *blocker = NULL;
    for (uint32_t i = 0; i < block->n_successors; i++) {
        const Edge *side = &block->successors[i];
        /* What holds an exception back is a branch before its throw, not each call on its way. */
        if (executions->marks[side->to] & MARKS_STOP || side->kind == EDGE_EXCEPTION ||
            stays_in_macro(program, side))
            continue;
        if (!blocker)
            blocker = blocker_new(BLOCKER_BRANCH, program, block->index);
        if (out_of_memory_leads_to(out_of_memory, side))
            blocker->kind = BLOCKER_ALLOCATION;
        g_array_append_val(blocker->sides, side);
    }
    return blocker;
}

static void count_hidden(Sweep *sweep, Blocker *const *blockers, unsigned n_blockers)
{
    for (unsigned lane = 0; lane < n_blockers; lane++) {
        const GArray *sides = blockers[lane]->sides;
        for (unsigned i = 0; i < sides->len; i++)
            sweep_start_at(sweep, lane, g_array_index(sides, const Edge *, i)->to);
    }
    Tally tally = {0};
    size_t count;
    const SweepVisit *visits = sweep_run(sweep, &count);
    for (size_t i = 0; i < count; i++)
        tally_add(&tally, visits[i].lanes, 0);
    for (unsigned lane = 0; lane < n_blockers; lane++)
        blockers[lane]->hidden_blocks = tally_read(&tally, lane).count;
}

static int compare_blockers(const void *left, const void *right)
{
    const Blocker *a = *(Blocker *const *)left, *b = *(Blocker *const *)right;
    if ((a->kind == BLOCKER_ALLOCATION) != (b->kind == BLOCKER_ALLOCATION))
        return a->kind == BLOCKER_ALLOCATION ? 1 : -1;
    if (a->hidden_blocks != b->hidden_blocks)
        return a->hidden_blocks > b->hidden_blocks ? -1 : 1;
    if (a->failing_mutants != b->failing_mutants)
        return a->failing_mutants > b->failing_mutants ? -1 : 1;
    return (a->block > b->block) - (a->block < b->block);
}

void blockers_sort(GPtrArray *blockers)
{
    g_ptr_array_sort(blockers, compare_blockers);
}

static int compare_seed_paths(const void *left, const void *right)
{
    const SeedPath *a = *(SeedPath *const *)left, *b = *(SeedPath *const *)right;
    return (a->id > b->id) - (a->id < b->id);
}

static void list_seeds(const GPtrArray *blockers, ExecutionSet *executions)
{
    g_autofree GArray **seeds = g_new0(GArray *, executions->graph->n_blocks + 1);
    for (unsigned i = 0; i < blockers->len; i++) {
        const Blocker *blocker = blockers->pdata[i];
        seeds[blocker->block] = blocker->seeds;
    }
    g_ptr_array_sort(executions->seed_paths, compare_seed_paths);
    for (unsigned t = 0; t < executions->seed_paths->len; t++) {
        const SeedPath *seed_path = executions->seed_paths->pdata[t];
        for (unsigned i = 0; i < seed_path->path->len; i++) {
            GArray *list = seeds[g_array_index(seed_path->path, uint32_t, i)];
            if (list)
                g_array_append_val(list, seed_path->id);
        }
    }
}

int64_t blocker_first_seed(const Blocker *blocker)
{
    return blocker->seeds->len ? g_array_index(blocker->seeds, int64_t, 0) : 0;
}

static const char *point_of(const Blocker *blocker, const Reach *reach)
{
    if (blocker->seeds->len > 0)
        return reach_seed_point(reach, blocker_first_seed(blocker));
    uint32_t last = reach_point_count(reach) - 1;
    for (uint32_t i = 0; i < last; i++) {
        const char *name = reach_point_name(reach, i);
        if (blocks_contain(reach_point_coverage(reach, name)->host_path, blocker->block))
            return name;
    }
    return reach_point_name(reach, last);
}

GPtrArray *blockers_find(Reach *reach, const char *point, uint32_t limit)
{
    const Program *program = reach_program(reach);
    g_autoptr(ExecutionSet) executions = execution_set_new(reach, point);
    g_autoptr(OutOfMemory) out_of_memory = out_of_memory_new(program, executions->marks);
    g_autoptr(GPtrArray) branches = g_ptr_array_new();
    for (unsigned i = 0; i < executions->run->len; i++) {
        const Block *block = program_block(program, g_array_index(executions->run, uint32_t, i));
        Blocker *blocker = blocker_at(executions, out_of_memory, block);
        if (blocker)
            g_ptr_array_add(branches, blocker);
    }

    g_autoptr(Sweep) sweep = sweep_new(executions->graph, executions->marks);
    for (unsigned first = 0; first < branches->len; first += LANE_COUNT)
        count_hidden(sweep, (Blocker *const *)branches->pdata + first,
                     MIN(LANE_COUNT, branches->len - first));
    blockers_sort(branches);

    GPtrArray *blockers = g_ptr_array_new_with_free_func(blocker_free);
    for (unsigned i = 0; i < branches->len; i++) {
        Blocker *blocker = branches->pdata[i];
        if (blocker->hidden_blocks > 0 && (!limit || blockers->len < limit))
            g_ptr_array_add(blockers, blocker);
        else
            blocker_free(blocker);
    }
    list_seeds(blockers, executions);
    for (unsigned i = 0; i < blockers->len; i++) {
        Blocker *blocker = blockers->pdata[i];
        blocker->point = g_strdup(point ? point : point_of(blocker, reach));
    }
    return blockers;
}

char *blocker_source(const Blocker *blocker)
{
    char *line =
        files_read_line(program_root(blocker->program), blocker->function->file, blocker->line);
    return line ? g_strdelimit(line, "\t", ' ') : g_strdup("");
}

static void describe_side(GString *text, const Program *program, const Edge *side)
{
    static const char *const names[] = {
        [EDGE_JUMP] = "jump",           [EDGE_TRUE] = "true",       [EDGE_FALSE] = "false",
        [EDGE_CASE] = "case",           [EDGE_DEFAULT] = "default", [EDGE_COMPUTED] = "goto",
        [EDGE_EXCEPTION] = "exception",
    };
    g_string_append(text, names[side->kind]);
    if (side->kind == EDGE_CASE && side->n_cases)
        g_string_append_printf(text, " %s%s", program_case_name(program, side, 0),
                               side->n_cases > 1 ? "..." : "");
}

const char *blocker_kind_name(BlockerKind kind)
{
    static const char *const names[] = {
        [BLOCKER_BRANCH] = "branch",         [BLOCKER_RETURN] = "return",
        [BLOCKER_ALLOCATION] = "allocation", [BLOCKER_CHECKSUM] = "checksum",
        [BLOCKER_BYPASSED] = "bypassed",
    };
    return names[kind];
}

char *blocker_describe_sides(const Blocker *blocker)
{
    if (blocker->sides->len == 0)
        return g_strdup(blocker_kind_name(blocker->kind));
    GString *text = g_string_new(NULL);
    unsigned count = blocker->sides->len;
    unsigned named = count;
    if (count > MAX_SIDES_NAMED)
        named = MAX_SIDES_NAMED - 1;
    for (unsigned i = 0; i < named; i++) {
        g_string_append(text, i ? ", " : "");
        describe_side(text, blocker->program, g_array_index(blocker->sides, const Edge *, i));
    }
    if (named < count)
        g_string_append_printf(text, " and %u more", count - named);
    return g_string_free(text, FALSE);
}

static char *describe_failing(const Blocker *blocker)
{
    if (blocker->failing_mutants == 0)
        return g_strdup("no mutant has failed it");
    double share = checksum_failing_share(
        (ChecksumCounts){.mutants = blocker->mutants, .failed = blocker->failing_mutants});
    if (share < 0.01)
        return g_strdup("under 1% of mutants fail it");
    return g_strdup_printf("%.0f%% of mutants fail it", 100 * share);
}

char *blocker_describe(const Blocker *blocker)
{
    if (blocker->kind == BLOCKER_CHECKSUM)
        return describe_failing(blocker);
    if (blocker->kind == BLOCKER_BYPASSED)
        return g_strdup("forced while fuzzing");
    g_autofree char *sides = blocker_describe_sides(blocker);
    unsigned count = blocker->seeds->len;
    if (count == 0)
        return g_strdup_printf("never %s in the hosts' calls", sides);
    return g_strdup_printf("never %s in %u seed%s", sides, count, text_plural(count));
}
