#include "core/reach/scheduler.h"

#include "core/base/error.h"
#include "core/reach/atlas.h"

#include <string.h>
#include <time.h>

/* Weights rest for this many times as long as they took to compute; and for longer while all that
 * is new are seeds that cover no new block. */
#define COOLDOWN_FACTOR 10
#define MINOR_COOLDOWN_FACTOR 60

/* Screening ends with the first of these. */
#define SCREENING_SECONDS 1.0
#define SCREENING_EXECS 50000

#define SCREENING_TURN 0.1
#define WARM_TURN 0.25
#define COLD_TURN 2.0 /* ten times what it takes to start a worker */

/* Parts of all time: the one that points share evenly, and the one kept for favoured points. */
#define POINT_FLOOR 0.25
#define FAVOURED_PART 0.8

/* A point's claim halves when it has been fuzzed for this long without a gain. What the graph
 * shows within reach may depend on arguments that are not fuzzed. */
#define PATIENCE_SECONDS 30.0

typedef struct {
    uint32_t number;
    Territory *territory;
    GHashTable *traces; /* by id */
    double *cumulative; /* the running sum of the traces' chances; NULL when out of date */
    double score;       /* of all its traces */
    double barren;      /* seconds of fuzzing since its last gain */
    double share;
    double debt; /* seconds that it has had beyond its share */

    bool screening;
    double screened_seconds, booked_seconds;
    uint64_t screened_execs;

    bool favoured;
    uint32_t reachable_at_favour; /* `favoured` holds while the reachable blocks stay as many */
} Entrant;

struct Scheduler {
    ScheduleMode mode;
    GRand *random;
    Atlas *atlas;
    GPtrArray *entrants;
    GHashTable *by_number;
    GArray *favourites; /* of entry blocks */
    uint64_t scored_revision;
    uint64_t minor_revisions; /* since then */
    double scored_at, scoring_seconds;
    double seconds_recomputing;
};

bool schedule_parse_mode(const char *name, ScheduleMode *mode, GError **error)
{
    static const char *const names[] = {
        [SCHEDULE_REACH] = "reach", [SCHEDULE_AFL] = "afl", [SCHEDULE_UNIFORM] = "uniform"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            *mode = i;
            return true;
        }
    }
    return error_set(error, VIVO_ERROR_USAGE, "no schedule \"%s\"; use reach, afl or uniform",
                     name);
}

static void entrant_free(void *data)
{
    Entrant *entrant = data;
    g_hash_table_unref(entrant->traces);
    g_free(entrant->cumulative);
    g_free(entrant);
}

static Entrant *find_entrant(const Scheduler *scheduler, uint32_t point)
{
    return g_hash_table_lookup(scheduler->by_number, GUINT_TO_POINTER(point));
}

Scheduler *scheduler_new(const Program *program, const GArray *host_blocks,
                         const GArray *indirect_calls, ScheduleMode mode, uint32_t random_seed)
{
    Scheduler *scheduler = g_new0(Scheduler, 1);
    scheduler->mode = mode;
    scheduler->random = g_rand_new_with_seed(random_seed);
    scheduler->atlas = atlas_new(program, host_blocks, indirect_calls);
    scheduler->entrants = g_ptr_array_new_with_free_func(entrant_free);
    scheduler->by_number = g_hash_table_new(NULL, NULL);
    scheduler->favourites = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    scheduler->scored_at = -G_MAXDOUBLE;
    return scheduler;
}

void scheduler_free(Scheduler *scheduler)
{
    if (!scheduler)
        return;
    g_array_unref(scheduler->favourites);
    g_hash_table_unref(scheduler->by_number);
    g_ptr_array_unref(scheduler->entrants);
    atlas_free(scheduler->atlas);
    g_rand_free(scheduler->random);
    g_free(scheduler);
}

