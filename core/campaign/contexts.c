#include "core/campaign/contexts.h"

#define CALLS_MAX 16
#define ALIKE_SHARE 0.1

/* A context's time counts double after this long without a gain, and at most tenfold. */
#define PATIENCE_SECONDS 3.0
#define IDLE_FACTOR_MAX 9.0

/* A context without a worker waits until the others have had this many times as long as a start. */
#define START_FACTOR 5

#define DEATHS_MAX 3
#define SOUND_EXECS 20000 /* after which a death is not one in a row */

Contexts contexts_make(const GPtrArray *calls, unsigned n_jobs, bool counts_turns)
{
    Contexts contexts = {.count = MAX(MIN(calls->len, CALLS_MAX), n_jobs),
                         .counts_turns = counts_turns};
    contexts.n_calls = MIN(calls->len, contexts.count);
    contexts.items = g_new0(Context, contexts.count);
    for (unsigned i = 0; i < contexts.count; i++)
        contexts.items[i].call = calls->pdata[i % calls->len];
    return contexts;
}

void contexts_clear(Contexts *contexts)
{
    g_free(contexts->items);
    *contexts = (Contexts){0};
}

static double spent_on(const Contexts *contexts, const Context *context)
{
    return contexts->counts_turns ? context->turns : context->seconds;
}

static double counted_against(const Contexts *contexts, const Context *context)
{
    if (contexts->counts_turns)
        return context->turns;
    double start_seconds = context->assignment ? 0 : contexts->start_seconds * START_FACTOR;
    return context->seconds + context->idle_seconds + start_seconds;
}

void context_charge(Context *context, double seconds)
{
    context->seconds += seconds;
    context->idle_seconds +=
        seconds * MIN(context->seconds_without_gain / PATIENCE_SECONDS, IDLE_FACTOR_MAX);
    context->seconds_without_gain += seconds;
}

static bool is_main(const Contexts *contexts, unsigned index)
{
    return index == 0 || contexts->items[index].distinct;
}

/* Whether the calls that are not known to differ have had less than their share, even after one
 * more has been started. Turns are so few that they are shared evenly. */
static bool others_are_due(const Contexts *contexts)
{
    double main_ones = 0;
    double others = 0;
    for (unsigned i = 0; i < contexts->count; i++) {
        if (is_main(contexts, i))
            main_ones += spent_on(contexts, &contexts->items[i]);
        else
            others += spent_on(contexts, &contexts->items[i]);
    }
    if (contexts->counts_turns)
        return others < main_ones;
    return others + contexts->start_seconds < main_ones * ALIKE_SHARE;
}

static bool is_free(const Context *context)
{
    return !context->failed && !context->busy;
}

static Context *least_served(const Contexts *contexts, bool main_ones)
{
    Context *least = NULL;
    for (unsigned i = 0; i < contexts->n_calls; i++) {
        Context *context = &contexts->items[i];
        if (!is_free(context) || is_main(contexts, i) != main_ones)
            continue;
        if (!least || counted_against(contexts, context) < counted_against(contexts, least))
            least = context;
    }
    return least;
}

Context *contexts_choose(const Contexts *contexts)
{
    Context *context = others_are_due(contexts) ? least_served(contexts, false) : NULL;
    if (!context)
        context = least_served(contexts, true);
    /* For a job that would otherwise be idle. Always the same one, so that it is started once. */
    for (unsigned i = 0; !context && i < contexts->count; i++) {
        if (is_free(&contexts->items[i]))
            context = &contexts->items[i];
    }
    return context;
}

bool contexts_note_death(Contexts *contexts, Context *context, uint64_t execs, bool permanent)
{
    if (execs >= SOUND_EXECS)
        context->deaths = 0;
    context->deaths++;
    if (context->deaths < DEATHS_MAX && !permanent)
        return false;
    context->failed = true;
    for (unsigned i = 0; i < contexts->count; i++) {
        Context *other = &contexts->items[i];
        if (other->call == context->call && !other->assignment)
            other->failed = true;
    }
    return true;
}

bool contexts_all_failed(const Contexts *contexts)
{
    for (unsigned i = 0; i < contexts->count; i++) {
        if (!contexts->items[i].failed)
            return false;
    }
    return true;
}

unsigned contexts_count_fuzzed(const Contexts *contexts)
{
    unsigned count = 0;
    for (unsigned i = 0; i < contexts->n_calls; i++) {
        if (contexts->items[i].turns > 0)
            count++;
    }
    return count;
}
