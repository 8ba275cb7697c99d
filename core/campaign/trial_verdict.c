/* Which of vivo's own points are not worth their time. What counts is the library code that a point
 * fuzzes and no other does. A point that runs on also runs all that its host does later, whatever
 * the input; of that code, only what the input has opened is fuzzed. */

#include "core/args/lang/values.h"
#include "core/base/text.h"
#include "core/campaign/internal.h"
#include "core/reach/sweep.h"
#include "core/store/finding_rows.h"
#include "core/store/unexamined.h"

#define WRONG_TAG_EXECS_MIN 200
#define WRONG_TAG_SHARE 0.9

#define OWN_BLOCKS_MIN 3
#define TELLING_EXECS_MIN 100

/* A point below SLOW_RATE executions a second does not replace one that is SLOW_FACTOR times as
 * fast. */
#define SLOW_RATE 500
#define SLOW_FACTOR 10

/* More would keep replacing each other's workers. Points that stay for their findings do not count,
 * or they would leave no place for any other. */
#define POINTS_MAX 8

/* A point counts half when it has been fuzzed for this long without a gain. */
#define PATIENCE_SECONDS 30.0

/* Such a call says nothing about the tag. */
static bool has_empty_buffer(const Seed *seed)
{
    ArgValue bytes;
    return arg_values_find_bytes(g_bytes_get_data(seed->values, NULL), &bytes) && bytes.size == 0;
}

/* A few may show a real read past the end, which the room in the host's buffers has hidden. */
static bool crashes_on_most_host_values(const PointRun *run)
{
    unsigned n_crashed = 0;
    unsigned n_passed = 0;
    for (unsigned i = 0; run->trial.crashed && i < run->corpus.seeds->len; i++) {
        const Seed *seed = run->corpus.seeds->pdata[i];
        if (!g_str_equal(seed->origin, "host"))
            continue;
        if (seed->blocks->len > 0)
            n_passed += !has_empty_buffer(seed);
        else if (g_hash_table_contains(run->trial.crashed, seed->values))
            n_crashed++;
    }
    return n_crashed > n_passed;
}

bool trial_is_too_short(const PointRun *run)
{
    return run->figures.execs - run->trial.began.execs < WRONG_TAG_EXECS_MIN;
}

bool trial_shows_wrong_tag(const PointRun *run)
{
    /* It has found no input at all to start from. */
    if (run->failure && run->figures.execs == run->trial.began.execs)
        return true;
    if (run->inputs && arg_spec_is_input(run->inputs->point->spec))
        return false;
    if (crashes_on_most_host_values(run))
        return true;
    uint64_t execs = run->figures.execs - run->trial.began.execs;
    uint64_t crashes = run->figures.crashes - run->trial.began.crashes;
    return !trial_is_too_short(run) && (double)crashes >= WRONG_TAG_SHARE * (double)execs;
}

bool trial_shows_slow_host(const PointRun *run)
{
    /* A limit on executions should give the same result on a busy machine. */
    if (run->campaign->options->execs || !run->inputs || run->failure)
        return false;
    const Point *point = run->inputs->point;
    return point_runs_on(point) && !arg_spec_is_input(point->spec) &&
           !arg_spec_is_stream(point->spec) &&
           run->figures.execs - run->trial.began.execs < TELLING_EXECS_MIN;
}

static bool is_sound(const PointRun *run)
{
    return run->tagged && run->inputs && !run->failure;
}

/* Only a buffer of the very size that the function is told shows a read past its end. A string has
 * its NUL there, and a host reads a file into a buffer with room to spare. */
static bool has_exact_buffer(const PointRun *run)
{
    const HostCall *call = run->inputs->recording->calls->pdata[0];
    ArgValue bytes;
    return !arg_spec_is_input(run->inputs->point->spec) &&
           arg_values_find_bytes(host_call_values(call), &bytes) && bytes.kind == ARG_BUFFER;
}

static double rate_of(const PointRun *run)
{
    return run->figures.seconds > 0 ? (double)run->figures.execs / run->figures.seconds : 0;
}

/* A limit on executions should give the same result on a busy machine. */
static bool is_too_slow_beside(const PointRun *other, const PointRun *run)
{
    return !run->campaign->options->execs && other->has_fuzzed && rate_of(other) < SLOW_RATE &&
           rate_of(other) * SLOW_FACTOR < rate_of(run);
}

static bool can_replace(const PointRun *other, const PointRun *run)
{
    if (other == run || !is_sound(other) || is_too_slow_beside(other, run))
        return false;
    return has_exact_buffer(other) || !has_exact_buffer(run);
}

static bool fuzzes(const PointRun *run, const Function *function, uint32_t block)
{
    uint8_t marks = scheduler_marks(run->campaign->scheduler, run->number)[block];
    if (marks & MARK_HOST)
        return run->inputs->is_callee[function->index];
    return marks & MARK_SEEDED;
}

/* The library's blocks that it fuzzes, and none of the others does. */
static uint32_t count_blocks_beyond(const PointRun *run, const PointRun *const *others,
                                    unsigned n_others)
{
    const Program *program = target_program(run->campaign->target);
    const uint8_t *marks = scheduler_marks(run->campaign->scheduler, run->number);
    uint32_t count = 0;
    for (uint32_t block = 0; block < program_n_blocks(program); block++) {
        if (!(marks[block] & MARKS_COVERED))
            continue;
        const Function *function =
            program_function(program, program_block(program, block)->function);
        bool is_own = function->is_library && fuzzes(run, function, block);
        for (unsigned i = 0; is_own && i < n_others; i++)
            is_own = !fuzzes(others[i], function, block);
        count += is_own;
    }
    return count;
}

