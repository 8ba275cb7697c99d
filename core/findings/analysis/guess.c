/* Thinks of the constraints that a function's author may have had in mind. */
#include "core/findings/analysis/analysis_state.h"

#include "core/args/lang/paths.h"
#include "core/findings/analysis/crash_boundary.h"
#include "core/findings/analysis/terminator.h"
#include "core/tagging/words.h"

#include <math.h>

#define MAX_ENUMERATORS 32
/* Bytes that hosts keep this small are codes or indices; others are data, of any value. */
#define MAX_BYTE_CODE 31

typedef struct {
    const AnalysisState *state;
    const Recording *recording;
    ArgValues *around; /* the crashing values, and the host's integers beside them */
    GPtrArray *guesses;
} Guesser;

/* A number that the crash needs: an integer, or the length of a buffer. */
typedef struct {
    ArgValue value;
    char *label; /* "len" or "count(buf)" */
    CrashBoundary boundary;
    char *low, *high; /* the bounds that the boundaries give, or NULL */
} NeededNumber;

void constraint_guess_free(ConstraintGuess *guess)
{
    g_free(guess->constraint);
    g_free(guess->reason);
    g_free(guess);
}

/* Adds `first && second`, of which one may be NULL. */
static void add_guess(Guesser *guesser, Doubt doubt, const char *first, const char *second,
                      const char *reason)
{
    if (!first && !second)
        return;
    ConstraintGuess *guess = g_new0(ConstraintGuess, 1);
    if (first && second)
        guess->constraint = g_strconcat(first, " && ", second, NULL);
    else
        guess->constraint = g_strdup(first ? first : second);
    guess->reason = g_strdup(reason);
    guess->doubt = doubt;
    g_ptr_array_add(guesser->guesses, guess);
}

static char *format_bound(const char *label, const char *relation, WideInt number)
{
    g_autofree char *text = scalar_format(number);
    if (number == 1 && g_str_equal(relation, ">="))
        return g_strdup_printf("%s > 0", label);
    return g_strdup_printf("%s %s %s", label, relation, text);
}

/* How a value is compared: a buffer by the length that follows it, if one does. */
static char *label_of(const AnalysisState *state, const ArgValue *value)
{
    if (scalar_is_integer(value))
        return g_strdup(value->name);
    for (guint i = 0; i < state->analysis->arguments->len; i++) {
        const AnalyzedArgument *argument = state->analysis->arguments->pdata[i];
        ArgValue length;
        if (argument->blame == BLAME_DERIVED &&
            arg_values_find(state->values, argument->path, &length) && scalar_is_integer(&length) &&
            scalar_get(&length, 0) == value->count)
            return g_strdup(length.name);
    }
    return g_strdup_printf("count(%s)", value->name);
}

/* If the other value is fuzzed, moving it along with the boundary must move the boundary. */
static bool boundary_follows(const AnalysisState *state, const NeededNumber *needed,
                             LastGoodValue last_good, int step, const ArgValue *other)
{
    if (!other->fuzzed || !scalar_is_integer(other) || !scalar_is_integer(&needed->value))
        return true;
    g_autoptr(ArgValues) beyond = arg_values_with_integer(state->values, needed->value.name,
                                                          (int64_t)(last_good.good + step));
    g_autoptr(ArgValues) moved =
        arg_values_with_integer(beyond, other->name, (int64_t)(scalar_get(other, 0) + step));
    g_autoptr(ArgValues) values = replay_setup_conform(state->setup, moved);
    if (!values || !arg_values_equal(values, moved))
        return true;
    return !crash_tester_crashes(state->tester, values);
}

/* A value that is not fuzzed cannot be moved to see whether the boundary follows, and a struct has
 * many that may equal it by chance. So its name must say that it counts or bounds something. */
static bool may_be_bound(const NeededNumber *needed, const ArgValue *other)
{
    if (other->fuzzed || !scalar_is_integer(other))
        return true;
    const char *name = other->name + strlen(other->name);
    while (name > other->name && !strchr(".>*", name[-1]))
        name--;
    unsigned hints = words_of_variable(name);
    if (hints & HINT_LENGTH)
        return true;
    if (!scalar_is_integer(&needed->value))
        return false;
    bool is_plural = g_str_has_suffix(name, "s") && !hints && !g_str_has_suffix(name, "us");
    return is_plural || hints & HINT_LAST || words_are_related(needed->value.name, name) ||
           name_has_word(name, " max min total used top width height ");
}

