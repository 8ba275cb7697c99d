#include "plugins/afl/search.h"

#include <stdlib.h>

#include "plugins/afl/changes.h"
#include "plugins/afl/limits.h"
#include "plugins/afl/link.h"
#include "plugins/afl/random.h"
#include "plugins/afl/solver.h"

#define OVERHEAD_NS 3000 /* of any input in a batch */

/* Solving may take this long for one seed, but gets at least so many mutants. */
#define SOLVING_NS (16 * DRAW_NANOSECONDS)
#define SOLVING_MUTANTS_MIN 32
#define LOGGING_SLOWDOWN 8

struct Search {
    Channel *channel;
    Tokens *tokens;
    Solver *solver;
    PlaceMemory *place_memory;
    Limits limits;
    Mutant entry;  /* AFL++'s choice */
    Mutant solved; /* what the solver works on */

    /* The draw at hand, if `draw` is set. The host can write to that, so these are copies. */
    Draw *draw;
    DrawKind kind;
    Bytes seed;
    Places places;
    uint64_t seed_ns;
    bool is_text;
    bool is_exhausted; /* it has no more inputs */
    uint64_t spent_ns;
    uint64_t n_run;
    uint64_t slow_bytes; /* for while the limits bound memory */

    /* The batch. */
    uint32_t wanted;       /* inputs */
    uint32_t examined;     /* of those that have run */
    bool is_closed;        /* it takes no more inputs */
    uint64_t requested_at; /* or 0 if no request for it is under way */
    uint64_t cut_before;
    BatchYield yield;
};

static Mutant make_buffer(size_t room)
{
    return (Mutant){.data = malloc(room), .room = room};
}

Search *search_new(Channel *channel)
{
    Search *search = calloc(1, sizeof *search);
    if (!search)
        return NULL;
    *search = (Search){
        .channel = channel,
        .tokens = tokens_new(),
        .solver = solver_new(),
        .place_memory = place_memory_new(),
        .limits = limits_make(channel->input_max, channel->slow_us),
        .entry = make_buffer(channel->input_max),
        .solved = make_buffer(channel->input_max),
    };
    if (search->tokens && search->solver && search->place_memory && search->entry.data &&
        search->solved.data)
        return search;
    search_free(search);
    return NULL;
}

void search_free(Search *search)
{
    tokens_free(search->tokens);
    solver_free(search->solver);
    place_memory_free(search->place_memory);
    free(search->entry.data);
    free(search->solved.data);
    free(search);
}

void search_set_entry(Search *search, Bytes entry)
{
    mutant_set(&search->entry, entry);
}

bool search_is_steered(const Search *search)
{
    return !search->channel->afl_chooses_seeds;
}

/* AFL++'s own choice of entries depends on how often it sees each path, so it must see all. */
static bool is_batching(const Search *search)
{
    return search_is_steered(search) && search->channel->takes_batches;
}

static Bytes input_of(const Search *search, const Draw *draw)
{
    if (draw->is_afls_entry)
        return (Bytes){search->entry.data, search->entry.size};
    return (Bytes){draw->input, size_min(draw->size, search->limits.size_max)};
}

Bytes search_seed(const Search *search)
{
    if (search->draw->is_afls_entry)
        return input_of(search, search->draw);
    return search->seed;
}

static void await_turn(const Search *search)
{
    while (!channel_has_turn(search->channel))
        link_park(search->channel);
}

/* A field that holds zero is found all over the seed, and one past its end nowhere. */
static void scramble_piece(Mutant *mutant, const Places *places)
{
    size_t at = random_below(mutant->size + 1);
    if (places->count && random_one_in(2))
        at = size_min(places_choose(places), mutant->size);
    else if (random_one_in(2))
        at = random_scale(mutant->size + 1) - 1;
    size_t size = random_scale(64);
    size = mutant_resize_piece(mutant, at, size, size);
    for (size_t i = 0; i < size; i++)
        mutant->data[at + i] = (uint8_t)random_bits();
}

static void begin_solving(Search *search)
{
    Channel *channel = search->channel;
    Mutant *solved = &search->solved;
    mutant_set(solved, search->seed);
    if (search->kind == DRAW_SOLVE_VARIANT)
        scramble_piece(solved, &search->places);
    await_turn(search);
    uint64_t began = link_now_ns();
    batch_add(&channel->batch, solved->data, solved->size);
    channel->slow_us = limits_seed_us(&search->limits, search->seed_ns * LOGGING_SLOWDOWN);
    channel->slow_bytes = 0;
    link_log_operands(channel);
    batch_clear(&channel->batch);
    size_t most = SOLVING_MUTANTS_MIN + SOLVING_NS / (search->seed_ns + OVERHEAD_NS);
    solver_begin(search->solver, (Bytes){solved->data, solved->size}, &search->places,
                 &channel->operands, most, search->tokens);
    search->spent_ns += link_now_ns() - began;
}

