/* Proposes points. A campaign tries them all in turn, and of two that run the same code it keeps
 * the earlier. Wrappers of one parser all rank high; those come first that reach code which the
 * earlier ones do not. */
#include "core/args/lang/spec.h"
#include "core/project/c_sources.h"
#include "core/reach/closure.h"
#include "core/tagging/driver_points.h"
#include "core/tagging/harness_points.h"
#include "core/tagging/input_choice.h"
#include "core/tagging/own_points.h"
#include "core/tagging/ranking.h"
#include "core/tagging/tag.h"

#include <math.h>

#define FUNCTIONS_MAX 100
#define LOADERS_MAX 4
#define FOR_MERIT 6 /* points of the score, for a form of input that is twice as good */

/* To come early, a point must add this many blocks, and these shares of its own and the first's. */
#define LEAST_NEW_BLOCKS 4
#define LEAST_OF_OWN 0.3
#define LEAST_OF_FIRST 0.02

typedef struct {
    Suggestion *suggestion; /* NULL once it is taken */
    double worth;
    uint32_t blocks;
} Candidate;

static void candidate_clear(void *candidate)
{
    suggestion_free(((Candidate *)candidate)->suggestion);
}

static int compare_candidates(const void *a, const void *b)
{
    double x = ((const Candidate *)a)->worth;
    double y = ((const Candidate *)b)->worth;
    return (x < y) - (x > y);
}

typedef enum {
    TIER_PUBLIC,
    TIER_INTERNAL,
    TIER_HOST,
} Tier;

static bool has_running_host_caller(const Target *target, const Function *function)
{
    for (uint32_t i = 0; i < function->n_callers; i++) {
        const Function *caller = program_function(target_program(target), function->callers[i]);
        if (!caller->is_library && survey_calls(target_survey(target), caller->index))
            return true;
    }
    return false;
}

/* Users cannot call an uninstalled function, but a parser that has a test of its own is often one.
 */
static Tier tier_of(const Target *target, const Function *function)
{
    if (function->is_public ||
        (function->is_uninstalled && has_running_host_caller(target, function)))
        return TIER_PUBLIC;
    return function->is_library ? TIER_INTERNAL : TIER_HOST;
}

/* An input point fuzzes the files that the function gets, and all that follows. */
static bool gets_inputs_of_hosts(const Survey *survey, const Suggestion *suggestion)
{
    const GPtrArray *samples = survey_samples(survey, suggestion->function->index);
    for (guint i = 0; suggestion->is_file && i < samples->len; i++) {
        if (input_choice_host_reads(survey, ((const Sample *)samples->pdata[i])->host))
            return true;
    }
    return false;
}

static bool is_entry_of_program(const Function *function)
{
    return g_str_equal(function->name, "main") || g_str_equal(function->name, HARNESS_FUNCTION);
}

/* The functions whose files an input point fuzzes too go to `loaders`, unless that is NULL. */
static void add_tier(const Target *target, const Ranking *ranking, Tier tier, GArray *candidates,
                     GPtrArray *loaders)
{
    const Survey *survey = target_survey(target);
    for (uint32_t i = 0; i < ranking_length(ranking) && candidates->len < FUNCTIONS_MAX; i++) {
        const Rank *rank = ranking_at(ranking, i);
        if (!rank->calls || tier_of(target, rank->function) != tier ||
            is_entry_of_program(rank->function) || target_driver(target, rank->function->name))
            continue;
        g_autoptr(Suggestion) suggestion =
            suggestion_new_automatic(target_program(target), survey, rank->function);
        if (!suggestion || suggestion->doubt)
            continue;
        if (gets_inputs_of_hosts(survey, suggestion)) {
            if (loaders && loaders->len < LOADERS_MAX)
                g_ptr_array_add(loaders, g_steal_pointer(&suggestion));
            continue;
        }
        double worth = rank->score + FOR_MERIT * log2(suggestion->merit);
        g_array_append_val(candidates,
                           ((Candidate){g_steal_pointer(&suggestion), worth, rank->blocks}));
    }
}

static bool library_is_reached(const Ranking *ranking)
{
    for (uint32_t i = 0; i < ranking_length(ranking); i++) {
        if (ranking_at(ranking, i)->calls && ranking_at(ranking, i)->function->is_library)
            return true;
    }
    return false;
}

/* Callers of an internal function often check what it takes for granted, so those are a last
 * resort; and host code is one for a project that has no library. */
static GArray *find_candidates(const Target *target, GPtrArray *loaders)
{
    g_autoptr(Ranking) ranking = ranking_new(target_program(target), target_survey(target));
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));
    g_array_set_clear_func(candidates, candidate_clear);
    add_tier(target, ranking, TIER_PUBLIC, candidates, loaders);
    if (candidates->len == 0 && survey_readers(target_survey(target))->len == 0)
        add_tier(target, ranking, TIER_INTERNAL, candidates, NULL);
    if (candidates->len == 0 && !library_is_reached(ranking))
        add_tier(target, ranking, TIER_HOST, candidates, NULL);
    g_array_sort(candidates, compare_candidates);
    return candidates;
}

/* Marks all that the function reaches, if at least `least` blocks of that are new. */
static bool claim(const Target *target, const Function *function, double least, bool *claimed)
{
    const Program *program = target_program(target);
    g_autoptr(GArray) closure =
        closure_functions(program, survey_indirect_calls(target_survey(target)), function->index);
    const uint32_t *reached = (const uint32_t *)closure->data;
    uint64_t fresh = 0;
    for (guint i = 0; i < closure->len; i++) {
        if (!claimed[reached[i]])
            fresh += program_function(program, reached[i])->n_blocks;
    }
    if ((double)fresh < least)
        return false;
    for (guint i = 0; i < closure->len; i++)
        claimed[reached[i]] = true;
    return true;
}