/* A boundary that lies exactly at another value is seldom there by chance. */
static void guess_relation(Guesser *guesser, const NeededNumber *needed, const ArgValue *other)
{
    const AnalysisState *state = guesser->state;
    g_autofree char *label = label_of(state, other);
    g_autofree char *reason = g_strdup_printf("the crash begins exactly at %s", label);
    WideInt number = value_measure(other);
    LastGoodValue low = needed->boundary.low, high = needed->boundary.high;
    if (g_str_equal(label, needed->label) || number == 0 || !may_be_bound(needed, other))
        return;
    if (high.found && (number == high.good || number == high.good + 1) &&
        boundary_follows(state, needed, high, 1, other)) {
        g_autofree char *text =
            g_strjoin(" ", needed->label, number == high.good ? "<=" : "<", label, NULL);
        add_guess(guesser, DOUBT_RELATION, needed->low, text, reason);
    }
    /* Crashes begin at 0 or 1 for reasons of their own. */
    if (low.found && low.good > 1 && (number == low.good || number == low.good - 1) &&
        boundary_follows(state, needed, low, -1, other)) {
        g_autofree char *text =
            g_strjoin(" ", needed->label, number == low.good ? ">=" : ">", label, NULL);
        add_guess(guesser, DOUBT_RELATION, text, needed->high, reason);
    }
}

static void guess_length(Guesser *guesser, const ArgValue *length, const ArgValue *buffer)
{
    const AnalysisState *state = guesser->state;
    if (!crash_needs_overstated_length(state->tester, state->values, guesser->recording->seeds,
                                       length, buffer))
        return;
    g_autofree char *text = g_strdup_printf("count(%s) == %s", buffer->name, length->name);
    add_guess(guesser, DOUBT_STRUCTURE, text, NULL, "no host claims more than it passes");
    ((ConstraintGuess *)guesser->guesses->pdata[guesser->guesses->len - 1])->defines_count = true;
}

static void guess_host_range(Guesser *guesser, const NeededNumber *needed)
{
    ValueRange passed = value_range_of(guesser->recording->seeds, needed->value.name);
    WideInt number = value_measure(&needed->value);
    if (value_range_holds(passed, number))
        return;
    bool low = number < passed.min || needed->low;
    bool high = number > passed.max || needed->high;
    g_autofree char *first = low ? format_bound(needed->label, ">=", passed.min) : NULL;
    g_autofree char *second = high ? format_bound(needed->label, "<=", passed.max) : NULL;
    add_guess(guesser, DOUBT_HOST_RANGE, first, second, "no host went further");
}

static void guess_number(Guesser *guesser, const ArgValue *value)
{
    g_autofree char *label = label_of(guesser->state, value);
    CrashBoundary boundary =
        crash_boundary_find(guesser->state->tester, guesser->state->values, value->name);
    /* A negative index can go unnoticed for a while, which makes it no less wrong. */
    if (boundary.low.good < 0 && value_range_of(guesser->recording->seeds, value->name).min >= 0)
        boundary.low.good = 0;
    g_autofree char *low = boundary.low.found ? format_bound(label, ">=", boundary.low.good) : NULL;
    g_autofree char *high =
        boundary.high.found ? format_bound(label, "<=", boundary.high.good) : NULL;
    NeededNumber needed = {*value, label, boundary, low, high};

    for (size_t i = 0; i < arg_values_length(guesser->around); i++) {
        ArgValue other = arg_values_at(guesser->around, i);
        if (!scalar_is_integer(&other) && !value_is_resizable(&other))
            continue;
        guess_length(guesser, value, &other);
        guess_length(guesser, &other, value);
        if (!boundary.isolated)
            guess_relation(guesser, &needed, &other);
    }
    if (boundary.isolated && (value_measure(value) == 0 || value_measure(value) == -1)) {
        g_autofree char *text = format_bound(label, "!=", value_measure(value));
        add_guess(guesser, DOUBT_ONE_VALUE, text, NULL, "the values next to it do not crash");
    }
    /* The size of a test's own buffer, or of its data, is no limit for other callers. */
    ArgValue counted;
    bool is_length =
        !scalar_is_integer(value) ||
        length_find_buffer(guesser->state->setup, guesser->state->values, value, &counted);
    if (is_length && (guesser->state->analysis->is_hosts_fault || guesser->state->input->in_host))
        return;
    add_guess(guesser, DOUBT_BOUNDARY, low, high, "the crash begins just beyond");
    if (!is_length)
        guess_host_range(guesser, &needed);
}

static void guess_enumerators(Guesser *guesser, const ArgValue *value)
{
    g_autoptr(GPtrArray) paths = arg_paths(guesser->state->setup->signature, 2);
    const ArgPath *path = value_find_path(value, paths);
    if (!path)
        return;
    const Type *type = path->type;
    if (type->kind != TYPE_ENUM || !type->n_enumerators || type->n_enumerators > MAX_ENUMERATORS)
        return;
    g_autoptr(GString) text = g_string_new(value->name);
    for (size_t i = 0; i < type->n_enumerators; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : " in {", type->enumerators[i].name);
    add_guess(guesser, DOUBT_STRUCTURE, g_string_append_c(text, '}')->str, NULL,
              "these are the values of its type");
}