static bool is_solving(const Search *search)
{
    return search->kind == DRAW_SOLVE || search->kind == DRAW_SOLVE_VARIANT;
}

static bool runs_seed_itself(const Search *search)
{
    return search->kind == DRAW_TRY || search->kind == DRAW_PRIME || search->kind == DRAW_SHARE;
}

static void begin_draw(Search *search)
{
    Draws *draws = &search->channel->draws;
    link_await_draw(search->channel);
    Draw *draw = draws_at(draws, draws->done);
    search->draw = draw;
    search->kind = (DrawKind)draw->kind;
    search->seed = input_of(search, draw);
    search->seed_ns = draw->nanoseconds;
    search->is_text = bytes_are_text(search->seed);
    place_memory_list(search->place_memory, search->seed, &search->places);
    search->is_exhausted = search->kind == DRAW_DONATE;
    search->slow_bytes = CHANNEL_SLOW_BYTES_MIN;
    search->spent_ns = search->n_run = 0;
    if (is_solving(search))
        begin_solving(search);
}

static void end_draw(Search *search)
{
    Draws *draws = &search->channel->draws;
    search->draw->spent_ns = search->spent_ns;
    search->draw = NULL;
    if (draws->put - ++draws->done == DRAWS_WAITING / 2)
        link_send(PLUGIN_WANTS_DRAWS, -1);
}

static bool is_draw_over(const Search *search)
{
    if (search->kind == DRAW_MUTATE)
        return search->spent_ns >= DRAW_NANOSECONDS * 7 / 8;
    return search->is_exhausted;
}

/* As many as take the rest of the draw's time. */
static uint32_t choose_batch_size(const Search *search)
{
    if (!is_batching(search))
        return 1;
    uint64_t each_ns = search->seed_ns + OVERHEAD_NS;
    uint64_t left_ns = DRAW_NANOSECONDS;
    if (search->kind == DRAW_MUTATE && search->n_run) {
        each_ns = search->spent_ns / search->n_run + 1;
        left_ns -= search->spent_ns;
    }
    return (uint32_t)size_min(left_ns / each_ns + 1, BATCH_INPUTS);
}

static void open_batch(Search *search)
{
    if (search->draw && is_draw_over(search))
        end_draw(search);
    if (!search->draw)
        begin_draw(search);
    search->wanted = choose_batch_size(search);
    search->yield = (BatchYield){0};
    search->channel->batch.has_seeds = runs_seed_itself(search);
    if (runs_seed_itself(search))
        search->yield.limit_us = limits_seed_us(&search->limits, search->seed_ns);
    else
        search->yield.limit_us = limits_mutant_us(&search->limits, search->seed_ns);
}

static void clear_batch(Search *search)
{
    Batch *batch = &search->channel->batch;
    search->n_run += batch->count;
    if (!runs_seed_itself(search))
        limits_note(&search->limits, &search->yield);
    /* Then the seed itself needs more. */
    if (search->yield.n_cut > batch->count / 2 && search->slow_bytes < UINT32_MAX)
        search->slow_bytes *= 8;
    batch_clear(batch);
    search->wanted = search->examined = 0;
    search->is_closed = false;
}

/* Call it first in every hook that may follow a request. */
static void account_request(Search *search)
{
    if (!search->requested_at)
        return;
    uint64_t took = link_now_ns() - search->requested_at;
    search->requested_at = 0;
    search->spent_ns += took;
    search->yield.nanoseconds += took;
    search->yield.n_cut += search->channel->slow_execs - search->cut_before;
}

static Bytes batch_input(const Batch *batch, uint32_t index)
{
    return (Bytes){batch->bytes + batch->inputs[index].start, batch->inputs[index].size};
}

static void judge_seed(const Search *search, Bytes seed, BatchVerdict verdict)
{
    if (search->kind == DRAW_PRIME || !is_batching(search))
        return;
    if (verdict != BATCH_KNOWN) {
        search->draw->result = DRAW_USEFUL;
        link_send_input(search->kind == DRAW_SHARE ? PLUGIN_SHARED : PLUGIN_USEFUL, seed);
    } else if (search->channel->result.outcome < OUTCOME_SKIPPED) {
        search->draw->result = DRAW_NEEDLESS;
    }
}

/* Goes through what has run. It stops at a novel mutant, which is for AFL++ to keep, and returns
 * true. A batch that has been dealt with is cleared. */