static bool is_favoured(const Scheduler *scheduler, Entrant *entrant)
{
    const Territory *territory = entrant->territory;
    if (entrant->reachable_at_favour == territory->reachable)
        return entrant->favoured;
    entrant->reachable_at_favour = territory->reachable;
    entrant->favoured = false;
    for (unsigned i = 0; i < scheduler->favourites->len; i++)
        if (territory->marks[g_array_index(scheduler->favourites, uint32_t, i)] & MARK_REACHABLE)
            entrant->favoured = true;
    return entrant->favoured;
}

/* The seeds' speed has no part in it. Time is what points share, and a slow point that is charged
 * by the second has paid for its slowness already. */
static double claim_of(const Entrant *entrant)
{
    return entrant->score * PATIENCE_SECONDS / (PATIENCE_SECONDS + entrant->barren);
}

static void update_shares(Scheduler *scheduler)
{
    const GPtrArray *entrants = scheduler->entrants;
    double claims = 0, favoured = 0;
    for (unsigned i = 0; i < entrants->len; i++)
        claims += claim_of(entrants->pdata[i]);
    for (unsigned i = 0; i < entrants->len; i++) {
        Entrant *entrant = entrants->pdata[i];
        double even = 1.0 / entrants->len;
        double earned = claims > 0 ? claim_of(entrant) / claims : even;
        entrant->share = POINT_FLOOR * even + (1 - POINT_FLOOR) * earned;
        favoured += is_favoured(scheduler, entrant) ? entrant->share : 0;
    }
    for (unsigned i = 0; favoured > 0 && i < entrants->len; i++) {
        Entrant *entrant = entrants->pdata[i];
        entrant->share *= 1 - FAVOURED_PART + (entrant->favoured ? FAVOURED_PART / favoured : 0);
    }
}

static double thread_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void recompute_if_due(Scheduler *scheduler, double now)
{
    uint64_t revisions = scheduler->atlas->revision - scheduler->scored_revision;
    double rest = revisions > scheduler->minor_revisions ? COOLDOWN_FACTOR : MINOR_COOLDOWN_FACTOR;
    if (scheduler->mode != SCHEDULE_REACH || !revisions ||
        now < scheduler->scored_at + rest * scheduler->scoring_seconds)
        return;
    double started = thread_seconds();
    rarity_free(atlas_score(scheduler->atlas));
    for (unsigned i = 0; i < scheduler->entrants->len; i++) {
        Entrant *entrant = scheduler->entrants->pdata[i];
        const GPtrArray *traces = entrant->territory->traces;
        g_clear_pointer(&entrant->cumulative, g_free);
        entrant->score = 0;
        for (unsigned t = 0; t < traces->len; t++)
            entrant->score += ((const Trace *)traces->pdata[t])->score;
    }
    update_shares(scheduler);

    double took = thread_seconds() - started;
    scheduler->scored_revision = scheduler->atlas->revision;
    scheduler->seconds_recomputing += took;
    scheduler->minor_revisions = 0;
    scheduler->scored_at = now + took;
    scheduler->scoring_seconds = took;
}

void scheduler_add_point(Scheduler *scheduler, uint32_t point, uint32_t function, bool past_return,
                         const GArray *host_blocks, bool screened)
{
    scheduler_remove_point(scheduler, point);
    Entrant *entrant = g_new0(Entrant, 1);
    entrant->number = point;
    entrant->territory = atlas_add_territory(scheduler->atlas, function, past_return, host_blocks);
    entrant->traces = g_hash_table_new(g_int64_hash, g_int64_equal);
    entrant->screening = !screened;
    g_ptr_array_add(scheduler->entrants, entrant);
    g_hash_table_insert(scheduler->by_number, GUINT_TO_POINTER(point), entrant);
    update_shares(scheduler);
}

void scheduler_remove_point(Scheduler *scheduler, uint32_t point)
{
    Entrant *entrant = find_entrant(scheduler, point);
    if (!entrant)
        return;
    atlas_remove_territory(scheduler->atlas, entrant->territory);
    g_hash_table_remove(scheduler->by_number, GUINT_TO_POINTER(point));
    g_ptr_array_remove(scheduler->entrants, entrant);
    update_shares(scheduler);
}

