#include "core/coverage/blockers.h"

#include "core/base/files.h"
#include "core/coverage/execution_set.h"

#include <inttypes.h>
#include <string.h>

/* A large switch is described by its first few sides. */
#define MAX_SIDES_NAMED 4

static void blocker_free(void *data)
{
    Blocker *blocker = data;
    g_array_unref(blocker->sides);
    g_array_unref(blocker->seeds);
    g_free(blocker);
}

/* NULL if all sides of the block have been taken. */
static Blocker *blocker_new(const ExecutionSet *executions, const Block *block)
{
    Blocker *blocker = NULL;
    for (uint32_t i = 0; i < block->n_successors; i++) {
        const Edge *side = &block->successors[i];
        if (executions->marks[side->to] & MARKS_STOP)
            continue;
        if (!blocker) {
            blocker = g_new0(Blocker, 1);
            blocker->block = block->index;
            blocker->function = program_function(executions->graph->program, block->function);
            blocker->line = block->end_line;
            blocker->sides = g_array_new(FALSE, FALSE, sizeof(const Edge *));
            blocker->seeds = g_array_new(FALSE, FALSE, sizeof(int64_t));
        }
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
    if (a->hidden_blocks != b->hidden_blocks)
        return a->hidden_blocks > b->hidden_blocks ? -1 : 1;
    return (a->block > b->block) - (a->block < b->block);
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

GPtrArray *blockers_find(Reach *reach, const char *point, uint32_t limit)
{
    g_autoptr(ExecutionSet) executions = execution_set_new(reach, point);
    GPtrArray *blockers = g_ptr_array_new_with_free_func(blocker_free);
    for (unsigned i = 0; i < executions->run->len; i++) {
        const Block *block =
            program_block(executions->graph->program, g_array_index(executions->run, uint32_t, i));
        Blocker *blocker = NULL;
        if (block_is_conditional(block))
            blocker = blocker_new(executions, block);
        if (blocker)
            g_ptr_array_add(blockers, blocker);
    }

    g_autoptr(Sweep) sweep = sweep_new(executions->graph, executions->marks);
    for (unsigned first = 0; first < blockers->len; first += LANE_COUNT)
        count_hidden(sweep, (Blocker *const *)blockers->pdata + first,
                     MIN(LANE_COUNT, blockers->len - first));
    g_ptr_array_sort(blockers, compare_blockers);

    unsigned kept = blockers->len;
    if (limit)
        kept = MIN(limit, blockers->len);
    while (kept && !((const Blocker *)blockers->pdata[kept - 1])->hidden_blocks)
        kept--;
    g_ptr_array_set_size(blockers, (int)kept);
    list_seeds(blockers, executions);
    return blockers;
}

char *blocker_source(const Blocker *blocker, const Program *program)
{
    g_autofree char *path = g_canonicalize_filename(blocker->function->file, program_root(program));
    g_autofree char *text = files_read(path, NULL, NULL);
    const char *start = blocker->line ? text : NULL;
    for (uint32_t line = 1; start && line < blocker->line; line++) {
        start = strchr(start, '\n');
        if (start)
            start++;
    }
    if (!start)
        return g_strdup("");
    return g_strstrip(g_strdelimit(g_strndup(start, strcspn(start, "\n")), "\t", ' '));
}

static void describe_side(GString *text, const Edge *side)
{
    static const char *const names[] = {
        [EDGE_JUMP] = "jump",           [EDGE_TRUE] = "true",       [EDGE_FALSE] = "false",
        [EDGE_CASE] = "case",           [EDGE_DEFAULT] = "default", [EDGE_COMPUTED] = "goto",
        [EDGE_EXCEPTION] = "exception",
    };
    g_string_append(text, names[side->kind]);
    if (side->kind == EDGE_CASE && side->n_cases)
        g_string_append_printf(text, " %" PRId64 "%s", side->cases[0],
                               side->n_cases > 1 ? "..." : "");
}

char *blocker_describe_sides(const Blocker *blocker)
{
    GString *text = g_string_new(NULL);
    unsigned count = blocker->sides->len;
    unsigned named = count;
    if (count > MAX_SIDES_NAMED)
        named = MAX_SIDES_NAMED - 1;
    for (unsigned i = 0; i < named; i++) {
        g_string_append(text, i ? ", " : "");
        describe_side(text, g_array_index(blocker->sides, const Edge *, i));
    }
    if (named < count)
        g_string_append_printf(text, " and %u more", count - named);
    return g_string_free(text, FALSE);
}
