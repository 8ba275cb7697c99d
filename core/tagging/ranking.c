#include "core/tagging/ranking.h"

#include "core/args/lang/paths.h"
#include "core/base/strings.h"
#include "core/base/text.h"
#include "core/reach/closure.h"
#include "core/tagging/words.h"

#include <math.h>

/* Points of the score. Sizes count by their logarithm, so that what a function is for outweighs
 * how large it is. */
#define FOR_PUBLIC 24
#define FOR_INTERNAL 14
#define FOR_BYTES 4
#define FOR_PARSER 4
#define FOR_CALLED 4
#define FOR_DOUBLED_BLOCKS 1.5
#define FOR_DOUBLED_PRIORITY 0.5
#define MOST_FOR_PRIORITY 10
#define FOR_EXEMPT (-40)

/* JSON's readers hold integers exactly up to here. */
#define MAX_PRIORITY (((uint64_t)1 << 53) - 1)

struct Ranking {
    const Survey *survey;
    uint32_t length;
    Rank *ranks; /* by function */
    const Rank **order;
};

/* A function whose priority is being added up, and the call site that it has come to. */
typedef struct {
    const Function *function;
    uint32_t block;
    uint32_t call;
    uint64_t sum;
} Visit;

static const CallSite *current_call(const Program *program, Visit *visit)
{
    for (; visit->block < visit->function->n_blocks; visit->block++, visit->call = 0) {
        const Block *block = program_block(program, visit->function->first_block + visit->block);
        if (visit->call < block->n_calls)
            return &block->calls[visit->call];
    }
    return NULL;
}

static void begin_visit(GArray *stack, bool *begun, const Function *function)
{
    Visit visit = {function, .sum = (uint64_t)function->n_dereferences + function->n_memory_calls};
    begun[function->index] = true;
    g_array_append_val(stack, visit);
}

/* A function's priority is 0 until its visit ends, so a recursive call adds nothing. The stack is
 * its own, since a chain of calls can be as long as the program. */
static void add_up_priorities(Ranking *ranking, const Program *program)
{
    g_autofree bool *begun = g_new0(bool, ranking->length + 1);
    g_autoptr(GArray) stack = g_array_new(FALSE, FALSE, sizeof(Visit));
    for (uint32_t root = 0; root < ranking->length; root++) {
        if (!begun[root])
            begin_visit(stack, begun, program_function(program, root));
        while (stack->len) {
            Visit *visit = &g_array_index(stack, Visit, stack->len - 1);
            const CallSite *call = current_call(program, visit);
            if (!call) {
                ranking->ranks[visit->function->index].priority = visit->sum;
                g_array_set_size(stack, stack->len - 1);
            } else if (call->callee != PROGRAM_NONE && !begun[call->callee]) {
                begin_visit(stack, begun, program_function(program, call->callee));
            } else {
                uint64_t more =
                    call->callee == PROGRAM_NONE ? 0 : ranking->ranks[call->callee].priority;
                visit->sum = MIN(visit->sum + more, MAX_PRIORITY);
                visit->call++;
            }
        }
    }
}

static bool points_at_bytes(const Type *type)
{
    if (type->kind != TYPE_POINTER)
        return false;
    const Type *target = type->target;
    return (target->kind == TYPE_INT && target->size == 1) ||
           (target->kind == TYPE_VOID && target->is_const) || type_is_stream(type);
}

static bool leads_to_bytes(const Type *type)
{
    if (type->kind != TYPE_POINTER)
        return false;
    const Type *target = type->target;
    for (size_t i = 0; target->kind == TYPE_STRUCT && i < target->n_fields; i++) {
        const Field *member = &target->fields[i];
        if ((points_at_bytes(member->type) || member->type->kind == TYPE_UNION) &&
            (words_of_variable(member->name) & HINT_INPUT))
            return true;
    }
    return points_at_bytes(type) || points_at_bytes(target);
}

static bool takes_bytes(const Signature *signature)
{
    for (size_t i = 0; signature && i < signature->n_params; i++) {
        if (leads_to_bytes(signature->params[i].type))
            return true;
    }
    return false;
}

static double for_role(const Function *function)
{
    if (function->is_public)
        return FOR_PUBLIC;
    if (function->is_library)
        return FOR_INTERNAL;
    return 0;
}

