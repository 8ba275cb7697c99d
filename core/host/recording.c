#include "core/host/recording.h"

#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/syntax.h"
#include "core/host/cache.h"
#include "core/host/host_choice.h"
#include "core/host/recorder.h"

#define CALLS_MAX 256

#define CALL_TYPE "(ayayayaybbttuubayay)"
#define CALL_FORMAT "(^ay^ay^ay@aybbttuub^ay@ay)"
#define RECORDING_TYPE "(a" CALL_TYPE "aayaut)"

static Recording *recording_make(void)
{
    Recording *recording = g_atomic_rc_box_new0(Recording);
    recording->calls = g_ptr_array_new_with_free_func((GDestroyNotify)host_call_free);
    recording->seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    recording->blocks = g_array_new(false, false, sizeof(uint32_t));
    return recording;
}

Recording *recording_ref(Recording *recording)
{
    return g_atomic_rc_box_acquire(recording);
}

static void recording_clear(void *data)
{
    Recording *recording = data;
    g_ptr_array_unref(recording->calls);
    g_ptr_array_unref(recording->seeds);
    g_array_unref(recording->blocks);
}

void recording_unref(Recording *recording)
{
    if (recording)
        g_atomic_rc_box_release_full(recording, recording_clear);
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

static void save(const Recording *recording, const char *path)
{
    GVariantBuilder calls;
    GVariantBuilder seeds;
    g_variant_builder_init(&calls, G_VARIANT_TYPE("a" CALL_TYPE));
    g_variant_builder_init(&seeds, G_VARIANT_TYPE("aay"));
    for (unsigned i = 0; i < recording->calls->len; i++) {
        const HostCall *call = recording->calls->pdata[i];
        GVariant *after =
            g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, &call->after, sizeof call->after, 1);
        g_variant_builder_add(&calls, CALL_FORMAT, call->key, call->host, call->stack,
                              values_to_variant(call->values), call->threaded, call->inlined,
                              call->stack_hash, call->values_hash, call->ordinal, call->repeat,
                              call->input != NULL, call->input ? call->input : "", after);
    }
    for (unsigned i = 0; i < recording->seeds->len; i++)
        g_variant_builder_add_value(&seeds, values_to_variant(recording->seeds->pdata[i]));
    GVariant *blocks = g_variant_new_fixed_array(G_VARIANT_TYPE_UINT32, recording->blocks->data,
                                                 recording->blocks->len, sizeof(uint32_t));
    cache_write(
        path, g_variant_new("(a" CALL_TYPE "aay@aut)", &calls, &seeds, blocks, recording->n_calls),
        NULL);
}

static bool load_calls(Recording *recording, GVariantIter *calls)
{
    HostCall call = {0};
    GVariant *values;
    GVariant *after;
    gboolean threaded;
    gboolean inlined;
    gboolean is_input;
    while (g_variant_iter_next(calls, CALL_FORMAT, &call.key, &call.host, &call.stack, &values,
                               &threaded, &inlined, &call.stack_hash, &call.values_hash,
                               &call.ordinal, &call.repeat, &is_input, &call.input, &after)) {
        call.values = values_from_variant(values);
        call.threaded = threaded;
        call.inlined = inlined;
        if (!is_input)
            g_clear_pointer(&call.input, g_free);
        if (g_variant_get_size(after) == sizeof call.after)
            g_variant_store(after, &call.after);
        g_variant_unref(after);
        g_ptr_array_add(recording->calls, g_memdup2(&call, sizeof call));
        if (!call.values)
            return false;
    }
    return recording->calls->len > 0;
}

static Recording *load(const Point *point, const char *path)
{
    g_autoptr(GVariant) kept = cache_read(path, RECORDING_TYPE);
    if (!kept)
        return NULL;
    g_autoptr(Recording) recording = recording_make();
    g_autoptr(GVariantIter) calls = NULL;
    g_autoptr(GVariantIter) seeds = NULL;
    g_autoptr(GVariantIter) blocks = NULL;
    g_variant_get(kept, RECORDING_TYPE, &calls, &seeds, &blocks, &recording->n_calls);
    for (GVariant *seed; (seed = g_variant_iter_next_value(seeds));) {
        GBytes *values = values_from_variant(seed);
        if (values)
            g_ptr_array_add(recording->seeds, values);
    }
    for (uint32_t block; g_variant_iter_next(blocks, "u", &block);) {
        if (block < program_n_blocks(target_program(point->target)))
            g_array_append_val(recording->blocks, block);
    }
    return load_calls(recording, calls) ? g_steal_pointer(&recording) : NULL;
}

