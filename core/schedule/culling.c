#include "core/schedule/culling.h"

#include "core/args/lang/values.h"

/* Up to this time an execution counts as fast. Beyond it, twice the time is like twice the size. */
#define FAST_NANOSECONDS 500000.0

typedef struct {
    Seed *seed;
    double cost;
    unsigned n_features;
} Owner;

struct Culling {
    GHashTable *owners;   /* by Seed */
    GHashTable *by_block; /* the Owner, as in the next one */
    GHashTable *by_count;
};

Culling *culling_new(void)
{
    Culling *culling = g_new(Culling, 1);
    culling->owners = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    culling->by_block = g_hash_table_new(NULL, NULL);
    culling->by_count = g_hash_table_new(NULL, NULL);
    return culling;
}

void culling_free(Culling *culling)
{
    if (!culling)
        return;
    g_hash_table_unref(culling->by_count);
    g_hash_table_unref(culling->by_block);
    g_hash_table_unref(culling->owners);
    g_free(culling);
}

static double cost_of(GBytes *bytes, uint64_t nanoseconds)
{
    const ArgValues *values = g_bytes_get_data(bytes, NULL);
    size_t size = 1;
    for (size_t i = 0; i < arg_values_length(values); i++)
        size += arg_values_at(values, i).size;
    return (double)size * MAX((double)nanoseconds / FAST_NANOSECONDS, 1);
}

static void *key_at(const GArray *features, unsigned index)
{
    return GUINT_TO_POINTER(g_array_index(features, uint32_t, index));
}

static bool would_take(GHashTable *table, const GArray *features, double cost)
{
    for (unsigned i = 0; features && i < features->len; i++) {
        const Owner *present = g_hash_table_lookup(table, key_at(features, i));
        if (!present || cost < present->cost)
            return true;
    }
    return false;
}

bool culling_would_keep(const Culling *culling, GBytes *values, const Features *features)
{
    double cost = cost_of(values, features->nanoseconds);
    return would_take(culling->by_count, features->counts, cost) ||
           would_take(culling->by_block, features->blocks, cost);
}

static void take(GHashTable *table, const GArray *features, Owner *owner, GPtrArray *displaced)
{
    for (unsigned i = 0; features && i < features->len; i++) {
        Owner *present = g_hash_table_lookup(table, key_at(features, i));
        if (present && owner->cost >= present->cost)
            continue;
        g_hash_table_insert(table, key_at(features, i), owner);
        owner->n_features++;
        if (present && --present->n_features == 0)
            g_ptr_array_add(displaced, present->seed);
    }
}

bool culling_add(Culling *culling, Seed *seed, const Features *features, GPtrArray *displaced)
{
    Owner *owner = g_hash_table_lookup(culling->owners, seed);
    if (!owner) {
        owner = g_new0(Owner, 1);
        g_hash_table_insert(culling->owners, seed, owner);
    }
    if (owner->n_features == 0)
        *owner = (Owner){seed, cost_of(seed->values, features->nanoseconds), 0};
    take(culling->by_block, features->blocks, owner, displaced);
    take(culling->by_count, features->counts, owner, displaced);
    return owner->n_features > 0;
}

bool culling_keeps(const Culling *culling, const Seed *seed)
{
    const Owner *owner = g_hash_table_lookup(culling->owners, seed);
    return owner && owner->n_features > 0;
}
