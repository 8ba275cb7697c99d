#include "core/host/recorded_file.h"

#include "core/args/lang/values.h"
#include "core/base/hash.h"
#include "core/host/cache.h"
#include "core/program/blocks.h"

#define CALL_TYPE "(uayayayaybbttuubayay)"
#define CALL_FORMAT "(u^ay^ay^ay@aybbttuub^ay@ay)"

/* A block is a function's id and an offset, as each new program numbers the blocks anew. */
#define FILE_TYPE "(a" CALL_TYPE "aaya(tu)tt)"

char *recorded_file_path(const Point *point, const Host *host)
{
    uint64_t stamp = target_host_stamp(point->target, host);
    if (target_driver(point->target, point->name))
        stamp = target_stamp(point->target);
    return g_strdup_printf("%s/calls-%016" G_GINT64_MODIFIER "x",
                           workspace_records_folder(target_workspace(point->target)),
                           hash_bytes(point->digest, &stamp, sizeof stamp));
}

static GVariant *values_to_variant(GBytes *values)
{
    return g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, values, true);
}

/* Consumes the variant. */
static GBytes *values_from_variant(GVariant *variant)
{
    ArgValues *values =
        arg_values_load(g_variant_get_data(variant), g_variant_get_size(variant), NULL);
    g_variant_unref(variant);
    return values ? g_bytes_new_take(values, arg_values_size(values)) : NULL;
}

static void save_call(GVariantBuilder *calls, const RankedCall *ranked)
{
    const HostCall *call = ranked->call;
    GVariant *after =
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, &call->after, sizeof call->after, 1);
    g_variant_builder_add(calls, CALL_FORMAT, ranked->rank, call->key, call->host, call->stack,
                          values_to_variant(call->values), call->threaded, call->inlined,
                          call->stack_hash, call->values_hash, call->ordinal, call->repeat,
                          call->input != NULL, call->input ? call->input : "", after);
}

void recorded_file_save(const RecordedCalls *recorded, const Program *program, const char *path)
{
    GVariantBuilder calls;
    GVariantBuilder seeds;
    GVariantBuilder blocks;
    g_variant_builder_init(&calls, G_VARIANT_TYPE("a" CALL_TYPE));
    g_variant_builder_init(&seeds, G_VARIANT_TYPE("aay"));
    g_variant_builder_init(&blocks, G_VARIANT_TYPE("a(tu)"));
    for (unsigned i = 0; i < recorded->calls->len; i++)
        save_call(&calls, recorded->calls->pdata[i]);
    for (unsigned i = 0; i < recorded->seeds->len; i++)
        g_variant_builder_add_value(&seeds, values_to_variant(recorded->seeds->pdata[i]));
    for (unsigned i = 0; i < recorded->blocks->len; i++) {
        uint32_t block = g_array_index(recorded->blocks, uint32_t, i);
        const Function *function =
            program_function(program, program_block(program, block)->function);
        g_variant_builder_add(&blocks, "(tu)", function->id, block - function->first_block);
    }
    cache_write(path,
                g_variant_new(FILE_TYPE, &calls, &seeds, &blocks, recorded->n_calls,
                              recorded->n_unreadable),
                NULL);
}

static bool load_calls(RecordedCalls *recorded, GVariantIter *calls)
{
    HostCall call = {0};
    uint32_t rank;
    GVariant *values;
    GVariant *after;
    gboolean threaded;
    gboolean inlined;
    gboolean is_input;
    while (g_variant_iter_next(calls, CALL_FORMAT, &rank, &call.key, &call.host, &call.stack,
                               &values, &threaded, &inlined, &call.stack_hash, &call.values_hash,
                               &call.ordinal, &call.repeat, &is_input, &call.input, &after)) {
        call.values = values_from_variant(values);
        call.threaded = threaded;
        call.inlined = inlined;
        if (!is_input)
            g_clear_pointer(&call.input, g_free);
        if (g_variant_get_size(after) == sizeof call.after)
            g_variant_store(after, &call.after);
        g_variant_unref(after);
        RankedCall ranked = {g_memdup2(&call, sizeof call), rank};
        g_ptr_array_add(recorded->calls, g_memdup2(&ranked, sizeof ranked));
        if (!call.values)
            return false;
    }
    return true;
}

static void load_blocks(RecordedCalls *recorded, const Program *program, GVariantIter *blocks)
{
    uint64_t id;
    uint32_t offset;
    while (g_variant_iter_next(blocks, "(tu)", &id, &offset)) {
        const Function *function = program_find_id(program, id);
        if (!function || offset >= function->n_blocks)
            continue;
        uint32_t block = function->first_block + offset;
        g_array_append_val(recorded->blocks, block);
    }
    blocks_sort(recorded->blocks);
}

bool recorded_file_load(RecordedCalls *recorded, const Program *program, const char *path)
{
    g_autoptr(GVariant) kept = cache_read(path, FILE_TYPE);
    if (!kept)
        return false;
    g_autoptr(GVariantIter) calls = NULL;
    g_autoptr(GVariantIter) seeds = NULL;
    g_autoptr(GVariantIter) blocks = NULL;
    g_variant_get(kept, FILE_TYPE, &calls, &seeds, &blocks, &recorded->n_calls,
                  &recorded->n_unreadable);
    for (GVariant *seed; (seed = g_variant_iter_next_value(seeds));) {
        g_autoptr(GBytes) values = values_from_variant(seed);
        if (values)
            recorded_calls_add_seed(recorded, values);
    }
    load_blocks(recorded, program, blocks);
    return load_calls(recorded, calls);
}