static uint32_t count_own_blocks(const PointRun *run)
{
    const GPtrArray *runs = run->campaign->points.runs;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    for (unsigned i = 0; i < runs->len; i++) {
        if (can_replace(runs->pdata[i], run))
            g_ptr_array_add(others, runs->pdata[i]);
    }
    return count_blocks_beyond(run, (const PointRun *const *)others->pdata, others->len);
}

/* The one that fuzzes most of its code; NULL if none fuzzes any. */
static const PointRun *find_nearest(const PointRun *run)
{
    const GPtrArray *runs = run->campaign->points.runs;
    const PointRun *nearest = NULL;
    uint32_t least = count_blocks_beyond(run, NULL, 0);
    for (unsigned i = 0; i < runs->len; i++) {
        const PointRun *other = runs->pdata[i];
        if (!can_replace(other, run))
            continue;
        uint32_t beyond = count_blocks_beyond(run, &other, 1);
        if (beyond < least) {
            nearest = other;
            least = beyond;
        }
    }
    return nearest;
}

static char *explain_overlap(const PointRun *run, uint32_t own_blocks)
{
    const PointRun *nearest = find_nearest(run);
    if (!nearest)
        return g_strdup_printf("it runs only %u block%s of the library", own_blocks,
                               text_plural(own_blocks));
    if (own_blocks == 0)
        return g_strdup_printf("other points run all of its code, above all %s", nearest->name);
    return g_strdup_printf("other points run all but %u of its blocks, above all %s", own_blocks,
                           nearest->name);
}

/* Only a trial shows that. A point that has passed one before may not have run its seeds yet. */
static bool input_changes_nothing(const PointRun *run)
{
    if (run->corpus.has_grown || run->trial.length == 0)
        return false;
    return scheduler_blocks_covered(run->campaign->scheduler, run->number) <=
           run->inputs->recording->blocks->len;
}

bool trial_point_has_findings(const PointRun *run)
{
    Store *store = run->campaign->store;
    g_autoptr(GPtrArray) unexamined = unexamined_list(store, run->name, NULL);
    unsigned n_open = 0;
    findings_count_open(store, (const char *[]){run->name, NULL}, &n_open, NULL);
    return n_open > 0 || (unexamined && unexamined->len > 0 && !run->failure);
}

static bool may_retire(const PointRun *run)
{
    bool is_known = run->has_fuzzed || run->failure || run->trial.tag_is_wrong;
    return run->tagged && run->is_own && is_known && !run->trial.under_way &&
           !trial_point_has_findings(run);
}

/* NULL if it has no fault of its own. */
static char *find_fault(const PointRun *run)
{
    if (run->failure)
        return g_strdup(run->failure->message);
    if (run->trial.tag_is_wrong)
        return g_strdup(
            "it fails on the hosts' own values or on nearly all others, so its tag is wrong");
    if (!run->inputs || !input_changes_nothing(run))
        return NULL;
    if (run->figures.execs < TELLING_EXECS_MIN)
        return g_strdup_printf("it is too slow: it made %" G_GUINT64_FORMAT " executions in %.0f s",
                               run->figures.execs, run->figures.seconds);
    return g_strdup("no change to its input has made it run other code");
}

/* Of equals, the later one goes. */
static PointRun *find_weakest(const Campaign *campaign, uint32_t *weakest_blocks)
{
    PointRun *weakest = NULL;
    double least_worth = G_MAXDOUBLE;
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        PointRun *run = campaign->points.runs->pdata[i];
        if (!is_sound(run) || !may_retire(run))
            continue;
        uint32_t blocks = count_own_blocks(run);
        double worth = (double)blocks - OWN_BLOCKS_MIN;
        if (worth > 0)
            worth *= PATIENCE_SECONDS / (PATIENCE_SECONDS + scheduler_seconds_without_gain(
                                                                campaign->scheduler, run->number));
        if (worth <= least_worth) {
            weakest = run;
            least_worth = worth;
            *weakest_blocks = blocks;
        }
    }
    return weakest;
}

PointRun *trial_find_loser(const Campaign *campaign, char **reason)
{
    unsigned n_tagged = 0;
    unsigned n_sound = 0;
    unsigned n_own = 0;
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        const PointRun *run = campaign->points.runs->pdata[i];
        n_tagged += run->tagged;
        n_sound += is_sound(run);
        /* After a restart the first points to run would give way to all that have not. */
        n_own += is_sound(run) && may_retire(run);
    }
    for (unsigned i = 0; i < campaign->points.runs->len; i++) {
        PointRun *run = campaign->points.runs->pdata[i];
        /* The last one stays, to be fuzzed or to say why it cannot be. */
        bool is_last = is_sound(run) ? n_sound == 1 : n_tagged == 1 && !trials_can_go_on(campaign);
        if (!is_last && may_retire(run) && (*reason = find_fault(run)))
            return run;
    }
    uint32_t blocks = 0;
    PointRun *weakest = n_sound > 1 ? find_weakest(campaign, &blocks) : NULL;
    if (!weakest || (blocks >= OWN_BLOCKS_MIN && n_own <= POINTS_MAX))
        return NULL;
    if (blocks < OWN_BLOCKS_MIN)
        *reason = explain_overlap(weakest, blocks);
    else
        *reason = g_strdup_printf("it runs %u blocks that no other point does, but %d points are "
                                  "worth more",
                                  blocks, POINTS_MAX);
    return weakest;
}
