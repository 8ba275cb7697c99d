#include "core/program/check_side.h"

typedef struct {
    const Program *program;
    const RunBy *run_by;
    GPtrArray *branches; /* of const Check: those of the line in its first function */
    bool is_fuzzed;      /* seeds have run more than the hosts */
    bool tests_equality;
} Condition;

static RunBy run_by_of(const Condition *condition, uint32_t block)
{
    return condition->run_by ? condition->run_by[block] : RUN_BY_NONE;
}

static bool is_inside(const Condition *condition, uint32_t block)
{
    for (unsigned i = 0; i < condition->branches->len; i++) {
        if (((const Check *)condition->branches->pdata[i])->block == block)
            return true;
    }
    return false;
}

static void visit(GArray *queue, bool *seen, uint32_t block)
{
    if (!seen[block])
        g_array_append_val(queue, block);
    seen[block] = true;
}

/* With those of callees, but not those that only another pass through the line leads to. */
static unsigned count_blocks_behind(const Condition *condition, uint32_t first)
{
    const Program *program = condition->program;
    g_autofree bool *seen = g_new0(bool, program_n_blocks(program));
    g_autoptr(GArray) queue = g_array_new(false, false, sizeof(uint32_t));
    visit(queue, seen, first);
    for (unsigned i = 0; i < queue->len; i++) {
        const Block *block = program_block(program, g_array_index(queue, uint32_t, i));
        if (is_inside(condition, block->index))
            continue;
        for (uint32_t j = 0; j < block->n_successors; j++)
            visit(queue, seen, block->successors[j].to);
        for (uint32_t j = 0; j < block->n_calls; j++) {
            if (block->calls[j].callee != PROGRAM_NONE)
                visit(queue, seen, program_function(program, block->calls[j].callee)->first_block);
        }
    }
    return queue->len;
}

/* The higher, the likelier it is the way out that the user wants. */
static uint64_t rate_exit(const Condition *condition, const Check *branch, const Edge *side)
{
    RunBy run_by = run_by_of(condition, side->to);
    uint64_t reason = 0;
    if (condition->is_fuzzed && run_by == RUN_BY_NONE)
        reason = 4;
    else if (condition->is_fuzzed && run_by == RUN_BY_HOST)
        reason = 2;
    if (branch->if_equal == side->kind)
        reason++;
    return reason << 32 | count_blocks_behind(condition, side->to);
}

static uint32_t choose_exit(const Condition *condition)
{
    uint32_t best = PROGRAM_NONE;
    uint64_t best_rating = 0;
    for (unsigned i = 0; i < condition->branches->len; i++) {
        const Check *branch = condition->branches->pdata[i];
        const Block *block = program_block(condition->program, branch->block);
        for (uint32_t j = 0; j < block->n_successors; j++) {
            const Edge *side = &block->successors[j];
            uint64_t rating =
                is_inside(condition, side->to) ? 0 : rate_exit(condition, branch, side);
            if (rating > best_rating) {
                best = side->to;
                best_rating = rating;
            }
        }
    }
    return best;
}

/* Within the line, and only forwards. */
static bool leads_to(const Condition *condition, const Edge *side, uint32_t way_out)
{
    if (side->to == way_out)
        return true;
    if (side->to <= side->from || !is_inside(condition, side->to))
        return false;
    const Block *next = program_block(condition->program, side->to);
    for (uint32_t i = 0; i < next->n_successors; i++) {
        if (leads_to(condition, &next->successors[i], way_out))
            return true;
    }
    return false;
}

/* As `size >= 4` is in `size >= 4 && tag(data) == MAGIC`. Forcing it would only cause crashes. */
static bool is_guard(const Condition *condition, const Check *branch, const Edge *side,
                     uint32_t way_out)
{
    if (side->to == way_out)
        return false;
    if (condition->run_by && run_by_of(condition, way_out) == RUN_BY_NONE)
        return run_by_of(condition, side->to) != RUN_BY_NONE;
    return condition->tests_equality && branch->if_equal == EDGE_JUMP;
}

static const char *choose_word(const Condition *condition, const Check *branch, uint32_t way_out)
{
    const Edge *sides = program_block(condition->program, branch->block)->successors;
    bool first_leads = leads_to(condition, &sides[0], way_out);
    if (first_leads == leads_to(condition, &sides[1], way_out))
        return "any";
    const Edge *side = first_leads ? &sides[0] : &sides[1];
    if (is_guard(condition, branch, side, way_out))
        return "any";
    return side->kind == EDGE_TRUE ? "true" : "false";
}

static bool seeds_have_gained(const Program *program, const RunBy *run_by)
{
    for (uint32_t i = 0; run_by && i < program_n_blocks(program); i++) {
        if (run_by[i] == RUN_BY_SEED)
            return true;
    }
    return false;
}

char *check_side_choose(const CheckLine *line, const RunBy *run_by)
{
    g_autoptr(GPtrArray) branches = g_ptr_array_new();
    Condition condition = {line->program, run_by, .branches = branches};
    const Function *function = program_check_function(line->program, line->checks->pdata[0]);
    for (unsigned i = 0; i < line->checks->len; i++) {
        const Check *check = line->checks->pdata[i];
        if (check->kind != CHECK_BRANCH || program_check_function(line->program, check) != function)
            continue;
        g_ptr_array_add(branches, (void *)check);
        condition.tests_equality |= check->if_equal != EDGE_JUMP;
    }
    if (branches->len == 0)
        return g_strdup("equal");
    condition.is_fuzzed = seeds_have_gained(line->program, run_by) &&
                          run_by_of(&condition, ((const Check *)branches->pdata[0])->block);
    uint32_t way_out = choose_exit(&condition);
    GString *words = g_string_new(NULL);
    for (unsigned i = 0; i < branches->len; i++)
        g_string_append_printf(words, "%s%s", i ? " " : "",
                               choose_word(&condition, branches->pdata[i], way_out));
    return g_string_free(words, false);
}
