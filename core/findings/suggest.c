/* Checks guessed constraints against the hosts' calls, and ranks them by what else they cost. */
#include "core/findings/inquiry.h"

#include "core/args/lang/paths.h"
#include "core/args/lang/spec.h"
#include "core/base/strings.h"
#include "core/findings/effect.h"
#include "core/findings/scalar.h"

#define MAX_SUGGESTIONS 4
#define MAX_NEIGHBOURS 32

typedef struct {
    const Guess *guess;
    Effect *effect;
    bool complete; /* it excludes every kept input of the finding */
} Candidate;

static bool is_always_there(const Scene *scene, const ArgPath *path)
{
    const GPtrArray *samples =
        survey_samples(target_survey(scene->point->target), scene->function->index);
    for (guint i = 0; path->depth && i < samples->len; i++) {
        const Sample *sample = samples->pdata[i];
        uint64_t address = 0;
        uint32_t offset = scene->signature->params[path->param].offset;
        if (offset + sizeof address <= sample->frame_size)
            memcpy(&address, sample->frame + offset, sizeof address);
        if (!sample_object(sample, address))
            return false;
    }
    return true;
}

/* The hosts' calls with the integers that lie beside the fuzzed values, such as the size in a
 * context. Only what a constraint names is recorded, hence those that say nothing. */
static Recording *record_neighbours(const Scene *scene)
{
    g_autoptr(GPtrArray) paths = arg_paths(scene->signature, 1);
    g_autoptr(GString) mentions = g_string_new(NULL);
    for (guint i = 0, count = 0; i < paths->len && count < MAX_NEIGHBOURS; i++) {
        const ArgPath *path = paths->pdata[i];
        ArgValue value;
        if (path->type->kind != TYPE_INT || path->type->is_char || strstr(path->name, "[*]") ||
            (path->depth && path->name[0] == '*' && path->type->size == 1) ||
            arg_values_find(scene_host_values(scene), path->name, &value) ||
            !is_always_there(scene, path))
            continue;
        g_string_append_printf(mentions, "%s%s == orig(%s)", count++ ? " && " : "", path->name,
                               path->name);
    }
    g_autoptr(Rules) rules = rules_with(scene->rules, mentions->str);
    g_autoptr(ArgSpec) spec = mentions->len ? rules_compile(rules, scene->signature, NULL) : NULL;
    g_autoptr(Point) point =
        spec ? point_new_from_spec(scene->point->target, scene->config, scene->point->name,
                                   scene->function->index, spec, POINT_UNTIL_RETURN, 0)
             : NULL;
    Recording *recording = point ? recording_new(point, NULL, scene->task, NULL) : NULL;
    return recording ? recording : recording_ref(scene->recording);
}

/* It is checked alone, since a host may break the point's other constraints. */
static bool admits_hosts(const Judge *judge, const Guess *guess)
{
    if (guess->defines_count)
        return true;
    const char *require[] = {guess->constraint, NULL};
    g_autoptr(ArgSpec) alone =
        arg_spec_compile_text(judge->signature, judge->rules->fuzz, require, NULL);
    for (guint i = 0; i < judge->recording->seeds->len; i++) {
        const ArgValues *values = g_bytes_get_data(judge->recording->seeds->pdata[i], NULL);
        if (!args_check(alone ? alone : judge->spec, values, values, NULL))
            return false;
    }
    return true;
}

static bool weigh_guess(const Inquiry *inquiry, const Stock *stock, const Judge *before,
                        Candidate *candidate)
{
    g_autoptr(Rules) rules = rules_with(before->rules, candidate->guess->constraint);
    g_autoptr(ArgSpec) spec = rules_compile(rules, before->signature, NULL);
    Judge after = {rules, before->signature, spec, before->recording};
    g_autofree char *broken = spec ? judge_input(&after, inquiry->input) : NULL;
    if (!broken || !admits_hosts(&after, candidate->guess))
        return false;
    candidate->effect = stock_effect(stock, before, &after);
    candidate->complete = strings_contain(candidate->effect->excluded, inquiry->finding->id);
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
        const Exclusion *earlier = suggestions->pdata[i];
        wanted &= !g_str_equal(earlier->constraint, candidate->guess->constraint);
    }
    if (!wanted) {
        effect_free(candidate->effect);
        return;
    }
    Exclusion *suggestion = g_new0(Exclusion, 1);
    suggestion->constraint = g_strdup(candidate->guess->constraint);
    suggestion->reason = g_strdup(candidate->guess->reason);
    suggestion->effect = candidate->effect;
    g_ptr_array_add(suggestions, suggestion);
}

bool inquiry_suggest(const Inquiry *inquiry, Store *store, GError **error)
{
    const Scene *scene = inquiry->scene;
    g_autoptr(Rules) today = rules_of_config(scene->config, inquiry->input->point);
    const Rules *rules = today ? today : scene->rules;
    g_autoptr(ArgSpec) spec = rules_compile(rules, scene->signature, NULL);
    if (!spec || inquiry->input->excluded_by)
        return true;
    g_autoptr(Stock) stock = stock_load(store, scene_program(scene), inquiry->input->point, error);
    if (!stock)
        return false;

    g_autoptr(Recording) recording = record_neighbours(scene);
    Judge before = {rules, scene->signature, spec, recording};
    g_autoptr(GPtrArray) guesses = inquiry_guess(inquiry, recording);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(Candidate));
    for (guint i = 0; i < guesses->len; i++) {
        Candidate candidate = {.guess = guesses->pdata[i]};
        if (weigh_guess(inquiry, stock, &before, &candidate))
            g_array_append_val(candidates, candidate);
    }
    g_array_sort(candidates, compare_candidates);
    for (guint i = 0; i < candidates->len; i++)
        offer(inquiry->analysis->suggestions, &g_array_index(candidates, Candidate, i));
    return true;
}