static bool examine_batch(Search *search)
{
    const Batch *batch = &search->channel->batch;
    account_request(search);
    for (; search->examined < batch->done; search->examined++) {
        BatchVerdict verdict = (BatchVerdict)batch->inputs[search->examined].verdict;
        Bytes input = batch_input(batch, search->examined);
        if (runs_seed_itself(search))
            judge_seed(search, input, verdict);
        else if (verdict == BATCH_NOVEL)
            return true;
        else if (verdict == BATCH_SHORTER)
            link_send_input(PLUGIN_USEFUL, input);
    }
    if (search->is_closed && batch->done >= batch->count)
        clear_batch(search);
    return false;
}

static bool has_room(const Search *search)
{
    const Batch *batch = &search->channel->batch;
    return !search->is_closed && batch->count < search->wanted && !batch_is_full(batch);
}

bool search_wants_mutant(Search *search)
{
    if (examine_batch(search))
        return false;
    if (!search->wanted)
        open_batch(search);
    return search->kind == DRAW_MUTATE && has_room(search);
}

void search_add(Search *search, Bytes mutant)
{
    size_t most = limits_size(&search->limits, search_seed(search).size);
    if (!search_is_steered(search))
        most = search->limits.size_max;
    mutant.size = size_min(mutant.size, most);
    if (!bytes_equal(mutant, search_seed(search)))
        batch_add(&search->channel->batch, mutant.data, mutant.size);
}

/* The draws that wait are seeds of weight, and stay as they are until they are done. */
static Bytes choose_donor(const Search *search, Bytes from_afl)
{
    Draws *draws = &search->channel->draws;
    if (from_afl.size && random_one_in(4))
        return from_afl;
    unsigned done = draws->done;
    return input_of(search, draws_at(draws, done + (unsigned)random_below(draws->put - done)));
}

/* False if there is nothing to run. */
static bool make_input(Search *search, Bytes donor, Mutant *mutant)
{
    if (is_solving(search)) {
        search->is_exhausted = !solver_next(search->solver, mutant);
        return !search->is_exhausted;
    }
    Bytes seed = search_seed(search);
    if (runs_seed_itself(search)) {
        mutant_set(mutant, seed);
        search->is_exhausted = true;
        return seed.size > 0;
    }
    mutant->room = limits_size(&search->limits, seed.size);
    mutant_set(mutant, seed);
    ChangeSources sources = {search->tokens, &search->places, choose_donor(search, donor),
                             search->is_text};
    changes_make(mutant, &sources);
    return !bytes_equal((Bytes){mutant->data, mutant->size}, seed);
}

static void fill_batch(Search *search, Bytes donor)
{
    Batch *batch = &search->channel->batch;
    while (has_room(search) && !search->is_exhausted) {
        Mutant mutant = {.data = batch_next_bytes(batch), .room = search->limits.size_max};
        if (make_input(search, donor, &mutant) && mutant.size)
            batch_commit(batch, mutant.size);
    }
    search->is_closed = true;
}

static void ready_for_single_input(Search *search)
{
    search->channel->command = CHANNEL_RUN_INPUT;
    search->channel->slow_us = limits_seed_us(&search->limits, search->seed_ns);
    search->channel->slow_bytes = 0;
}

/* It has been counted, and must not be lost if no other turn comes. */
static Bytes request_novel(Search *search)
{
    ready_for_single_input(search);
    search->yield.has_novel = true;
    search->draw->n_novel++;
    Bytes mutant = batch_input(&search->channel->batch, search->examined++);
    place_memory_note(search->place_memory, search_seed(search), mutant);
    return mutant;
}

static Bytes request_batch(Search *search)
{
    Channel *channel = search->channel;
    await_turn(search);
    channel->slow_us = search->yield.limit_us;
    bool bounds_memory = !runs_seed_itself(search) && limits_bound_memory(&search->limits);
    channel->slow_bytes = bounds_memory ? search->slow_bytes : 0;
    search->cut_before = channel->slow_execs;
    search->requested_at = link_now_ns();
    if (is_batching(search)) {
        channel->command = CHANNEL_RUN_BATCH;
        return (Bytes){channel->batch.bytes, 1};
    }
    channel->command = CHANNEL_RUN_INPUT;
    channel_count(&channel->fuzzed);
    channel->batch.done = 1;
    return batch_input(&channel->batch, 0);
}

Bytes search_next_request(Search *search, Bytes donor)
{
    const Batch *batch = &search->channel->batch;
    for (;;) {
        if (examine_batch(search))
            return request_novel(search);
        if (!search->wanted)
            open_batch(search);
        fill_batch(search, donor);
        if (batch->done < batch->count)
            return request_batch(search);
    }
}

void search_let_run(Search *search)
{
    account_request(search);
    await_turn(search);
    ready_for_single_input(search);
    channel_count(&search->channel->fuzzed);
}
