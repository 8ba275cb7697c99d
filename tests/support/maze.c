#include "tests/support/maze.h"

#include "core/base/hash.h"
#include "core/program/blocks.h"
#include "tests/support/sketch.h"

#include <string.h>

uint32_t maze_block(const Program *program, const char *description, const char *label)
{
    g_auto(GStrv) lines = g_strsplit(description, "\n", -1);
    for (uint32_t block = 0; block < program_n_blocks(program); block++) {
        const char *line = g_strchug(lines[program_block(program, block)->line - 1]);
        if (strcspn(line, " ") == strlen(label) && g_str_has_prefix(line, label))
            return block;
    }
    g_error("no block %s", label);
}

GArray *maze_blocks(const Program *program, const char *description, const char *labels)
{
    g_auto(GStrv) names = g_strsplit(labels, " ", -1);
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    for (char **name = names; *name; name++) {
        uint32_t block = maze_block(program, description, *name);
        g_array_append_val(blocks, block);
    }
    blocks_sort(blocks);
    return blocks;
}

static unsigned roll(GRand *random, unsigned sides)
{
    return g_rand_int_range(random, 0, (int)sides);
}

static void describe_successors(GString *text, GRand *random, unsigned block, unsigned n_blocks)
{
    unsigned kind = roll(random, 20), left = n_blocks - block - 1;
    if (!left)
        return;
    g_string_append_printf(text, " -> b%u", block + 1);
    if (kind == 0 && block > 0)
        g_string_append_printf(text, " b%u", 1 + roll(random, block));
    unsigned forward = kind == 1 ? 4 : kind > 1 && kind < 12;
    for (unsigned i = 0; i < forward; i++)
        g_string_append_printf(text, " b%u", block + 1 + roll(random, MIN(left, 6)));
}

/* Each function is called by one a little way up a tree, and by a few others anywhere. */
static void describe_call(GString *text, GRand *random, unsigned function, unsigned n_functions)
{
    unsigned kind = roll(random, 100), child = 2 * function + 1 + roll(random, 2);
    if (kind < 35 && child < n_functions)
        g_string_append_printf(text, " calls f%u", child);
    else if (kind >= 90)
        g_string_append_printf(text, " calls f%u", function + roll(random, n_functions - function));
    else if (kind == 89)
        g_string_append_printf(text, " calls f%u", roll(random, n_functions));
}

Program *maze_random(GRand *random, unsigned n_functions, unsigned mean_blocks)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned function = 0; function < n_functions; function++) {
        unsigned n_blocks = mean_blocks / 2 + roll(random, mean_blocks + 1);
        g_string_append_printf(text, "function f%u\n", function);
        for (unsigned block = 0; block < n_blocks; block++) {
            g_string_append_printf(text, "  b%u", block);
            describe_successors(text, random, block, n_blocks);
            describe_call(text, random, function, n_functions);
            g_string_append_c(text, '\n');
        }
    }
    return sketch_program(text->str);
}

static uint32_t choose_side(GRand *random, const Block *block)
{
    const Edge *side = &block->successors[roll(random, block->n_successors)];
    bool hard =
        side == block->successors && hash_bytes(0, &block->index, sizeof block->index) % 3 == 0;
    return hard ? block->successors[block->n_successors - 1].to : side->to;
}

GArray *maze_walk(GRand *random, const Program *program, uint32_t function, unsigned most)
{
    g_autofree bool *seen = g_new0(bool, program_n_blocks(program));
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    GArray *blocks = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    g_array_append_vals(pending, &program_function(program, function)->first_block, 1);
    while (pending->len && blocks->len < most) {
        unsigned pick = roll(random, pending->len);
        const Block *block = program_block(program, g_array_index(pending, uint32_t, pick));
        g_array_remove_index_fast(pending, pick);
        if (seen[block->index])
            continue;
        seen[block->index] = true;
        g_array_append_vals(blocks, &block->index, 1);
        if (block->n_successors) {
            uint32_t next = choose_side(random, block);
            next = seen[next] ? block->successors[0].to : next;
            g_array_append_val(pending, next);
        }
        for (uint32_t i = 0; i < block->n_calls; i++)
            g_array_append_vals(pending,
                                &program_function(program, block->calls[i].callee)->first_block, 1);
    }
    blocks_sort(blocks);
    return blocks;
}
