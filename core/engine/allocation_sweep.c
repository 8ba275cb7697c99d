#include "core/engine/allocation_sweep.h"

#include <stdint.h>

/* How a failure is cleaned up depends on what has been built by then, so no site is ever done. */
#define TRIES_A_SITE 4U
#define TRIES_A_SEED 24U

struct AllocationSweep {
    GHashTable *tries; /* by site */
    GRand *random;
};

typedef struct {
    unsigned number;
    uint32_t site;
    unsigned earlier_tries; /* at its site, if all before it are tried */
    uint32_t lot;
} Choice;

AllocationSweep *allocation_sweep_new(void)
{
    AllocationSweep *sweep = g_new(AllocationSweep, 1);
    *sweep = (AllocationSweep){g_hash_table_new(NULL, NULL), g_rand_new_with_seed(1)};
    return sweep;
}

void allocation_sweep_free(AllocationSweep *sweep)
{
    g_hash_table_unref(sweep->tries);
    g_rand_free(sweep->random);
    g_free(sweep);
}

static unsigned count_of(GHashTable *counts, uint32_t site)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(counts, GUINT_TO_POINTER(site)));
}

static void add_one(GHashTable *counts, uint32_t site)
{
    g_hash_table_insert(counts, GUINT_TO_POINTER(site),
                        GUINT_TO_POINTER(count_of(counts, site) + 1));
}

static int compare_choices(const void *left, const void *right)
{
    const Choice *a = left, *b = right;
    if (a->earlier_tries != b->earlier_tries)
        return a->earlier_tries < b->earlier_tries ? -1 : 1;
    return (a->lot > b->lot) - (a->lot < b->lot);
}

static GArray *rank_choices(AllocationSweep *sweep, const GArray *sites)
{
    GArray *choices = g_array_sized_new(false, false, sizeof(Choice), sites->len);
    for (unsigned i = 0; i < sites->len; i++) {
        Choice choice = {i + 1, g_array_index(sites, uint32_t, i), 0, g_rand_int(sweep->random)};
        g_array_append_val(choices, choice);
    }
    g_array_sort(choices, compare_choices);
    g_autoptr(GHashTable) in_seed = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < choices->len; i++) {
        Choice *choice = &g_array_index(choices, Choice, i);
        choice->earlier_tries =
            count_of(sweep->tries, choice->site) + count_of(in_seed, choice->site);
        add_one(in_seed, choice->site);
    }
    g_array_sort(choices, compare_choices);
    return choices;
}

GArray *allocation_sweep_choose(AllocationSweep *sweep, const GArray *sites, bool *has_new_site)
{
    g_autoptr(GArray) choices = rank_choices(sweep, sites);
    *has_new_site = choices->len > 0 && g_array_index(choices, Choice, 0).earlier_tries == 0;
    GArray *numbers = g_array_new(false, false, sizeof(unsigned));
    for (unsigned i = 0; i < choices->len; i++) {
        const Choice *choice = &g_array_index(choices, Choice, i);
        if (i >= TRIES_A_SEED && choice->earlier_tries >= TRIES_A_SITE)
            break;
        g_array_append_val(numbers, choice->number);
        add_one(sweep->tries, choice->site);
    }
    return numbers;
}
