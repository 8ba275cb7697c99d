#include "core/findings/analysis/effect.h"

#include "core/args/lang/spec.h"
#include "core/base/strings.h"
#include "core/store/corpus.h"

struct EffectInputs {
    char *point;
    GPtrArray *findings; /* with their inputs */
    GPtrArray *seeds;
};

EffectInputs *effect_inputs_load(Store *store, const Program *program, const char *point,
                                 GError **error)
{
    g_autoptr(GPtrArray) listed = findings_list(store, point, error);
    if (!listed)
        return NULL;
    g_autoptr(EffectInputs) stored = g_new0(EffectInputs, 1);
    stored->point = g_strdup(point);
    stored->findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free);
    for (guint i = 0; i < listed->len; i++) {
        const Finding *summary = listed->pdata[i];
        if (summary->marked || summary->state > FINDING_FALSE_POSITIVE)
            continue;
        Finding *finding = finding_load(store, summary->id, error);
        if (!finding)
            return NULL;
        g_ptr_array_add(stored->findings, finding);
    }
    stored->seeds = corpus_seeds(store, point, program, 0, error);
    return stored->seeds ? g_steal_pointer(&stored) : NULL;
}

void effect_inputs_free(EffectInputs *stored)
{
    if (!stored)
        return;
    g_free(stored->point);
    g_ptr_array_unref(stored->findings);
    g_clear_pointer(&stored->seeds, g_ptr_array_unref);
    g_free(stored);
}

static bool admits_seed(const ConstraintChecker *checker, const Seed *seed)
{
    g_autofree char *broken =
        constraint_check_values(checker, seed->call, NULL, g_bytes_get_data(seed->values, NULL));
    return !broken;
}

ConstraintEffect *effect_of_change(const EffectInputs *stored, const ConstraintChecker *before,
                                   const ConstraintChecker *after)
{
    ConstraintEffect *effect = g_new0(ConstraintEffect, 1);
    effect->excluded = g_ptr_array_new_with_free_func(g_free);
    effect->reopened = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < stored->findings->len; i++) {
        const Finding *finding = stored->findings->pdata[i];
        bool is_excluded = finding->state == FINDING_EXCLUDED;
        bool stays = constraint_check_finding_stays(after, stored->point, finding);
        if (is_excluded && stays)
            g_ptr_array_add(effect->reopened, g_strdup(finding->id));
        else if (!is_excluded && !stays)
            g_ptr_array_add(effect->excluded, g_strdup(finding->id));
    }
    effect->seeds = stored->seeds->len;
    for (guint i = 0; i < stored->seeds->len; i++) {
        const Seed *seed = stored->seeds->pdata[i];
        bool was_admitted = !before || admits_seed(before, seed);
        if (was_admitted && !admits_seed(after, seed))
            effect->seeds_changed++;
    }
    return effect;
}

bool effect_hides_bug(const EffectInputs *stored, const ConstraintEffect *effect)
{
    for (guint i = 0; i < stored->findings->len; i++) {
        const Finding *finding = stored->findings->pdata[i];
        if (finding->category == CATEGORY_BUG && strings_contain(effect->excluded, finding->id))
            return true;
    }
    return false;
}

ConstraintEffect *effect_preview(Store *store, const Program *program, const char *point,
                                 const char *fuzz, const char *const *require, GError **error)
{
    const Function *function = program_find(program, point, error);
    if (!function)
        return NULL;
    const Signature *signature = point_signature(program, function, error);
    if (!signature)
        return NULL;
    /* The preview is not about `until`, so it takes the one that excludes nothing. */
    g_autoptr(Rules) rules = rules_new(fuzz, require, (ConfigUntil){CONFIG_UNTIL_EXIT, 0});
    rules->fails_allocations = true;
    g_autoptr(ArgSpec) spec = rules_compile(rules, signature, error);
    if (!spec)
        return NULL;
    g_autoptr(EffectInputs) stored = effect_inputs_load(store, program, point, error);
    if (!stored)
        return NULL;
    ConstraintChecker after = {rules, signature, spec, NULL};
    return effect_of_change(stored, NULL, &after);
}

void effect_free(ConstraintEffect *effect)
{
    if (!effect)
        return;
    g_ptr_array_unref(effect->excluded);
    g_ptr_array_unref(effect->reopened);
    g_free(effect);
}
