#include "core/driver_synth/call_patterns.h"

#include <string.h>

#include "core/tagging/passed.h"

#define CALLS_MAX 8

struct HostCallPatterns {
    const Catalog *catalog;
    GArray *calls; /* by process, in order */
};

static int compare_calls(const void *left, const void *right)
{
    const Sample *a = ((const ObservedCall *)left)->sample,
                 *b = ((const ObservedCall *)right)->sample;
    if (a->process != b->process)
        return a->process < b->process ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static GArray *list_all_calls(const Catalog *catalog)
{
    GArray *calls = g_array_new(false, false, sizeof(ObservedCall));
    for (uint32_t i = 0; i < program_n_functions(catalog->program); i++) {
        const GPtrArray *samples = survey_samples(catalog->survey, i);
        for (guint j = 0; j < samples->len; j++) {
            ObservedCall call = {program_function(catalog->program, i), samples->pdata[j]};
            g_array_append_val(calls, call);
        }
    }
    g_array_sort(calls, compare_calls);
    return calls;
}

HostCallPatterns *call_patterns_new(const Catalog *catalog)
{
    HostCallPatterns *patterns = g_new(HostCallPatterns, 1);
    *patterns = (HostCallPatterns){catalog, g_array_new(false, false, sizeof(ObservedCall))};
    g_autoptr(GArray) all = list_all_calls(catalog);
    const Sample *open = NULL; /* the outermost call of the library that is under way */
    for (guint i = 0; i < all->len; i++) {
        ObservedCall call = g_array_index(all, ObservedCall, i);
        if (open && open->process == call.sample->process && call.sample->depth > open->depth)
            continue;
        open = call.function->is_library ? call.sample : NULL;
        const Signature *signature = NULL;
        if (open && call.function->is_public)
            signature = program_signature(catalog->program, call.function);
        if (signature && !call.function->is_static &&
            call.sample->frame_size >= signature->frame_size)
            g_array_append_val(patterns->calls, call);
    }
    return patterns;
}

void call_patterns_free(HostCallPatterns *patterns)
{
    if (!patterns)
        return;
    g_array_unref(patterns->calls);
    g_free(patterns);
}

int64_t call_patterns_argument(const Sample *sample, const Field *param)
{
    return passed_at(sample, &(ArgPath){.type = param->type, .offset = param->offset}).integer;
}

/* The address of the object that a call works on, if that is its only one and of this kind. */
static int64_t receiver_of(const Catalog *catalog, const ObservedCall *call, const char *kind)
{
    unsigned objects;
    int receiver = catalog_receiver(catalog, call->function, &objects);
    const Field *param = NULL;
    if (objects == 1)
        param = &program_signature(catalog->program, call->function)->params[receiver];
    if (!param || !g_str_equal(catalog_kind(param->type), kind))
        return 0;
    return call_patterns_argument(call->sample, param);
}

/* The address of what a call made; -1 if a sample cannot show it, and 0 if it made nothing. */
static int64_t product_of(const Catalog *catalog, const ObservedCall *call, const char *kind)
{
    int product = catalog_product(catalog, call->function, kind);
    if (product == PARAM_NONE || !call->sample->returned)
        return 0;
    if (product == PARAM_RESULT)
        return (int64_t)call->sample->result;
    const Field *param = &program_signature(catalog->program, call->function)->params[product];
    if (param->type->target->kind == TYPE_POINTER)
        return -1;
    return call_patterns_argument(call->sample, param);
}

/* As `render_svg(canvas, options)` and `render_png(canvas, options)`, of which a host calls one. */
static bool is_alternative(const Catalog *catalog, const Function *function, const Function *user)
{
    const Signature *own = program_signature(catalog->program, function);
    const Signature *other = program_signature(catalog->program, user);
    unsigned objects;
    catalog_receiver(catalog, function, &objects);
    bool is_alike = objects > 1 && own->n_params == other->n_params;
    for (size_t i = 0; is_alike && i < own->n_params; i++)
        is_alike = g_str_equal(own->params[i].type->spelling, other->params[i].type->spelling);
    return is_alike;
}

static GArray *follow_object(const HostCallPatterns *patterns, guint first, const char *kind,
                             const Function *user)
{
    const Catalog *catalog = patterns->catalog;
    const ObservedCall *maker = &g_array_index(patterns->calls, ObservedCall, first);
    int64_t address = product_of(catalog, maker, kind);
    GArray *calls = g_array_new(false, false, sizeof(ObservedCall));
    if (!address || maker->function == user)
        return calls;
    g_array_append_vals(calls, maker, 1);
    for (guint i = first + 1; i < patterns->calls->len && calls->len < CALLS_MAX; i++) {
        const ObservedCall *call = &g_array_index(patterns->calls, ObservedCall, i);
        if (call->sample->process != maker->sample->process ||
            is_alternative(catalog, call->function, user))
            break;
        int64_t receiver = receiver_of(catalog, call, kind);
        if (!receiver || (address != -1 && receiver != address))
            continue;
        address = receiver;
        unsigned uses = usage_of(catalog->usage, call->function,
                                 (size_t)catalog_receiver(catalog, call->function, NULL));
        if (call->function == user || uses & USE_FREE ||
            catalog_is_destructor(catalog, call->function))
            break;
        if (uses & USE_WRITE)
            g_array_append_vals(calls, call, 1);
    }
    return calls;
}

GArray *call_patterns_of(const HostCallPatterns *patterns, const char *kind, const Function *user)
{
    GArray *best = g_array_new(false, false, sizeof(ObservedCall));
    g_autoptr(GPtrArray) makers = catalog_makers(patterns->catalog, kind, user);
    for (guint i = 0; i < patterns->calls->len; i++) {
        if (!g_ptr_array_find(makers, g_array_index(patterns->calls, ObservedCall, i).function,
                              NULL))
            continue;
        GArray *calls = follow_object(patterns, i, kind, user);
        if (calls->len > best->len) {
            g_array_unref(best);
            best = calls;
        } else {
            g_array_unref(calls);
        }
    }
    return best;
}