static const char *describe_role(const Function *function)
{
    if (function->is_public)
        return "a public entry point of the library";
    if (function->is_library)
        return "internal to the library";
    return "host or test code";
}

static double for_blocks(const Rank *rank)
{
    return FOR_DOUBLED_BLOCKS * log2(MAX(rank->blocks, 1));
}

static double for_priority(const Rank *rank)
{
    return MIN(FOR_DOUBLED_PRIORITY * log2(1 + (double)rank->priority), MOST_FOR_PRIORITY);
}

static double score(const Rank *rank)
{
    return for_role(rank->function) + for_blocks(rank) + for_priority(rank) +
           FOR_BYTES * rank->takes_bytes + FOR_PARSER * rank->is_parser +
           FOR_CALLED * (rank->calls > 0) + FOR_EXEMPT * (rank->function->exempt != NULL);
}

static int compare_ranks(const void *a, const void *b)
{
    const Rank *x = *(const Rank *const *)a, *y = *(const Rank *const *)b;
    if (x->score != y->score)
        return x->score > y->score ? -1 : 1;
    return x->function->index < y->function->index ? -1 : 1;
}

Ranking *ranking_new(const Program *program, const Survey *survey)
{
    uint32_t length = program_n_functions(program);
    Ranking *ranking = g_new(Ranking, 1);
    *ranking = (Ranking){survey, length, g_new0(Rank, length + 1), g_new(const Rank *, length + 1)};
    add_up_priorities(ranking, program);

    g_autofree ClosureSize *sizes =
        closure_sizes(program, survey ? survey_indirect_calls(survey) : NULL);
    for (uint32_t i = 0; i < length; i++) {
        Rank *rank = &ranking->ranks[i];
        rank->function = program_function(program, i);
        rank->blocks = sizes[i].blocks;
        rank->calls = survey ? survey_calls(survey, i) : 0;
        rank->takes_bytes = takes_bytes(program_signature(program, rank->function));
        rank->is_parser =
            rank->takes_bytes && (words_of_function(rank->function->name) & VERB_PARSE);
        rank->score = score(rank);
        ranking->order[i] = rank;
    }
    qsort(ranking->order, length, sizeof *ranking->order, compare_ranks);
    for (uint32_t i = 0; i < length; i++)
        ranking->ranks[ranking->order[i]->function->index].position = i;
    return ranking;
}

void ranking_free(Ranking *ranking)
{
    if (!ranking)
        return;
    g_free(ranking->ranks);
    g_free(ranking->order);
    g_free(ranking);
}

uint32_t ranking_length(const Ranking *ranking)
{
    return ranking->length;
}

const Rank *ranking_at(const Ranking *ranking, uint32_t position)
{
    return ranking->order[position];
}

const Rank *ranking_of(const Ranking *ranking, uint32_t function)
{
    return &ranking->ranks[function];
}

char **ranking_explain(const Ranking *ranking, uint32_t function)
{
    const Rank *rank = ranking_of(ranking, function);
    const Function *own = rank->function;
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    strings_add_format(lines, "%+5.1f  %s", for_role(own), describe_role(own));
    strings_add_format(lines, "%+5.1f  reaches %u blocks, %u of them its own", for_blocks(rank),
                       rank->blocks, own->n_blocks);
    strings_add_format(lines,
                       "%+5.1f  priority %" G_GUINT64_FORMAT
                       ": %u dereference%s, %u memory call%s, the rest in callees",
                       for_priority(rank), rank->priority, own->n_dereferences,
                       text_plural(own->n_dereferences), own->n_memory_calls,
                       text_plural(own->n_memory_calls));
    if (rank->takes_bytes)
        strings_add_format(lines, "%+5.1f  takes bytes", (double)FOR_BYTES);
    if (rank->is_parser)
        strings_add_format(lines, "%+5.1f  is named like a parser", (double)FOR_PARSER);
    if (rank->calls)
        strings_add_format(lines, "%+5.1f  hosts call it: %" G_GUINT64_FORMAT " in all",
                           (double)FOR_CALLED, rank->calls);
    else if (ranking->survey)
        strings_add_format(lines, "%+5.1f  no host calls it", 0.0);
    if (own->exempt)
        strings_add_format(lines, "%+5.1f  cannot be a point: %s", (double)FOR_EXEMPT, own->exempt);
    return g_strv_builder_end(lines);
}
