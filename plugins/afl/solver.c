#include "plugins/afl/solver.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "plugins/afl/random.h"

#define TRIES_SLOTS 65536
#define SEARCHED_BYTES_MAX ((size_t)32 << 20) /* for one seed */

/* At how many places a new operand is put. A single byte is found all over by chance. */
#define PLACES_MAX 256
#define PLACES_OF_BYTE 16
#define PLACES_MIN 2

typedef struct {
    uint32_t at;
    uint32_t old_size;
    Operand bytes;
} Edit;

/* One way round of a pair. */
typedef struct {
    const OperandPair *pair;
    uint32_t rank; /* the lowest goes first */
    uint8_t found; /* the side that is looked for */
} Goal;

struct Solver {
    Bytes seed;
    Places places;
    bool is_text;
    size_t searched;
    size_t most;
    size_t n_edits;
    size_t next_edit;
    Edit edits[SOLVER_MUTANTS_MAX];
    OperandLog log; /* a copy, since the host can write to the original */
    Goal goals[2 * OPERAND_PAIRS];
    uint8_t tries[TRIES_SLOTS]; /* by a hash of the site and the wanted side */
};

Solver *solver_new(void)
{
    return calloc(1, sizeof(Solver));
}

void solver_free(Solver *solver)
{
    free(solver);
}

static Bytes bytes_of(const Operand *operand)
{
    return (Bytes){operand->bytes, operand->size};
}

static const Operand *wanted_by(const Goal *goal)
{
    return &goal->pair->sides[1 - goal->found];
}

static uint8_t *tries_of(Solver *solver, const Goal *goal)
{
    const Operand *wanted = wanted_by(goal);
    uint64_t hash = goal->pair->site;
    for (size_t i = 0; i < wanted->size; i++)
        hash = (hash ^ wanted->bytes[i]) * 0x9e3779b97f4a7c15U + 1;
    return &solver->tries[(hash >> 32) % TRIES_SLOTS];
}

static void add_edit(Solver *solver, size_t at, size_t old_size, const Operand *bytes)
{
    if (solver->n_edits < solver->most)
        solver->edits[solver->n_edits++] = (Edit){(uint32_t)at, (uint32_t)old_size, *bytes};
}

/* Fills `found` with at most `most` offsets of the pattern near the seed's places. The one that the
 * seed owes its coverage to comes first, and the others from a random one on. */
static size_t find_near_places(Solver *solver, Bytes pattern, size_t most, uint32_t *found)
{
    const Places *places = &solver->places;
    size_t n_own = places->has_own;
    size_t first_other = random_below(places->count - n_own);
    size_t count = 0;
    for (size_t i = 0; i < places->count && count < most; i++) {
        size_t index = i < n_own ? i : n_own + (first_other + i) % (places->count - n_own);
        size_t start = places->at[index] - size_min(places->at[index], sizeof(uint64_t));
        const uint8_t *end = solver->seed.data + size_min(start + PLACE_REACH, solver->seed.size);
        solver->searched += PLACE_REACH;
        for (const uint8_t *at = solver->seed.data + start;
             count < most && (at = memmem(at, (size_t)(end - at), pattern.data, pattern.size));
             at++)
            found[count++] = (uint32_t)(at - solver->seed.data);
    }
    return count;
}

/* Fills `places` with at most `most` of those that have the pattern. If there are more, it takes
 * the first few, since headers steer most, up to half near the seed's places, and others at random.
 */
static size_t find_places(Solver *solver, Bytes pattern, size_t most, uint32_t *places)
{
    const uint8_t *end = solver->seed.data + solver->seed.size;
    solver->searched += solver->seed.size;
    size_t count = 0;
    for (const uint8_t *at = solver->seed.data;
         (at = memmem(at, (size_t)(end - at), pattern.data, pattern.size)); at++) {
        size_t slot = count < most ? count : random_below(count + 1);
        if (slot < most && (count < most || slot >= most / 4))
            places[slot] = (uint32_t)(at - solver->seed.data);
        count++;
    }
    solver->searched += 32 * count;
    if (count <= most)
        return count;
    find_near_places(solver, pattern, most - most / 2, places + most / 2);
    return most;
}

static Operand spell_binary(uint64_t value, size_t width, bool big_endian)
{
    Operand operand = {.size = (uint8_t)width};
    integer_store(operand.bytes, width, big_endian, value);
    return operand;
}

static Operand spell_digits(int64_t value, bool hexadecimal)
{
    Operand operand;
    char *text = (char *)operand.bytes;
    operand.size = (uint8_t)(hexadecimal ? snprintf(text, OPERAND_BYTES, "%" PRIx64, value)
                                         : snprintf(text, OPERAND_BYTES, "%" PRId64, value));
    return operand;
}

