#include "core/findings/analysis/experiments.h"

#include "core/args/lang/values.h"

#define VERSION 1

char *experiments_format(const Analysis *analysis, const GPtrArray *guesses)
{
    json_t *blame = json_object();
    for (guint i = 0; i < analysis->arguments->len; i++) {
        const AnalyzedArgument *argument = analysis->arguments->pdata[i];
        json_object_set_new(blame, argument->path, json_integer(argument->blame));
    }
    json_t *list = guesses ? json_array() : json_null();
    for (guint i = 0; guesses && i < guesses->len; i++) {
        const ConstraintGuess *guess = guesses->pdata[i];
        json_array_append_new(list, json_pack("[s, s, i, b]", guess->constraint, guess->reason,
                                              guess->doubt, guess->defines_count));
    }
    json_auto_t *json =
        json_pack("{s:i, s:o, s:o}", "version", VERSION, "blame", blame, "guesses", list);
    return json_dumps(json, JSON_COMPACT);
}

static Blame *read_blame(const json_t *by_name, const ArgValues *values)
{
    Blame *blame = g_new0(Blame, arg_values_length(values) + 1);
    for (size_t i = 0; i < arg_values_length(values); i++) {
        json_int_t stored =
            json_integer_value(json_object_get(by_name, arg_values_at(values, i).name));
        if (stored >= 0 && stored <= BLAME_DERIVED)
            blame[i] = (Blame)stored;
    }
    return blame;
}

static GPtrArray *read_guesses(const json_t *list)
{
    GPtrArray *guesses = g_ptr_array_new_with_free_func((GDestroyNotify)constraint_guess_free);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *constraint, *reason;
        int doubt, defines_count;
        if (json_unpack(json_array_get(list, i), "[s, s, i, b]", &constraint, &reason, &doubt,
                        &defines_count) != 0)
            continue;
        ConstraintGuess *guess = g_new(ConstraintGuess, 1);
        *guess =
            (ConstraintGuess){g_strdup(constraint), g_strdup(reason), (Doubt)doubt, defines_count};
        g_ptr_array_add(guesses, guess);
    }
    return guesses;
}

Experiments *experiments_read(const FindingInput *input)
{
    json_auto_t *json = input->experiments ? json_loads(input->experiments, 0, NULL) : NULL;
    if (json_integer_value(json_object_get(json, "version")) != VERSION)
        return NULL;
    Experiments *experiments = g_new0(Experiments, 1);
    experiments->blame = read_blame(json_object_get(json, "blame"), finding_input_values(input));
    const json_t *guesses = json_object_get(json, "guesses");
    if (json_is_array(guesses))
        experiments->guesses = read_guesses(guesses);
    return experiments;
}

void experiments_free(Experiments *experiments)
{
    if (!experiments)
        return;
    g_free(experiments->blame);
    g_clear_pointer(&experiments->guesses, g_ptr_array_unref);
    g_free(experiments);
}
