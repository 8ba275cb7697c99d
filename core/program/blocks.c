#include "core/program/blocks.h"

#include <stdlib.h>
#include <string.h>

bool blocks_equal(const GArray *a, const GArray *b)
{
    return a->len == b->len &&
           (!a->len || memcmp(a->data, b->data, a->len * sizeof(uint32_t)) == 0);
}

GArray *blocks_without(const GArray *blocks, const GArray *known)
{
    GArray *rest = g_array_new(false, false, sizeof(uint32_t));
    for (unsigned i = 0, j = 0; i < blocks->len; i++) {
        uint32_t block = g_array_index(blocks, uint32_t, i);
        while (j < known->len && g_array_index(known, uint32_t, j) < block)
            j++;
        if (j == known->len || g_array_index(known, uint32_t, j) != block)
            g_array_append_val(rest, block);
    }
    return rest;
}

GArray *blocks_union(const GArray *a, const GArray *b)
{
    GArray *both = g_array_sized_new(false, false, sizeof(uint32_t), MAX(a->len, b->len));
    for (unsigned i = 0, j = 0; i < a->len || j < b->len;) {
        uint32_t left = i < a->len ? g_array_index(a, uint32_t, i) : UINT32_MAX;
        uint32_t right = j < b->len ? g_array_index(b, uint32_t, j) : UINT32_MAX;
        uint32_t least = MIN(left, right);
        g_array_append_val(both, least);
        i += left == least;
        j += right == least;
    }
    return both;
}

static int compare_blocks(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

bool blocks_contain(const GArray *blocks, uint32_t block)
{
    return blocks->len > 0 &&
           bsearch(&block, blocks->data, blocks->len, sizeof block, compare_blocks);
}

void blocks_sort(GArray *blocks)
{
    g_array_sort(blocks, compare_blocks);
}
