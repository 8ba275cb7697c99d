/* Chooses points automatically. Wrappers of one parser all rank high, so each choice must reach
 * code that the earlier ones do not. */
#include "core/args/lang/spec.h"
#include "core/reach/closure.h"
#include "core/tagging/input_choice.h"
#include "core/tagging/ranking.h"
#include "core/tagging/tag.h"
#include "core/tagging/words.h"

#include <math.h>
#include <string.h>

#define MOST_CANDIDATES 200
#define FOR_MERIT 6 /* points of the score, for a form of input that is twice as good */

/* A further point must add this many blocks, and these shares of its own and of the first's. */
#define LEAST_NEW_BLOCKS 4
#define LEAST_OF_OWN 0.3
#define LEAST_OF_FIRST 0.02
#define LEAST_CHARACTERS 2

typedef struct {
    Suggestion *suggestion;
    double worth;
    uint32_t blocks;
} Candidate;

static void candidate_clear(void *candidate)
{
    suggestion_free(((Candidate *)candidate)->suggestion);
}

static int compare_candidates(const void *a, const void *b)
{
    double x = ((const Candidate *)a)->worth, y = ((const Candidate *)b)->worth;
    return (x < y) - (x > y);
}

/* Callers of an internal function often check what it takes for granted, so those are a last
 * resort; and host code is one for a project that has no library. */
static int tier_of(const Function *function)
{
    return function->is_public ? 0 : function->is_library ? 1 : 2;
}

static void find_candidates(const Target *target, const Ranking *ranking, int tier,
                            GArray *candidates)
{
    for (uint32_t i = 0; i < ranking_length(ranking) && candidates->len < MOST_CANDIDATES; i++) {
        const Rank *rank = ranking_at(ranking, i);
        if (!rank->calls || tier_of(rank->function) != tier ||
            g_str_equal(rank->function->name, "main"))
            continue;
        g_autoptr(Suggestion) suggestion =
            suggestion_new_automatic(target_program(target), target_survey(target), rank->function);
        if (!suggestion || suggestion->doubt)
            continue;
        double worth = rank->score + FOR_MERIT * log2(suggestion->merit);
        g_array_append_val(candidates,
                           ((Candidate){g_steal_pointer(&suggestion), worth, rank->blocks}));
    }
    g_array_sort(candidates, compare_candidates);
}

static GArray *reached_from(const Target *target, const Function *function)
{
    return closure_functions(target_program(target), survey_indirect_calls(target_survey(target)),
                             function->index);
}

static bool calls_a_reader(const Program *program, const Function *function)
{
    static const char *const readers[] = {"read",  "getc", "gets", "getline", "getdelim",
                                          "scanf", "mmap", "recv", "uflow"};
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        const Block *block = program_block(program, function->first_block + i);
        for (const CallSite *call = block->calls; call < block->calls + block->n_calls; call++) {
            for (size_t j = 0;
                 call->name && call->callee == PROGRAM_NONE && j < G_N_ELEMENTS(readers); j++) {
                if (strstr(call->name, readers[j]))
                    return true;
            }
        }
    }
    return false;
}

static unsigned count_characters(const Function *function)
{
    unsigned characters = 0;
    for (const Constant *constant = function->constants;
         constant < function->constants + function->n_constants; constant++)
        characters += !constant->is_integer || (constant->value >= ' ' && constant->value <= '~');
    return characters;
}

/* Many functions take a string only to store it or to look it up. One that looks into it compares
 * with characters. */
static bool looks_into_text(const Program *program, const Suggestion *suggestion,
                            const GArray *reached, const bool *claimed)
{
    if (!suggestion->require[0] || !g_str_has_prefix(suggestion->require[0], "string(") ||
        (words_of_function(suggestion->function->name) & VERB_PARSE))
        return true;
    unsigned characters = 0;
    for (guint i = 0; i < reached->len; i++) {
        uint32_t function = g_array_index(reached, uint32_t, i);
        characters += claimed[function] ? 0 : count_characters(program_function(program, function));
    }
    return characters >= LEAST_CHARACTERS;
}

/* A function that only keeps a file for later calls gains nothing from its contents. */
static bool uses_its_input(const Program *program, const Suggestion *suggestion,
                           const GArray *reached)
{
    if (!suggestion->require[0] || !g_str_has_prefix(suggestion->require[0], "is_file("))
        return true;
    for (guint i = 0; i < reached->len; i++) {
        if (calls_a_reader(program, program_function(program, g_array_index(reached, uint32_t, i))))
            return true;
    }
    return false;
}

