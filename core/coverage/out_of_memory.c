#include "core/coverage/out_of_memory.h"

#include <errno.h>

#include "core/program/allocators.h"
#include "core/program/conditions.h"
#include "core/reach/sweep.h"

/* How far an error path is followed to its `return`, and a failure up through callers. */
#define ERROR_PATH_BLOCKS_MAX 12
#define CALL_DEPTH_MAX 16

/* What a function returns when an allocation fails, and for nothing that an input decides. */
typedef struct {
    bool is_known;
    int64_t value;
} FailureResult;

struct OutOfMemory {
    const Program *program;
    const uint8_t *marks;
    GHashTable *results; /* a Function's FailureResult */
    unsigned depth;
};

OutOfMemory *out_of_memory_new(const Program *program, const uint8_t *marks)
{
    OutOfMemory *finder = g_new(OutOfMemory, 1);
    *finder = (OutOfMemory){program, marks, g_hash_table_new_full(NULL, NULL, NULL, g_free), 0};
    return finder;
}

void out_of_memory_free(OutOfMemory *finder)
{
    g_hash_table_unref(finder->results);
    g_free(finder);
}

static FailureResult result_of_function(OutOfMemory *finder, const Function *function);

static FailureResult result_of_call(OutOfMemory *finder, const Origin *origin)
{
    if (origin->kind != FROM_CALL || origin->is_changed)
        return (FailureResult){0};
    FailureResult result = {0};
    if (origin->call->callee != PROGRAM_NONE)
        result =
            result_of_function(finder, program_function(finder->program, origin->call->callee));
    if (!result.is_known && name_is_allocator(origin->name))
        result = (FailureResult){true, g_str_equal(origin->name, "posix_memalign") ? ENOMEM : 0};
    return result;
}

/* Constants aside, as in `char *p = NULL; if (n) p = malloc(n);`, all origins must agree. */
static FailureResult result_of_calls(OutOfMemory *finder, const GArray *origins)
{
    FailureResult all = {0};
    for (unsigned i = 0; i < origins->len; i++) {
        const Origin *origin = &g_array_index(origins, Origin, i);
        if (origin->kind == FROM_CONSTANT)
            continue;
        FailureResult one = result_of_call(finder, origin);
        if (!one.is_known || (all.is_known && all.value != one.value))
            return (FailureResult){0};
        all = one;
    }
    return all;
}

/* The value with which the branch takes this side after a failure. */
static FailureResult failure_at(OutOfMemory *finder, const Edge *side)
{
    const ModelCondition *condition = program_condition(finder->program, side->from);
    if (!condition || !(condition->flags & CONDITION_HAS_CONSTANT))
        return (FailureResult){0};
    g_autoptr(GArray) origins = program_origins(finder->program, side->from, USE_TESTED);
    FailureResult tested = result_of_calls(finder, origins);
    tested.is_known &= condition_side_for(condition, (uint64_t)tested.value) == side->kind;
    return tested;
}

/* What is returned soon after a side is taken. Where that is a variable, it is taken for the one
 * that was tested and has the value `tested`. */
static FailureResult result_after(const OutOfMemory *finder, const Edge *side, FailureResult tested)
{
    const Block *block = program_block(finder->program, side->to);
    for (unsigned i = 0; i < ERROR_PATH_BLOCKS_MAX; i++) {
        g_autoptr(GArray) origins = program_origins(finder->program, block->index, USE_RETURNED);
        const Origin *only = origins->len == 1 ? &g_array_index(origins, Origin, 0) : NULL;
        if (only && only->kind == FROM_CONSTANT && !only->is_changed)
            return (FailureResult){true, only->number};
        if (origins->len > 0)
            return tested;
        if (block->n_successors == 0)
            break;
        block = program_block(finder->program, block->successors[0].to);
    }
    return (FailureResult){0};
}

/* Tests of parameters and fields are mostly against misuse and overflow. */
static bool tests_data(const Program *program, uint32_t block)
{
    g_autoptr(GArray) origins = program_origins(program, block, USE_TESTED);
    for (unsigned i = 0; i < origins->len; i++) {
        const Origin *origin = &g_array_index(origins, Origin, i);
        if (origin->kind == FROM_ELSEWHERE || (origin->kind == FROM_CALL && !origin->is_changed))
            return true;
    }
    return false;
}

static bool returns_for_bad_data(OutOfMemory *finder, const Block *block, int64_t value)
{
    for (uint32_t i = 0; block->end == BLOCK_BRANCHES && i < block->n_successors; i++) {
        const Edge *side = &block->successors[i];
        if (finder->marks[side->to] & MARKS_STOP || failure_at(finder, side).is_known)
            continue;
        FailureResult result = result_after(finder, side, (FailureResult){0});
        if (result.is_known && result.value == value && tests_data(finder->program, block->index))
            return true;
    }
    return false;
}

static FailureResult result_of_block(OutOfMemory *finder, const Block *block)
{
    for (uint32_t i = 0; block->end == BLOCK_BRANCHES && i < block->n_successors; i++) {
        FailureResult tested = failure_at(finder, &block->successors[i]);
        if (tested.is_known)
            return result_after(finder, &block->successors[i], tested);
    }
    g_autoptr(GArray) returned = program_origins(finder->program, block->index, USE_RETURNED);
    return result_of_calls(finder, returned);
}

static FailureResult examine(OutOfMemory *finder, const Function *function)
{
    const Block *blocks = program_block(finder->program, function->first_block);
    const uint8_t *marks = finder->marks + function->first_block;
    FailureResult result = {0};
    for (uint32_t i = 0; i < function->n_blocks && !result.is_known; i++) {
        if (marks[i] & MARKS_STOP)
            result = result_of_block(finder, &blocks[i]);
    }
    for (uint32_t i = 0; i < function->n_blocks && result.is_known; i++) {
        if (marks[i] & MARKS_STOP)
            result.is_known = !returns_for_bad_data(finder, &blocks[i], result.value);
    }
    return result;
}

static FailureResult result_of_function(OutOfMemory *finder, const Function *function)
{
    FailureResult *result = g_hash_table_lookup(finder->results, function);
    if (result || finder->depth == CALL_DEPTH_MAX)
        return result ? *result : (FailureResult){0};
    /* It is in the table from the start, for the sake of recursion. */
    result = g_new0(FailureResult, 1);
    g_hash_table_insert(finder->results, (void *)function, result);
    finder->depth++;
    *result = examine(finder, function);
    finder->depth--;
    return *result;
}

bool out_of_memory_leads_to(OutOfMemory *finder, const Edge *side)
{
    return failure_at(finder, side).is_known;
}
