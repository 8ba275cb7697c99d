#include "core/findings/effect.h"

#include "core/args/lang/spec.h"
#include "core/store/corpus.h"

struct Stock {
    char *point;
    GPtrArray *findings; /* with their inputs */
    GPtrArray *seeds;
};

Stock *stock_load(Store *store, const Program *program, const char *point, GError **error)
{
    g_autoptr(GPtrArray) listed = findings_list(store, point, error);
    if (!listed)
        return NULL;
    g_autoptr(Stock) stock = g_new0(Stock, 1);
    stock->point = g_strdup(point);
    stock->findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    for (guint i = 0; i < listed->len; i++) {
        const Finding *summary = listed->pdata[i];
        if (summary->marked || summary->state > FINDING_EXCLUDED)
            continue;
        Finding *finding = finding_load(store, summary->id, error);
        if (!finding)
            return NULL;
        g_ptr_array_add(stock->findings, finding);
    }
    stock->seeds = corpus_seeds(store, point, program_id(program), 0, error);
    return stock->seeds ? g_steal_pointer(&stock) : NULL;
}

void stock_free(Stock *stock)
{
    if (!stock)
        return;
    g_free(stock->point);
    g_ptr_array_unref(stock->findings);
    g_clear_pointer(&stock->seeds, g_ptr_array_unref);
    g_free(stock);
}

static bool admits_seed(const Judge *judge, const Seed *seed)
{
    g_autofree char *broken =
        judge_values(judge, seed->call, NULL, g_bytes_get_data(seed->values, NULL));
    return !broken;
}

Effect *stock_effect(const Stock *stock, const Judge *before, const Judge *after)
{
    Effect *effect = g_new0(Effect, 1);
    effect->excluded = g_ptr_array_new_with_free_func(g_free);
    effect->reopened = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < stock->findings->len; i++) {
        const Finding *finding = stock->findings->pdata[i];
        bool excluded = finding->state == FINDING_EXCLUDED;
        if (judge_spares(after, stock->point, finding) == excluded)
            g_ptr_array_add(excluded ? effect->reopened : effect->excluded, g_strdup(finding->id));
    }
    effect->seeds = stock->seeds->len;
    for (guint i = 0; i < stock->seeds->len; i++) {
        const Seed *seed = stock->seeds->pdata[i];
        effect->seeds_changed +=
            !admits_seed(after, seed) && (!before || admits_seed(before, seed));
    }
    return effect;
}

Effect *effect_preview(Store *store, const Program *program, const char *point, const char *fuzz,
                       const char *const *require, GError **error)
{
    const Function *function = program_find(program, point, error);
    const Signature *signature = function ? point_signature(program, function, error) : NULL;
    if (!signature)
        return NULL;
    /* The preview is not about `until`, so it takes the one that excludes nothing. */
    g_autoptr(Rules) rules = rules_new(fuzz, require, (ConfigUntil){CONFIG_UNTIL_EXIT, 0});
    g_autoptr(ArgSpec) spec = rules_compile(rules, signature, error);
    g_autoptr(Stock) stock = spec ? stock_load(store, program, point, error) : NULL;
    return stock ? stock_effect(stock, NULL, &(Judge){rules, signature, spec, NULL}) : NULL;
}

void effect_free(Effect *effect)
{
    if (!effect)
        return;
    g_ptr_array_unref(effect->excluded);
    g_ptr_array_unref(effect->reopened);
    g_free(effect);
}