/* Marks the functions, if at least `least` of their blocks are new. */
static bool claim(const Program *program, const GArray *functions, double least, bool *claimed)
{
    const uint32_t *reached = (const uint32_t *)functions->data;
    uint64_t fresh = 0;
    for (guint i = 0; i < functions->len; i++)
        fresh += claimed[reached[i]] ? 0 : program_function(program, reached[i])->n_blocks;
    if ((double)fresh < least)
        return false;
    for (guint i = 0; i < functions->len; i++)
        claimed[reached[i]] = true;
    return true;
}

/* By function: whether a point of `config` reaches it. */
static bool *claimed_by_points(const Target *target, const Config *config)
{
    const Program *program = target_program(target);
    bool *claimed = g_new0(bool, program_n_functions(program) + 1);
    for (size_t i = 0; i < config_point_count(config); i++) {
        if (arg_list_is_input(config_point(config, i)->fuzz.text))
            continue;
        const Function *tagged = program_find(program, config_point(config, i)->name, NULL);
        g_autoptr(GArray) reached = tagged ? reached_from(target, tagged) : NULL;
        if (reached)
            claim(program, reached, 0, claimed);
    }
    return claimed;
}

static bool library_is_reached(const Ranking *ranking)
{
    for (uint32_t i = 0; i < ranking_length(ranking); i++) {
        if (ranking_at(ranking, i)->calls && ranking_at(ranking, i)->function->is_library)
            return true;
    }
    return false;
}

/* An input point fuzzes the files that the function gets, and all that follows. */
static bool input_point_serves(const Survey *survey, const GPtrArray *chosen,
                               const Suggestion *suggestion)
{
    const GPtrArray *samples = survey_samples(survey, suggestion->function->index);
    for (guint i = 0; suggestion->is_file && i < chosen->len; i++) {
        const Suggestion *earlier = chosen->pdata[i];
        for (guint j = 0; j < samples->len; j++) {
            const Sample *sample = samples->pdata[j];
            if (input_choice_is_reader(survey, earlier->function, sample->host))
                return true;
        }
    }
    return false;
}

static void add_function_points(const Target *target, const Config *config, unsigned count,
                                GPtrArray *chosen)
{
    const Program *program = target_program(target);
    g_autoptr(Ranking) ranking = ranking_new(program, target_survey(target));
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    g_array_set_clear_func(candidates, candidate_clear);
    int tiers = library_is_reached(ranking) ? 2 : 3;
    if (chosen->len > 0)
        tiers = 1;
    for (int tier = 0; tier < tiers && !candidates->len; tier++)
        find_candidates(target, ranking, tier, candidates);

    g_autofree bool *claimed = claimed_by_points(target, config);
    guint limit = chosen->len + count;
    for (guint i = 0; i < candidates->len && chosen->len < limit; i++) {
        Candidate *candidate = &g_array_index(candidates, Candidate, i);
        if (input_point_serves(target_survey(target), chosen, candidate->suggestion))
            continue;
        double least = MAX(LEAST_OF_OWN * candidate->blocks,
                           LEAST_OF_FIRST * g_array_index(candidates, Candidate, 0).blocks);
        g_autoptr(GArray) reached = reached_from(target, candidate->suggestion->function);
        if (uses_its_input(program, candidate->suggestion, reached) &&
            (!i || looks_into_text(program, candidate->suggestion, reached, claimed)) &&
            claim(program, reached, MAX(least, i ? LEAST_NEW_BLOCKS : 1), claimed))
            g_ptr_array_add(chosen, g_steal_pointer(&candidate->suggestion));
    }
}

static void add_input_points(const Target *target, const Config *config, unsigned count,
                             GPtrArray *chosen)
{
    const Program *program = target_program(target);
    g_autoptr(GPtrArray) entries = input_choice_programs(program, target_survey(target));
    guint limit = chosen->len + count;
    for (guint i = 0; i < entries->len && chosen->len < limit; i++) {
        if (tag_find_function(config, program, entries->pdata[i]))
            continue;
        Suggestion *suggestion =
            suggestion_new_automatic(program, target_survey(target), entries->pdata[i]);
        if (suggestion)
            g_ptr_array_add(chosen, suggestion);
    }
}

GPtrArray *tag_choose(const Target *target, const Config *config, unsigned count)
{
    GPtrArray *chosen = g_ptr_array_new_with_free_func((GDestroyNotify)suggestion_free);
    if (count == TAG_AUTO_USUAL) {
        add_input_points(target, config, TAG_AUTO_DEFAULT, chosen);
        add_function_points(target, config, TAG_AUTO_DEFAULT, chosen);
    } else {
        add_input_points(target, config, count / 2, chosen);
        add_function_points(target, config, count - chosen->len, chosen);
        if (chosen->len == 0)
            add_input_points(target, config, count, chosen);
    }
    return chosen;
}