void scheduler_add_seed(Scheduler *scheduler, uint32_t point, int64_t id, GArray *blocks,
                        uint64_t nanoseconds)
{
    scheduler_drop_seed(scheduler, point, id);
    Entrant *entrant = find_entrant(scheduler, point);
    if (!entrant || !blocks || !blocks->len)
        return;
    uint32_t covered = entrant->territory->covered;
    Trace *trace = atlas_add_trace(scheduler->atlas, entrant->territory, id, blocks, nanoseconds);
    g_hash_table_insert(entrant->traces, &trace->id, trace);
    g_clear_pointer(&entrant->cumulative, g_free);
    if (entrant->territory->covered > covered)
        entrant->barren = 0;
    else
        scheduler->minor_revisions++;
}

void scheduler_drop_seed(Scheduler *scheduler, uint32_t point, int64_t id)
{
    Entrant *entrant = find_entrant(scheduler, point);
    Trace *trace = entrant ? g_hash_table_lookup(entrant->traces, &id) : NULL;
    if (!trace)
        return;
    g_hash_table_remove(entrant->traces, &id);
    atlas_remove_trace(scheduler->atlas, entrant->territory, trace);
    g_clear_pointer(&entrant->cumulative, g_free);
}

void scheduler_add_indirect_calls(Scheduler *scheduler, const GArray *calls)
{
    atlas_add_calls(scheduler->atlas, calls);
}

void scheduler_favour(Scheduler *scheduler, const GArray *functions)
{
    const Program *program = scheduler->atlas->graph->program;
    g_array_set_size(scheduler->favourites, 0);
    for (unsigned i = 0; functions && i < functions->len; i++) {
        const Function *function = program_function(program, g_array_index(functions, uint32_t, i));
        g_array_append_val(scheduler->favourites, function->first_block);
    }
    for (unsigned i = 0; i < scheduler->entrants->len; i++)
        ((Entrant *)scheduler->entrants->pdata[i])->reachable_at_favour = 0;
    update_shares(scheduler);
}

static double screening_left(const Entrant *entrant)
{
    double left = SCREENING_SECONDS - entrant->screened_seconds - entrant->booked_seconds;
    return entrant->screening ? left : 0;
}

/* Screening comes first, and in it the favoured points and then the least screened. Otherwise it
 * is the point whose share would pay off its debt first. */
static bool goes_before(const Entrant *a, const Entrant *b)
{
    double a_left = MAX(screening_left(a), 0), b_left = MAX(screening_left(b), 0);
    if (a_left > 0 && b_left > 0 && a->favoured != b->favoured)
        return a->favoured;
    if (a_left != b_left)
        return a_left > b_left;
    double a_wait = a->debt / a->share, b_wait = b->debt / b->share;
    return a_wait != b_wait ? a_wait < b_wait : a->share > b->share;
}

/* No point saves up credit, so one that was paused does not take over when it is resumed. */
static void pay_debts(Scheduler *scheduler, double seconds)
{
    for (unsigned i = 0; i < scheduler->entrants->len; i++) {
        Entrant *entrant = scheduler->entrants->pdata[i];
        entrant->debt = MAX(0, entrant->debt - seconds * entrant->share);
    }
}

static Turn book_turn(Scheduler *scheduler, Entrant *entrant, bool cold)
{
    Turn turn = {entrant->number, cold ? COLD_TURN : WARM_TURN, screening_left(entrant) > 0};
    if (turn.screening) {
        turn.seconds = cold ? MAX(screening_left(entrant), SCREENING_TURN) : SCREENING_TURN;
        entrant->booked_seconds += turn.seconds;
    } else {
        pay_debts(scheduler, entrant->debt / entrant->share);
        entrant->debt += turn.seconds;
    }
    return turn;
}