/* By function: whether a point of `config` reaches it. */
static bool *claimed_by_points(const Target *target, const Config *config)
{
    const Program *program = target_program(target);
    bool *claimed = g_new0(bool, program_n_functions(program) + 1);
    for (size_t i = 0; config && i < config_point_count(config); i++) {
        const ConfigPoint *point = config_point(config, i);
        const Function *tagged = program_find(program, point->name, NULL);
        if (tagged && !arg_list_is_input(point->fuzz.text))
            claim(target, tagged, 0, claimed);
    }
    return claimed;
}

/* By any of its names. */
static bool is_banned(const Config *config, const Program *program, const Function *function)
{
    const ConfigList *bans = &config_project(config)->bans;
    for (size_t i = 0; i < bans->count; i++) {
        if (program_find(program, bans->items[i].text, NULL) == function)
            return true;
    }
    return own_point_is_banned(config, function->display_name);
}

static bool is_open_to_choice(const Target *target, const Config *config, const Function *function)
{
    return !config || (!is_banned(config, target_program(target), function) &&
                       !tag_find_function(config, target_program(target), function));
}

/* Moves up to `count` candidates that reach code of their own to `chosen`. `config` may be NULL. */
static void take_distinct(const Target *target, const Config *config, GArray *candidates,
                          unsigned count, GPtrArray *chosen)
{
    g_autofree bool *claimed = claimed_by_points(target, config);
    for (guint i = 0; i < candidates->len && count > 0; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        const Function *function = candidate->suggestion->function;
        double least = MAX(LEAST_OF_OWN * candidate->blocks,
                           LEAST_OF_FIRST * g_array_index(candidates, Candidate, 0).blocks);
        least = MAX(least, i ? LEAST_NEW_BLOCKS : 1);
        if (is_open_to_choice(target, config, function) &&
            claim(target, function, least, claimed)) {
            g_ptr_array_add(chosen, g_steal_pointer(&candidate->suggestion));
            count--;
        }
    }
}

static void take_programs(const Target *target, const Config *config, const GPtrArray *entries,
                          guint first, guint end, GPtrArray *chosen)
{
    for (guint i = first; i < end && i < entries->len; i++) {
        Suggestion *suggestion = NULL;
        if (is_open_to_choice(target, config, entries->pdata[i]))
            suggestion = suggestion_new_automatic(target_program(target), target_survey(target),
                                                  entries->pdata[i]);
        if (suggestion)
            g_ptr_array_add(chosen, suggestion);
    }
}

/* It frees `suggestions`. */
static void take_first(const Target *target, const Config *config, GPtrArray *suggestions,
                       unsigned count, GPtrArray *chosen)
{
    for (guint i = 0; i < suggestions->len && count > 0; i++) {
        if (is_open_to_choice(target, config, ((Suggestion *)suggestions->pdata[i])->function)) {
            g_ptr_array_add(chosen, g_steal_pointer(&suggestions->pdata[i]));
            count--;
        }
    }
    g_ptr_array_unref(suggestions);
}

GPtrArray *tag_choose(const Target *target, const Config *config, unsigned count)
{
    guint n_distinct;
    g_autoptr(GPtrArray) entries =
        input_choice_programs(target_program(target), target_survey(target), &n_distinct);
    g_autoptr(GArray) candidates = find_candidates(target, NULL);
    GPtrArray *chosen = g_ptr_array_new_with_free_func((GDestroyNotify)suggestion_free);
    if (count == TAG_AUTO_USUAL) {
        take_first(target, config, harness_points_suggest(target, config), TAG_AUTO_DEFAULT,
                   chosen);
        take_programs(target, config, entries, 0, MIN(TAG_AUTO_DEFAULT, n_distinct), chosen);
        take_distinct(target, config, candidates, TAG_AUTO_DEFAULT, chosen);
        if (chosen->len == 0)
            take_first(target, config, driver_points_suggest(target), TAG_AUTO_DEFAULT, chosen);
        return chosen;
    }
    unsigned n_others = candidates->len > 0 ? count / 2 : count;
    take_first(target, config, harness_points_suggest(target, config), n_others, chosen);
    take_programs(target, config, entries, 0, MIN(n_others - chosen->len, n_distinct), chosen);
    take_distinct(target, config, candidates, count - chosen->len, chosen);
    return chosen;
}

GPtrArray *tag_propose(const Target *target, const Config *config)
{
    guint n_distinct;
    g_autoptr(GPtrArray) entries =
        input_choice_programs(target_program(target), target_survey(target), &n_distinct);
    GPtrArray *loaders = g_ptr_array_new();
    g_autoptr(GArray) candidates = find_candidates(target, loaders);
    GPtrArray *proposed = harness_points_suggest(target, config);
    take_programs(target, NULL, entries, 0, n_distinct, proposed);
    take_distinct(target, NULL, candidates, FUNCTIONS_MAX, proposed);
    /* These pay where the rest of the program is slow, so they leave that to the input point. */
    for (guint i = 0; i < loaders->len; i++)
        ((Suggestion *)loaders->pdata[i])->until = NULL;
    g_ptr_array_extend_and_steal(proposed, loaders);
    /* The other programs and functions take turns. */
    guint next_program = n_distinct;
    for (guint i = 0; i < candidates->len; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        if (!candidate->suggestion)
            continue;
        g_ptr_array_add(proposed, g_steal_pointer(&candidate->suggestion));
        take_programs(target, NULL, entries, next_program, next_program + 1, proposed);
        next_program++;
    }
    take_programs(target, NULL, entries, next_program, entries->len, proposed);
    g_ptr_array_extend_and_steal(proposed, driver_points_suggest(target));
    return proposed;
}