static char *format_element(const ArgValue *value, size_t index)
{
    if (value->number != ARG_FLOAT)
        return scalar_format(scalar_get(value, index));
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_strdup(g_ascii_dtostr(text, sizeof text, arg_value_real(value, index)));
}

static long double element(const ArgValue *value, size_t index)
{
    if (value->number == ARG_FLOAT)
        return arg_value_real(value, index);
    return (long double)scalar_get(value, index);
}

/* Bounds a real number, or every element of an array, by the least and the most that hosts had. */
static void guess_elements(Guesser *guesser, const ArgValue *value, bool upper)
{
    g_autofree char *bound = NULL;
    long double extreme = upper ? -INFINITY : INFINITY;
    for (guint i = 0; i < guesser->recording->seeds->len; i++) {
        ArgValue own;
        if (!arg_values_find(g_bytes_get_data(guesser->recording->seeds->pdata[i], NULL),
                             value->name, &own))
            continue;
        for (size_t j = 0; j < own.count; j++) {
            long double number = element(&own, j);
            if (upper ? number > extreme : number < extreme) {
                extreme = number;
                g_free(bound);
                bound = format_element(&own, j);
            }
        }
    }
    bool is_bytes = value->kind == ARG_BUFFER && value->width == 1;
    if (!bound || (is_bytes && (!upper || extreme < 1 || extreme > MAX_BYTE_CODE)))
        return;
    g_autofree char *text =
        g_strdup_printf("%s%s %s %s", value->name, value->kind == ARG_SCALAR ? "" : "[*]",
                        upper ? "<=" : ">=", bound);
    add_guess(guesser, DOUBT_HOST_RANGE, text, NULL, "no host went further");
}

/* The host's own data may do for the crash, so the buffer need not be among the needed values. */
static void guess_string(Guesser *guesser, const ArgValue *value)
{
    if (!terminator_is_missing(guesser->state, value) &&
        !terminator_alone_ends(guesser->state, value))
        return;
    g_autofree char *text = g_strdup_printf("string(%s)", value->name);
    add_guess(guesser, DOUBT_STRING, text, NULL, "every host passes a terminated string");
    ((ConstraintGuess *)guesser->guesses->pdata[guesser->guesses->len - 1])->defines_count = true;
}

static void guess_value(Guesser *guesser, const ArgValue *value)
{
    bool has_numbers =
        value->kind == ARG_SCALAR || value->kind == ARG_ARRAY || value->kind == ARG_BUFFER;
    if (scalar_is_integer(value)) {
        guess_enumerators(guesser, value);
    } else if (has_numbers && value->width <= sizeof(double)) {
        guess_elements(guesser, value, true);
        guess_elements(guesser, value, false);
    }
    if (scalar_is_integer(value) || value_is_resizable(value))
        guess_number(guesser, value);
}

static ArgValues *values_around(const AnalysisState *state, const Recording *recording)
{
    const HostCall *call = state->setup->call;
    g_autoptr(GPtrArray) calls = recording_calls_like(recording, call->key, call->host);
    const HostCall *like = calls->pdata[0];
    ArgValues *around = arg_values_copy(state->values);
    const ArgValues *host = host_call_values(like);
    for (size_t i = 0; g_str_equal(like->key, call->key) && i < arg_values_length(host); i++) {
        ArgValue value = arg_values_at(host, i), present;
        if (arg_values_find(around, value.name, &present))
            continue;
        g_autoptr(ArgValues) earlier = around;
        around = arg_values_with(earlier, &value);
    }
    return around;
}

GPtrArray *analysis_guess_constraints(const AnalysisState *state, const Recording *recording)
{
    g_autoptr(ArgValues) around = values_around(state, recording);
    Guesser guesser = {state, recording, around,
                       g_ptr_array_new_with_free_func((GDestroyNotify)constraint_guess_free)};
    /* Each run of a hang takes the whole time limit. */
    if (state->input->report->class == CRASH_HANG && state->analysis->leaning != LEANING_MISUSE)
        return guesser.guesses;
    for (guint i = 0; i < state->analysis->arguments->len; i++) {
        const AnalyzedArgument *argument = state->analysis->arguments->pdata[i];
        ArgValue value;
        if (!arg_values_find(state->values, argument->path, &value))
            continue;
        guess_string(&guesser, &value);
        if (argument->blame == BLAME_NEEDED)
            guess_value(&guesser, &value);
    }
    return guesser.guesses;
}
