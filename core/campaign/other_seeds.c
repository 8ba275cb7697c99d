#include "core/campaign/other_seeds.h"

#include "core/args/lang/values.h"
#include "core/store/corpus.h"

#define REST_US 250000

void other_seeds_clear(OtherSeeds *others)
{
    g_queue_clear_full(&others->waiting, (GDestroyNotify)g_bytes_unref);
}

/* The pieces of a stream are joined. */
static GBytes *without_separators(const ArgValue *value)
{
    GByteArray *joined = g_byte_array_new();
    for (size_t at = 0; at < value->size; at += ARG_STREAM_SEPARATOR_SIZE) {
        const uint8_t *piece = value->data + at;
        size_t size = (size_t)(args_find_separator(piece, value->data + value->size) - piece);
        g_byte_array_append(joined, piece, (guint)size);
        at += size;
    }
    return g_byte_array_free_to_bytes(joined);
}

static void read_more(OtherSeeds *others, Store *store, const char *point)
{
    int64_t before = others->last_read;
    g_autoptr(GPtrArray) seeds = corpus_of_other_points(store, point, &others->last_read, NULL);
    if (others->last_read == before)
        others->rests_until_us = g_get_monotonic_time() + REST_US;
    for (unsigned i = 0; seeds && i < seeds->len; i++) {
        g_autoptr(ArgValues) values = arg_values_load(g_bytes_get_data(seeds->pdata[i], NULL),
                                                      g_bytes_get_size(seeds->pdata[i]), NULL);
        ArgValue bytes;
        if (values && arg_values_find_bytes(values, &bytes) && bytes.size > 0)
            g_queue_push_tail(&others->waiting, without_separators(&bytes));
    }
}

GBytes *other_seeds_next(OtherSeeds *others, Store *store, const char *point)
{
    if (others->waiting.length == 0 && g_get_monotonic_time() >= others->rests_until_us)
        read_more(others, store, point);
    return g_queue_pop_head(&others->waiting);
}
