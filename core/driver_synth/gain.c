#include "core/driver_synth/gain.h"

#define SETUP_FACTOR 4

typedef struct {
    const Catalog *catalog;
    const GPtrArray *candidates;
    bool are_named;
    GHashTable *covered;             /* by the hosts, and the drivers that are kept so far */
    GHashTable *covered_with_length; /* by those of the drivers that pass a buffer and its length */
} GainCheck;

static bool calls_all(const DriverCode *code, const GPtrArray *functions)
{
    for (guint i = 0; i < functions->len; i++) {
        if (!g_ptr_array_find((GPtrArray *)driver_code_calls(code), functions->pdata[i], NULL))
            return false;
    }
    return true;
}

/* Whether fuzzing it would be mostly fuzzing the parser that makes its object. */
static bool is_mostly_setup(const Catalog *catalog, const DriverCandidate *candidate)
{
    const GPtrArray *calls = driver_code_calls(candidate->code);
    uint32_t own = ranking_of(catalog->ranking, candidate_entry(candidate)->index)->blocks;
    for (guint i = 0; i < calls->len; i++) {
        if (ranking_of(catalog->ranking, ((const Function *)calls->pdata[i])->index)->blocks >
            SETUP_FACTOR * own)
            return true;
    }
    return false;
}

/* Another driver that makes all of this one's calls, and more. One that chooses among functions
 * gives each little of its time, so it stands in for small ones only. */
static const DriverCandidate *find_covering_driver(const GainCheck *check,
                                                   const DriverCandidate *candidate)
{
    const GPtrArray *calls = driver_code_calls(candidate->code);
    for (guint i = 0; i < check->candidates->len; i++) {
        const DriverCandidate *other = check->candidates->pdata[i];
        if (!candidate_is_alive(other) || !other->trial->entered ||
            driver_code_calls(other->code)->len <= calls->len || !calls_all(other->code, calls))
            continue;
        if (other->is_group && is_mostly_setup(check->catalog, candidate))
            return other;
        if (!other->is_group && !other->trial->crashes->len)
            return other;
    }
    return NULL;
}

/* Adds a trial's blocks to `covered`, and returns how many were new. */
static unsigned add_coverage(GHashTable *covered, const DriverTrial *trial)
{
    unsigned gained = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, trial->blocks);
    for (void *block; g_hash_table_iter_next(&each, &block, NULL);)
        gained += g_hash_table_add(covered, block);
    return gained;
}

static char *explain_no_gain(const GainCheck *check, const DriverCandidate *candidate)
{
    const DriverTrial *trial = candidate->trial;
    const Rank *rank = ranking_of(check->catalog->ranking, candidate_entry(candidate)->index);
    if (trial->crashes->len)
        return NULL;
    if (!candidate->is_group && trial->paths <= 1 && rank->priority == 0 && rank->blocks == 1)
        return g_strdup("it gains nothing: the function has no branch and touches no memory");
    if (check->are_named || (candidate->is_group && trial->entered))
        return NULL;
    const DriverCandidate *covering = find_covering_driver(check, candidate);
    if (covering)
        return g_strdup_printf("it gains nothing: %s makes the same calls", covering->name);
    unsigned gained = add_coverage(check->covered, trial);
    /* Only such a driver shows a read past the end, also in code that is covered. */
    if (catalog_parses(candidate_entry(candidate)) && candidate_has_term(candidate, "bytes"))
        gained += add_coverage(check->covered_with_length, trial);
    /* One that is still short of its entry function has all of that function to gain. */
    if (gained > 0 || (!trial->entered && trial->paths > 1))
        return NULL;
    return g_strdup("it gains nothing: the hosts and the other drivers cover the same blocks");
}

void gain_drop_useless(const Catalog *catalog, const GPtrArray *candidates, bool are_named)
{
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) covered_with_length = g_hash_table_new(NULL, NULL);
    const GainCheck check = {catalog, candidates, are_named, covered, covered_with_length};
    const GArray *blocks = survey_blocks(catalog->survey);
    for (guint i = 0; i < blocks->len; i++)
        g_hash_table_add(
            covered, driver_trial_block_key(catalog->program, g_array_index(blocks, uint32_t, i)));
    for (guint i = 0; i < candidates->len; i++) {
        DriverCandidate *candidate = candidates->pdata[i];
        if (candidate_is_alive(candidate))
            candidate->failure = explain_no_gain(&check, candidate);
    }
}