static int compare_ranks(const void *a, const void *b)
{
    uint32_t left = (*(const RankedCall *const *)a)->rank;
    uint32_t right = (*(const RankedCall *const *)b)->rank;
    return (left > right) - (left < right);
}

static void explain_no_call(const Point *point, const RecordedCalls *recorded, GError **error)
{
    if (arg_spec_is_input(point->spec))
        error_set(error, VIVO_ERROR_USAGE,
                  "%s: no host opens a file for reading, or has a standard input, while it runs; "
                  "give " ARG_INPUT_NAME " to a function that does, such as main",
                  point->name);
    else if (recorded->n_unreadable)
        error_set(
            error, VIVO_ERROR_USAGE,
            "%s: in each of the hosts' %" G_GUINT64_FORMAT " calls, something that the point "
            "names lies behind a null or invalid pointer; take it out of `fuzz` and `require`",
            point->name, recorded->n_unreadable);
    else
        error_set(
            error, VIVO_ERROR_ENVIRONMENT,
            "%s: the hosts called it when they were first recorded, but not when run again; a "
            "host must do the same on every run. %s",
            point->name, recorded->last_end ? recorded->last_end : "");
}

static Recording *record(const Point *point, const GArray *hosts, Task *task, GError **error)
{
    g_auto(RecordedCalls) recorded;
    recorded_calls_init(&recorded);
    for (unsigned i = 0; i < hosts->len; i++) {
        task_set_progress(task, "host %u of %u", i + 1, hosts->len);
        if (!recorded_calls_add_host(&recorded, point, g_array_index(hosts, uint32_t, i), task,
                                     error))
            return NULL;
    }
    if (recorded.calls->len == 0) {
        explain_no_call(point, &recorded, error);
        return NULL;
    }
    recorded_calls_finish(&recorded);
    Recording *recording = recording_make();
    g_ptr_array_sort(recorded.calls, compare_ranks);
    for (unsigned i = 0; i < recorded.calls->len && i < CALLS_MAX; i++)
        g_ptr_array_add(recording->calls,
                        g_steal_pointer(&((RankedCall *)recorded.calls->pdata[i])->call));
    for (unsigned i = 0; i < recorded.seeds->len; i++)
        g_ptr_array_add(recording->seeds, g_bytes_ref(recorded.seeds->pdata[i]));
    g_array_append_vals(recording->blocks, recorded.blocks->data, recorded.blocks->len);
    recording->n_calls = recorded.n_calls;
    return recording;
}

Recording *recording_new(const Point *point, const char *host, Task *task, GError **error)
{
    g_autoptr(GArray) hosts = host_choice_for(point, host);
    if (hosts->len == 0 && target_has_partial_suite(point->target)) {
        error_set(error, VIVO_ERROR_USAGE,
                  "%s is not reached by the tests that are recorded so far; `vivo build` records "
                  "the rest",
                  point->name);
        return NULL;
    }
    if (hosts->len == 0) {
        g_autofree char *word = syntax_shell_word(point->name);
        error_set(error, VIVO_ERROR_USAGE,
                  "%s is never reached%s%s; add a [host] or `tests` that calls it, or run "
                  "`vivo synth %s`",
                  point->name, host ? " by " : " by any host", host ? host : "", word);
        return NULL;
    }
    uint64_t key = hash_bytes(point->digest ^ target_stamp(point->target), hosts->data,
                              hosts->len * sizeof(uint32_t));
    g_autofree char *path =
        g_strdup_printf("%s/calls-%016" G_GINT64_MODIFIER "x",
                        workspace_records_folder(target_workspace(point->target)), key);
    Recording *recording = load(point, path);
    if (!recording && (recording = record(point, hosts, task, error)))
        save(recording, path);
    return recording;
}

GPtrArray *recording_calls_like(const Recording *recording, const char *key, const char *host)
{
    GPtrArray *calls = g_ptr_array_new();
    for (int likeness = 2; likeness >= 0; likeness--) {
        for (unsigned i = 0; i < recording->calls->len; i++) {
            HostCall *call = recording->calls->pdata[i];
            if ((g_strcmp0(call->key, key) == 0 ? 2 : g_strcmp0(call->host, host) == 0) == likeness)
                g_ptr_array_add(calls, call);
        }
    }
    return calls;
}

const HostCall *recording_call_or_first(const Recording *recording, const char *key)
{
    g_autoptr(GPtrArray) calls = recording_calls_like(recording, key, NULL);
    return calls->pdata[0];
}