static int64_t signed_value(const Operand *operand)
{
    unsigned unused_bits = 64 - 8 * (unsigned)size_min(operand->size, sizeof(int64_t));
    return (int64_t)(integer_load(operand->bytes, 8 - unused_bits / 8, false) << unused_bits) >>
           unused_bits;
}

/* The fewest bytes that hold it, with or without a sign. */
static size_t width_of(int64_t value)
{
    size_t width = 1;
    while (width < sizeof value && value >> 8 * width != 0 && value >> (8 * width - 1) != -1)
        width++;
    return width;
}

/* A limit is met exactly, or just passed. */
static int64_t choose_wanted(const Goal *goal, int step)
{
    uint64_t wanted = (uint64_t)signed_value(wanted_by(goal));
    return (int64_t)(goal->pair->kind == OPERANDS_ORDER ? wanted + (uint64_t)step : wanted);
}

static int last_step(const Goal *goal)
{
    return goal->pair->kind == OPERANDS_ORDER ? 1 : -1;
}

/* After the change that made a seed, a field's place can be found by trying each byte. */
static size_t most_places_of_byte(const Solver *solver, size_t most)
{
    return size_min(most, solver->places.has_own ? PLACE_REACH : PLACES_OF_BYTE);
}

/* C widens what it compares, so the seed may hold fewer bytes. The most that are found say most. */
static void plan_binary(Solver *solver, const Goal *goal, bool big_endian, size_t most)
{
    const Operand *side = &goal->pair->sides[goal->found];
    int64_t found = signed_value(side);
    size_t least = width_of(found);
    size_t needed = width_of(choose_wanted(goal, 0));
    uint32_t places[PLACES_MAX];
    for (size_t width = size_min(side->size, sizeof found); width >= least; width--) {
        if ((width > 4 && width < 8 && width > least) || (width == 1 && big_endian))
            continue;
        if (width < needed)
            return;
        Operand pattern = spell_binary((uint64_t)found, width, big_endian);
        size_t count = find_places(solver, bytes_of(&pattern),
                                   width == 1 ? most_places_of_byte(solver, most) : most, places);
        for (size_t i = 0; i < count; i++) {
            for (int step = -1; step <= last_step(goal); step++) {
                Operand wanted =
                    spell_binary((uint64_t)choose_wanted(goal, step), width, big_endian);
                add_edit(solver, places[i], width, &wanted);
            }
        }
        if (count && found != 0)
            return;
    }
}

static void plan_digits(Solver *solver, const Goal *goal, bool hexadecimal, size_t most)
{
    Operand pattern = spell_digits(signed_value(&goal->pair->sides[goal->found]), hexadecimal);
    uint32_t places[PLACES_MAX];
    size_t count = find_places(solver, bytes_of(&pattern), size_min(most, PLACES_OF_BYTE), places);
    for (size_t i = 0; i < count; i++) {
        for (int step = -1; step <= last_step(goal); step++) {
            Operand wanted = spell_digits(choose_wanted(goal, step), hexadecimal);
            add_edit(solver, places[i], pattern.size, &wanted);
        }
    }
}

static size_t first_word_size(Bytes text)
{
    size_t size = 0;
    while (size < text.size && byte_is_in_word(text.data[size]))
        size++;
    return size;
}

/* An input that ends within a keyword shows whether the library checks that there is room for it.
 */
static void plan_cut_keyword(Solver *solver, size_t at, Operand keyword)
{
    if (keyword.size < 2)
        return;
    keyword.size--;
    add_edit(solver, at, solver->seed.size, &keyword);
}

/* The library may have copied less of the seed than it compares, so a beginning will do. */
static void plan_bytes(Solver *solver, const Goal *goal, size_t most)
{
    Bytes pattern = bytes_of(&goal->pair->sides[goal->found]);
    const Operand *wanted = wanted_by(goal);
    if (!pattern.size) {
        add_edit(solver, solver->seed.size, 0, wanted);
        return;
    }
    uint32_t places[PLACES_MAX];
    size_t count;
    while (!(count = find_places(solver, pattern, most, places)) && pattern.size > 1)
        pattern.size /= 2;
    if (pattern.size == 1)
        count = size_min(count, PLACES_OF_BYTE);
    size_t word_size = goal->pair->kind == OPERANDS_TEXT ? first_word_size(pattern) : wanted->size;
    for (size_t i = 0; i < count; i++) {
        add_edit(solver, places[i], wanted->size, wanted);
        if (pattern.size != wanted->size)
            add_edit(solver, places[i], pattern.size, wanted);
        if (word_size != wanted->size && word_size != pattern.size)
            add_edit(solver, places[i], word_size, wanted);
        if (goal->pair->kind == OPERANDS_TEXT && pattern.size == OPERAND_BYTES)
            add_edit(solver, places[i], solver->seed.size, wanted);
        plan_cut_keyword(solver, places[i], *wanted);
    }
}

