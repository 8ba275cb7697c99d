/* Checks guessed constraints against the hosts' calls, and ranks them by what else they cost. */
#include "core/findings/analysis/analysis_state.h"

#include "core/args/lang/paths.h"
#include "core/args/lang/spec.h"
#include "core/base/strings.h"
#include "core/findings/analysis/effect.h"
#include "core/findings/replay/scalar.h"

#define MAX_SUGGESTIONS 4
#define MAX_NEIGHBOURS 32

typedef struct {
    const ConstraintGuess *guess;
    ConstraintEffect *effect;
    bool complete; /* it excludes every kept input of the finding */
} Candidate;

static bool is_always_there(const ReplaySetup *setup, const ArgPath *path)
{
    const GPtrArray *samples = replay_setup_samples(setup);
    for (guint i = 0; path->depth && i < samples->len; i++) {
        const Sample *sample = samples->pdata[i];
        uint64_t address = 0;
        uint32_t offset = setup->signature->params[path->param].offset;
        if (offset + sizeof address <= sample->frame_size)
            memcpy(&address, sample->frame + offset, sizeof address);
        if (!sample_object(sample, address))
            return false;
    }
    return true;
}

/* The hosts' calls with the integers that lie beside the fuzzed values, such as the size in a
 * context. Only what a constraint names is recorded, hence those that say nothing. */
static Recording *record_neighbours(const ReplaySetup *setup)
{
    g_autoptr(GPtrArray) paths = arg_paths(setup->signature, 1);
    g_autoptr(GString) mentions = g_string_new(NULL);
    for (guint i = 0, count = 0; i < paths->len && count < MAX_NEIGHBOURS; i++) {
        const ArgPath *path = paths->pdata[i];
        ArgValue value;
        if (path->type->kind != TYPE_INT || path->type->is_char || strstr(path->name, "[*]") ||
            (path->depth && path->name[0] == '*' && path->type->size == 1) ||
            arg_values_find(replay_setup_host_values(setup), path->name, &value) ||
            !is_always_there(setup, path))
            continue;
        if (count > 0)
            g_string_append(mentions, " && ");
        g_string_append_printf(mentions, "%s == orig(%s)", path->name, path->name);
        count++;
    }
    if (mentions->len == 0)
        return recording_ref(setup->recording);
    g_autoptr(Rules) rules = rules_with(setup->rules, mentions->str);
    g_autoptr(ArgSpec) spec = rules_compile(rules, setup->signature, NULL);
    if (!spec)
        return recording_ref(setup->recording);
    g_autoptr(Point) point =
        point_new_from_spec(setup->point->target, setup->config, setup->point->name,
                            setup->function->index, spec, POINT_UNTIL_RETURN, 0);
    Recording *recording = recording_new(point, NULL, setup->task, NULL);
    return recording ? recording : recording_ref(setup->recording);
}

/* It is checked alone, since a host may break the point's other constraints. */
static bool admits_hosts(const ConstraintChecker *checker, const ConstraintGuess *guess)
{
    if (guess->defines_count)
        return true;
    const char *require[] = {guess->constraint, NULL};
    g_autoptr(ArgSpec) alone =
        arg_spec_compile_text(checker->signature, checker->rules->fuzz, require, NULL);
    for (guint i = 0; i < checker->recording->seeds->len; i++) {
        const ArgValues *values = g_bytes_get_data(checker->recording->seeds->pdata[i], NULL);
        if (!args_check(alone ? alone : checker->spec, values, values, NULL))
            return false;
    }
    return true;
}

static bool weigh_guess(const AnalysisState *state, const EffectInputs *stored,
                        const ConstraintChecker *before, Candidate *candidate)
{
    g_autoptr(Rules) rules = rules_with(before->rules, candidate->guess->constraint);
    g_autoptr(ArgSpec) spec = rules_compile(rules, before->signature, NULL);
    ConstraintChecker after = {rules, before->signature, spec, before->recording};
    g_autofree char *broken = spec ? constraint_check_input(&after, state->input) : NULL;
    if (!broken || !admits_hosts(&after, candidate->guess))
        return false;
    candidate->effect = effect_of_change(stored, before, &after);
    if (candidate->guess->doubt > DOUBT_STRING && effect_hides_bug(stored, candidate->effect)) {
        effect_free(candidate->effect);
        return false;
    }
    candidate->complete = strings_contain(candidate->effect->excluded, state->finding->id);
    return true;
}

static int compare_candidates(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    if (a->complete != b->complete)
        return b->complete - a->complete;
    /* A constraint that says what the arguments are is right, however much it excludes. */
    if (a->guess->doubt != b->guess->doubt)
        return (int)a->guess->doubt - (int)b->guess->doubt;
    if (a->effect->excluded->len != b->effect->excluded->len)
        return (int)a->effect->excluded->len - (int)b->effect->excluded->len;
    return (int)a->effect->seeds_changed - (int)b->effect->seeds_changed;
}

static void offer(GPtrArray *suggestions, const Candidate *candidate)
{
    bool wanted = suggestions->len < MAX_SUGGESTIONS;
    for (guint i = 0; i < suggestions->len; i++) {
        const SuggestedConstraint *earlier = suggestions->pdata[i];
        if (g_str_equal(earlier->constraint, candidate->guess->constraint))
            wanted = false;
    }
    if (!wanted) {
        effect_free(candidate->effect);
        return;
    }
    SuggestedConstraint *suggestion = g_new0(SuggestedConstraint, 1);
    suggestion->constraint = g_strdup(candidate->guess->constraint);
    suggestion->reason = g_strdup(candidate->guess->reason);
    suggestion->effect = candidate->effect;
    g_ptr_array_add(suggestions, suggestion);
}

bool analysis_suggest(const AnalysisState *state, Store *store, GPtrArray **guesses, GError **error)
{
    const ReplaySetup *setup = state->setup;
    g_autoptr(Rules) today = rules_of_config(setup->config, state->input->point);
    const Rules *rules = today ? today : setup->rules;
    g_autoptr(ArgSpec) spec = rules_compile(rules, setup->signature, NULL);
    if (!spec)
        return true;
    g_autoptr(EffectInputs) stored =
        effect_inputs_load(store, replay_setup_program(setup), state->input->point, error);
    if (!stored)
        return false;

    g_autoptr(Recording) recording = record_neighbours(setup);
    ConstraintChecker before = {rules, setup->signature, spec, recording};
    if (!*guesses)
        *guesses = analysis_guess_constraints(state, recording);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    for (guint i = 0; i < (*guesses)->len; i++) {
        Candidate candidate = {.guess = (*guesses)->pdata[i]};
        if (weigh_guess(state, stored, &before, &candidate))
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, compare_candidates);
    for (guint i = 0; i < candidates->len; i++)
        offer(state->analysis->suggestions, &g_array_index(candidates, Candidate, i));
    return true;
}
