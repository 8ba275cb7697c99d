#include "core/driver_synth/gain.h"

#define MAKING_FACTOR 4

typedef struct {
    const Catalog *catalog;
    const GPtrArray *candidates;
    bool are_named;
} Rivals;

static bool calls_all(const DriverCode *code, const GPtrArray *functions)
{
    for (guint i = 0; i < functions->len; i++) {
        if (!g_ptr_array_find((GPtrArray *)driver_code_calls(code), functions->pdata[i], NULL))
            return false;
    }
    return true;
}

/* Whether fuzzing it would be mostly fuzzing the parser that makes its object. */
static bool is_mostly_making(const Catalog *catalog, const Candidate *candidate)
{
    const GPtrArray *calls = driver_code_calls(candidate->code);
    uint32_t own = ranking_of(catalog->ranking, candidate_entry(candidate)->index)->blocks;
    for (guint i = 0; i < calls->len; i++) {
        if (ranking_of(catalog->ranking, ((const Function *)calls->pdata[i])->index)->blocks >
            MAKING_FACTOR * own)
            return true;
    }
    return false;
}

/* Another driver that makes all of this one's calls, and more. One that chooses among functions
 * gives each little of its time, so it stands in for small ones only. */
static const Candidate *find_superior(const Rivals *rivals, const Candidate *candidate)
{
    const GPtrArray *calls = driver_code_calls(candidate->code);
    for (guint i = 0; i < rivals->candidates->len; i++) {
        const Candidate *other = rivals->candidates->pdata[i];
        if (!candidate_is_alive(other) || !other->trial->entered ||
            driver_code_calls(other->code)->len <= calls->len || !calls_all(other->code, calls))
            continue;
        if (other->is_group ? is_mostly_making(rivals->catalog, candidate)
                            : !other->trial->crashes->len)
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

static char *judge_gain(const Rivals *rivals, const Candidate *candidate, GHashTable *covered)
{
    const DriverTrial *trial = candidate->trial;
    const Rank *rank = ranking_of(rivals->catalog->ranking, candidate_entry(candidate)->index);
    if (trial->crashes->len)
        return NULL;
    if (!candidate->is_group && trial->paths <= 1 && rank->priority == 0 && rank->blocks == 1)
        return g_strdup("it gains nothing: the function has no branch and touches no memory");
    if (rivals->are_named || (candidate->is_group && trial->entered))
        return NULL;
    const Candidate *superior = find_superior(rivals, candidate);
    if (superior)
        return g_strdup_printf("it gains nothing: %s makes the same calls", superior->name);
    /* One that is still short of its entry function has all of that function to gain. */
    if (add_coverage(covered, trial) || (!trial->entered && trial->paths > 1))
        return NULL;
    return g_strdup("it gains nothing: the hosts and the other drivers cover the same blocks");
}

void gain_judge(const Catalog *catalog, const GPtrArray *candidates, bool are_named)
{
    const Rivals rivals = {catalog, candidates, are_named};
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL);
    const GArray *blocks = survey_blocks(catalog->survey);
    for (guint i = 0; i < blocks->len; i++)
        g_hash_table_add(
            covered, driver_trial_block_key(catalog->program, g_array_index(blocks, uint32_t, i)));
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = candidates->pdata[i];
        if (candidate_is_alive(candidate))
            candidate->failure = judge_gain(&rivals, candidate, covered);
    }
}