bool scheduler_next_turn(Scheduler *scheduler, double now, ReadinessProbe probe, void *data,
                         Turn *turn)
{
    recompute_if_due(scheduler, now);
    update_shares(scheduler);
    Entrant *best = NULL;
    Readiness best_readiness = READINESS_NONE;
    for (unsigned i = 0; i < scheduler->entrants->len; i++) {
        Entrant *entrant = scheduler->entrants->pdata[i];
        if (best && !goes_before(entrant, best))
            continue;
        Readiness readiness = probe(entrant->number, data);
        if (readiness != READINESS_NONE) {
            best = entrant;
            best_readiness = readiness;
        }
    }
    if (best)
        *turn = book_turn(scheduler, best, best_readiness == READINESS_COLD);
    return best != NULL;
}

void scheduler_charge(Scheduler *scheduler, const Turn *turn, double seconds, uint64_t execs)
{
    /* Sums of tenths of a second fall short of the whole by a rounding error. */
    const double slack = 1e-6;
    Entrant *entrant = find_entrant(scheduler, turn->point);
    if (!entrant)
        return;
    entrant->barren += seconds;
    if (turn->screening)
        entrant->booked_seconds = MAX(0, entrant->booked_seconds - turn->seconds);
    else
        entrant->debt = MAX(0, entrant->debt + seconds - turn->seconds);
    /* A turn that overran has mostly waited for its host to start. */
    entrant->screened_seconds += MIN(seconds, 2 * turn->seconds);
    entrant->screened_execs += execs;
    if (entrant->screened_seconds + slack >= SCREENING_SECONDS ||
        entrant->screened_execs >= SCREENING_EXECS)
        entrant->screening = false;
}

static unsigned draw_by_weight(Scheduler *scheduler, Entrant *entrant)
{
    const GPtrArray *traces = entrant->territory->traces;
    if (!entrant->cumulative) {
        entrant->cumulative = weights_chances(traces);
        for (unsigned i = 1; i < traces->len; i++)
            entrant->cumulative[i] += entrant->cumulative[i - 1];
    }
    double lot = g_rand_double(scheduler->random);
    unsigned low = 0, high = traces->len - 1;
    while (low < high) {
        unsigned middle = low + (high - low) / 2;
        if (lot < entrant->cumulative[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool scheduler_draw_seed(Scheduler *scheduler, double now, uint32_t point, int64_t *id)
{
    Entrant *entrant = find_entrant(scheduler, point);
    if (scheduler->mode == SCHEDULE_AFL || !entrant || !entrant->territory->traces->len)
        return false;
    recompute_if_due(scheduler, now);
    const GPtrArray *traces = entrant->territory->traces;
    unsigned index = scheduler->mode == SCHEDULE_REACH
                         ? draw_by_weight(scheduler, entrant)
                         : (unsigned)g_rand_int_range(scheduler->random, 0, (int)traces->len);
    *id = ((const Trace *)traces->pdata[index])->id;
    return true;
}

double scheduler_share(const Scheduler *scheduler, uint32_t point)
{
    const Entrant *entrant = find_entrant(scheduler, point);
    return entrant ? entrant->share : 0;
}

bool scheduler_is_screening(const Scheduler *scheduler, uint32_t point)
{
    const Entrant *entrant = find_entrant(scheduler, point);
    return entrant && entrant->screening;
}

uint32_t scheduler_blocks_covered(const Scheduler *scheduler, uint32_t point)
{
    const Entrant *entrant = find_entrant(scheduler, point);
    return entrant ? entrant->territory->covered : 0;
}

uint32_t scheduler_blocks_reachable(const Scheduler *scheduler, uint32_t point)
{
    const Entrant *entrant = find_entrant(scheduler, point);
    return entrant ? entrant->territory->reachable : 0;
}

uint32_t scheduler_total_covered(const Scheduler *scheduler)
{
    return scheduler->atlas->covered;
}

double scheduler_seconds_recomputing(const Scheduler *scheduler)
{
    return scheduler->seconds_recomputing;
}