static bool is_of_integers(const OperandPair *pair)
{
    return pair->kind == OPERANDS_EQUALITY || pair->kind == OPERANDS_ORDER;
}

static void plan_goal(Solver *solver, const Goal *goal)
{
    uint8_t *tries = tries_of(solver, goal);
    if (*tries > 8 && !random_one_in(*tries / 8))
        return;
    size_t most = PLACES_MAX / ((size_t)*tries * *tries + 1);
    if (most < PLACES_MIN)
        most = PLACES_MIN;
    size_t planned = solver->n_edits;
    if (is_of_integers(goal->pair)) {
        plan_binary(solver, goal, false, most);
        plan_binary(solver, goal, true, most);
        plan_digits(solver, goal, false, solver->is_text ? most : PLACES_MIN);
        if (solver->is_text && signed_value(&goal->pair->sides[goal->found]) > 9)
            plan_digits(solver, goal, true, most);
    } else {
        plan_bytes(solver, goal, most);
    }
    if (solver->n_edits > planned && *tries < UINT8_MAX)
        ++*tries;
}

/* Integers that are ordered are mostly sizes and counts, which make poor tokens. */
static void note_token(Solver *solver, const Goal *goal, Tokens *tokens)
{
    Operand token = *wanted_by(goal);
    if (goal->pair->kind == OPERANDS_ORDER)
        return;
    if (is_of_integers(goal->pair)) {
        int64_t value = signed_value(&token);
        token = spell_binary((uint64_t)value, width_of(value), random_one_in(2));
    }
    solver->searched += solver->seed.size;
    if (token.size > 1 && !memmem(solver->seed.data, solver->seed.size, token.bytes, token.size))
        tokens_note_compared(tokens, bytes_of(&token));
}

static int compare_goals(const void *left, const void *right)
{
    uint32_t a = ((const Goal *)left)->rank;
    uint32_t b = ((const Goal *)right)->rank;
    return (a > b) - (a < b);
}

static bool is_sound(const OperandPair *pair)
{
    if (pair->sides[0].size > OPERAND_BYTES || pair->sides[1].size > OPERAND_BYTES)
        return false;
    return !is_of_integers(pair) || (pair->sides[0].size && pair->sides[1].size);
}

/* Two variables give a new goal with every seed, so they rank behind a constant that is new. */
static uint32_t rank_of(Solver *solver, const Goal *goal)
{
    uint32_t tries = *tries_of(solver, goal);
    if (is_of_integers(goal->pair) && !goal->pair->second_is_constant)
        tries += goal->pair->kind == OPERANDS_ORDER ? 8 : 2;
    return tries << 16 | (uint32_t)random_below(1U << 16);
}

static size_t list_goals(Solver *solver)
{
    size_t count = 0;
    for (size_t i = 0; i < solver->log.count; i++) {
        const OperandPair *pair = &solver->log.pairs[i];
        if (!is_sound(pair))
            continue;
        uint8_t n_sides = pair->second_is_constant ? 1 : 2;
        for (uint8_t side = 0; side < n_sides; side++) {
            Goal *goal = &solver->goals[count++];
            *goal = (Goal){.pair = pair, .found = side};
            goal->rank = rank_of(solver, goal);
        }
    }
    qsort(solver->goals, count, sizeof *solver->goals, compare_goals);
    return count;
}

void solver_begin(Solver *solver, Bytes seed, const Places *places, const OperandLog *log,
                  size_t most, Tokens *tokens)
{
    solver->seed = seed;
    solver->places = *places;
    solver->is_text = bytes_are_text(seed);
    solver->most = size_min(most, SOLVER_MUTANTS_MAX);
    solver->searched = solver->n_edits = solver->next_edit = 0;
    solver->log.count = (uint32_t)size_min(log->count, OPERAND_PAIRS);
    memcpy(solver->log.pairs, log->pairs, solver->log.count * sizeof *log->pairs);
    size_t count = list_goals(solver);
    for (size_t i = 0; i < count; i++) {
        if (solver->n_edits == solver->most || solver->searched > SEARCHED_BYTES_MAX)
            break;
        note_token(solver, &solver->goals[i], tokens);
        plan_goal(solver, &solver->goals[i]);
    }
}

bool solver_next(Solver *solver, Mutant *mutant)
{
    if (solver->next_edit == solver->n_edits)
        return false;
    const Edit *edit = &solver->edits[solver->next_edit++];
    mutant_set(mutant, solver->seed);
    mutant_replace(mutant, edit->at, edit->old_size, bytes_of(&edit->bytes));
    return true;
}
