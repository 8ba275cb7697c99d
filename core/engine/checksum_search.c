#include "core/engine/checksum_search.h"

#include <string.h>

#include "core/args/lang/values.h"
#include "core/engine/checksum_repair.h"
#include "core/engine/comparison_probe.h"
#include "core/engine/residue.h"
#include "core/engine/stored_value.h"

#define RUNS_MAX 512
#define NANOSECONDS_MAX 1000000000
#define LOG_LIMIT 16 /* comparisons of each check */

/* The bytes that are flipped first: some all over the input, and some around each place that holds
 * an operand. */
#define SPREAD_FLIPS 16
#define NEARBY_FLIPS_MAX 64
#define NEARBY_PLACES_MAX 2
#define LEADS_MAX 3 /* that are followed for one check */

/* How many bytes in a row the operand must depend on: see is_computed_from(). */
#define RUN_OF_HASH 3
#define RUN_OF_STEADY_SUM 6
#define RUN_OF_SUM 9
#define RUN_OF_WORDS 17
#define RUN_MAX 20
#define UNREACHED_MAX 12 /* flips in each direction that keep the execution from the check */

/* An input may fail a comparison of so many bytes, and yet show it to be a checksum. */
#define WIDE_BYTES 3

#define TEXT_DIGEST_MIN 20 /* characters, unless they are hexadecimal */

typedef struct {
    ComparisonProbe probe;
    const GArray *bypasses;
    GByteArray *input;
    GArray *log;         /* of the input as it is */
    GArray *occurrences; /* of that log */
    GHashTable *leads;   /* by each check that may be a checksum: how many have been followed */
    GArray *found;
} Search;

/* Flipping the byte at `position` changes one operand of a comparison, and not the other. */
typedef struct {
    Occurrence occurrence;
    const CheckComparison *seen; /* without the flip */
    unsigned side;
    size_t position;
} Lead;

GArray *checksum_search_candidates(const Program *program, const GArray *blocks,
                                   const GArray *bypasses)
{
    GArray *candidates = g_array_new(false, false, sizeof(uint32_t));
    unsigned at = 0;
    for (uint32_t i = 0; i < program_n_checks(program); i++) {
        const Check *check = program_check(program, i);
        if (check->kind != CHECK_COMPARISON)
            continue;
        while (at < blocks->len && g_array_index(blocks, uint32_t, at) < check->block)
            at++;
        if (at == blocks->len || g_array_index(blocks, uint32_t, at) != check->block)
            continue;
        const Bypass *known = bypasses_find(bypasses, i);
        if (!known || !known->is_checksum)
            g_array_append_val(candidates, i);
    }
    return candidates;
}

/* The bit varies, so that even a plain sum takes several values. */
static void flip(GByteArray *input, size_t position)
{
    input->data[position] ^= (uint8_t)(1U << position % 3);
}

static GArray *run_flipped(Search *search, size_t position)
{
    flip(search->input, position);
    GArray *log = comparison_probe_run(&search->probe, search->input);
    flip(search->input, position);
    return log;
}

static bool changes_only(const CheckComparison *now, const CheckComparison *seen, unsigned side)
{
    return !comparisons_agree(now, seen, side) && comparisons_agree(now, seen, !side);
}

/* Adds what is compared with each further byte flipped, until one makes no difference. */
static void extend_run(Search *search, const Lead *lead, bool forwards, GArray *run)
{
    size_t position = forwards ? lead->position : lead->position - 1;
    unsigned unreached = 0;
    while (position < search->input->len && run->len < RUN_MAX && unreached < UNREACHED_MAX) {
        g_autoptr(GArray) log = run_flipped(search, position);
        const CheckComparison *now = comparison_log_find(log, lead->occurrence);
        if (now && comparisons_agree(now, lead->seen, lead->side))
            return;
        if (now && changes_only(now, lead->seen, lead->side))
            g_array_insert_vals(run, forwards ? run->len : 0, now, 1);
        else
            unreached++;
        position += forwards ? 1 : SIZE_MAX;
    }
}

/* Of CheckComparison, by position: one for each byte in a row around the lead's that changes its
 * operand. */
static GArray *follow(Search *search, const Lead *lead)
{
    GArray *run = g_array_new(false, false, sizeof(CheckComparison));
    extend_run(search, lead, true, run);
    extend_run(search, lead, false, run);
    return run;
}

static bool are_adjacent(uint64_t a, uint64_t b)
{
    return MAX(a, b) - MIN(a, b) <= 1;
}

/* Whether the operand behaves like a count, or like the position of the first fault: it moves one
 * way, or by steps of one. A sum does neither, since the flipped bit varies. */
static bool is_count(const GArray *run, const Lead *lead)
{
    uint64_t original = comparison_integer(lead->seen, lead->side);
    bool rises = false;
    bool falls = false;
    unsigned n_small_steps = 0;
    for (unsigned i = 1; i < run->len; i++) {
        uint64_t before =
            comparison_integer(&g_array_index(run, CheckComparison, i - 1), lead->side);
        uint64_t now = comparison_integer(&g_array_index(run, CheckComparison, i), lead->side);
        rises |= now > before;
        falls |= now < before;
        n_small_steps += are_adjacent(now, before) || are_adjacent(now, original);
    }
    return !rises || !falls || n_small_steps * 4 >= run->len * 3;
}

/* In compressed data a flip garbles a name as it would a digest. A digest in text is hexadecimal,
 * or long. */
static bool is_plain_word(const CheckComparison *comparison, unsigned side)
{
    const char *text = (const char *)comparison->operands[side];
    size_t length = strnlen(text, comparison->sizes[side]);
    if (comparison->is_integer || length + 1 < comparison->sizes[side] || length >= TEXT_DIGEST_MIN)
        return false;
    bool is_hexadecimal = length > 1;
    for (size_t i = 0; i < length; i++) {
        if (!g_ascii_isprint(text[i]))
            return false;
        is_hexadecimal &= g_ascii_isxdigit(text[i]);
    }
    return !is_hexadecimal;
}

/* A copy of the input changes in another byte with each flip, and a product of two fields seldom in
 * its lowest. A sum changes in that one always, and a hash in several. */
static bool is_computed_from(const GArray *run, const Lead *lead)
{
    const uint8_t *original = lead->seen->operands[lead->side];
    unsigned changes[CHECK_OPERAND_MAX] = {0};
    unsigned n_scattered = 0;
    for (unsigned i = 0; i < run->len; i++) {
        const uint8_t *now = g_array_index(run, CheckComparison, i).operands[lead->side];
        unsigned n_changed = 0;
        for (size_t at = 0; at < CHECK_OPERAND_MAX; at++) {
            changes[at] += now[at] != original[at];
            n_changed += now[at] != original[at];
        }
        n_scattered += n_changed > 1;
    }
    bool is_integer = lead->seen->is_integer;
    unsigned steady = changes[0]; /* how often the byte changes that does so most */
    for (size_t at = 1; !is_integer && at < CHECK_OPERAND_MAX; at++)
        steady = MAX(steady, changes[at]);
    if ((is_integer && is_count(run, lead)) || is_plain_word(lead->seen, lead->side))
        return false;
    if (run->len >= RUN_OF_WORDS && (is_integer || steady * 5 >= run->len))
        return true;
    if (run->len >= RUN_OF_SUM && steady * 2 >= run->len)
        return true;
    if (steady < run->len)
        return false;
    return run->len >= RUN_OF_STEADY_SUM || (run->len >= RUN_OF_HASH && n_scattered == run->len);
}

static bool passes_always(const GArray *log, uint32_t check)
{
    bool is_reached = false;
    for (unsigned i = 0; i < log->len; i++) {
        const CheckComparison *comparison = &g_array_index(log, CheckComparison, i);
        if (comparison->check == check && !comparison->is_equal)
            return false;
        is_reached |= comparison->check == check;
    }
    return is_reached;
}

static bool mutant_can_be_repaired(Search *search, const Lead *lead, Checksum checksum)
{
    Runner *runner = search->probe.runner;
    flip(search->input, lead->position);
    g_autoptr(ArgValues) mutant = comparison_probe_decode(runner, search->input);
    flip(search->input, lead->position);
    g_autoptr(GArray) forced = bypasses_with(
        search->bypasses, (Bypass){checksum.check, CHECK_FORCE_EQUAL, .stored = checksum.stored});
    g_autoptr(ArgValues) repaired =
        mutant ? checksum_repair(runner, forced, mutant, REPAIR_THOROUGH) : NULL;
    if (!repaired)
        return false;
    g_autoptr(GByteArray) input = comparison_probe_encode(runner, repaired);
    g_autoptr(GArray) log = comparison_probe_run(&search->probe, input);
    return comparison_log_find(log, lead->occurrence) && passes_always(log, checksum.check);
}

/* For what cannot be repaired: the other operand must come from a field of the input. Else this may
 * be a test's expected result, or the hash of one name against that of another. */
static bool is_compared_with_field(Search *search, const Lead *lead)
{
    const Program *program = runner_program(search->probe.runner);
    const Check *check = program_check(program, lead->occurrence.check);
    Lead other = {lead->occurrence, lead->seen, .side = !lead->side};
    if (!program_check_function(program, check)->is_library ||
        !passes_always(search->log, check->index) ||
        !comparison_probe_locate(&search->probe, search->input, other.occurrence, other.seen,
                                 other.side, &other.position))
        return false;
    g_autoptr(GArray) run = follow(search, &other);
    return !comparison_probe_is_spent(&search->probe) && !is_computed_from(run, &other);
}

static bool is_confirmed(Search *search, const Lead *lead, const GArray *run, Checksum *checksum)
{
    if (mutant_can_be_repaired(search, lead, *checksum))
        return true;
    if (run->len >= RUN_OF_SUM && is_compared_with_field(search, lead))
        return true;
    checksum->stored = STORED_NOWHERE;
    return lead->side == 0 && lead->seen->is_integer &&
           residue_is_tested_by(runner_program(search->probe.runner), checksum->check) &&
           mutant_can_be_repaired(search, lead, *checksum);
}

static void examine(Search *search, const Lead *lead)
{
    void *key = GUINT_TO_POINTER(lead->occurrence.check);
    unsigned followed = GPOINTER_TO_UINT(g_hash_table_lookup(search->leads, key)) + 1;
    g_hash_table_insert(search->leads, key, GUINT_TO_POINTER(followed));
    Checksum checksum = {lead->occurrence.check, lead->side ? STORED_FIRST : STORED_SECOND};
    g_autoptr(GArray) run = follow(search, lead);
    bool is_checksum = is_computed_from(run, lead) && is_confirmed(search, lead, run, &checksum);
    if (is_checksum)
        g_array_append_val(search->found, checksum);
    if (is_checksum || followed == LEADS_MAX)
        g_hash_table_remove(search->leads, key);
}

/* Of each check, only the first comparison that the flip changes is a lead. */
static void try_flip(Search *search, size_t position)
{
    g_autoptr(GArray) log = run_flipped(search, position);
    g_autoptr(GHashTable) changed = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < search->log->len; i++) {
        Lead lead = {g_array_index(search->occurrences, Occurrence, i),
                     &g_array_index(search->log, CheckComparison, i), .position = position};
        void *key = GUINT_TO_POINTER(lead.occurrence.check);
        if (!g_hash_table_contains(search->leads, key) || g_hash_table_contains(changed, key))
            continue;
        const CheckComparison *now = comparison_log_find(log, lead.occurrence);
        lead.side = now && comparisons_agree(now, lead.seen, 0);
        if (now && changes_only(now, lead.seen, lead.side)) {
            g_hash_table_add(changed, key);
            examine(search, &lead);
        }
    }
}

/* The places of either operand, as Patch; none if there are too many to tell. */
static GArray *find_operands(const Search *search, const CheckComparison *comparison)
{
    GArray *places = g_array_new(false, false, sizeof(Patch));
    for (unsigned side = 0; side < (comparison->is_equal ? 1 : 2); side++) {
        g_autoptr(GArray) found = stored_value_search((Replacement){comparison, side},
                                                      search->input, NEARBY_PLACES_MAX + 1);
        if (found->len <= NEARBY_PLACES_MAX)
            g_array_append_vals(places, found->data, found->len);
    }
    return places;
}

/* Most comparisons are ruled out here, as they fail on small values, or on some that the input does
 * not hold. */
static void choose_checks(Search *search, const GArray *candidates)
{
    g_autoptr(GHashTable) reached = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) ruled_out = g_hash_table_new(NULL, NULL);
    for (unsigned i = 0; i < search->log->len; i++) {
        const CheckComparison *comparison = &g_array_index(search->log, CheckComparison, i);
        void *key = GUINT_TO_POINTER(comparison->check);
        g_hash_table_add(reached, key);
        if (comparison->is_equal || g_hash_table_contains(ruled_out, key))
            continue;
        g_autoptr(GArray) places = NULL;
        if (comparison_size(comparison) >= WIDE_BYTES)
            places = find_operands(search, comparison);
        if (!places || places->len == 0)
            g_hash_table_add(ruled_out, key);
    }
    for (unsigned i = 0; i < candidates->len; i++) {
        void *key = GUINT_TO_POINTER(g_array_index(candidates, uint32_t, i));
        if (g_hash_table_contains(reached, key) && !g_hash_table_contains(ruled_out, key))
            g_hash_table_insert(search->leads, key, NULL);
    }
}

/* A checksum mostly lies just after what it covers, or just before. */
static void flip_near_operands(Search *search)
{
    unsigned n_flips = 0;
    for (unsigned i = 0; i < search->log->len && n_flips < NEARBY_FLIPS_MAX; i++) {
        const CheckComparison *comparison = &g_array_index(search->log, CheckComparison, i);
        void *key = GUINT_TO_POINTER(comparison->check);
        if (!g_hash_table_contains(search->leads, key) || comparison_size(comparison) < 2 ||
            g_array_index(search->occurrences, Occurrence, i).ordinal >= LEADS_MAX)
            continue;
        g_autoptr(GArray) places = find_operands(search, comparison);
        for (unsigned j = 0; j < places->len; j++) {
            const Patch *place = &g_array_index(places, Patch, j);
            const size_t positions[] = {place->offset - 5, place->offset + place->size + 4};
            for (size_t k = 0; k < G_N_ELEMENTS(positions); k++) {
                if (positions[k] >= search->input->len ||
                    !g_hash_table_contains(search->leads, key))
                    continue;
                try_flip(search, positions[k]);
                n_flips++;
            }
        }
    }
}

static void flip_all_over(Search *search)
{
    size_t size = search->input->len;
    size_t count = MIN(size, SPREAD_FLIPS);
    for (size_t i = 0; i < count && g_hash_table_size(search->leads) > 0; i++)
        try_flip(search, (2 * i + 1) * size / (2 * count));
}

/* Orders that force what `bypasses` does, and log those of the candidates that are in `only`, or
 * with NULL all. */
static GArray *make_orders(const Program *program, const GArray *bypasses, const GArray *candidates,
                           GHashTable *only)
{
    GArray *orders = bypasses_orders(program, bypasses, LOG_LIMIT);
    for (unsigned i = 0; i < candidates->len; i++) {
        uint32_t check = g_array_index(candidates, uint32_t, i);
        if (!bypasses_find(bypasses, check) &&
            (!only || g_hash_table_contains(only, GUINT_TO_POINTER(check))))
            check_orders_add(orders, program_check(program, check), CHECK_WATCH, LOG_LIMIT);
    }
    return orders;
}

GArray *checksum_search(Runner *runner, const GArray *bypasses, const ArgValues *values,
                        const GArray *candidates)
{
    const Program *program = runner_program(runner);
    g_autoptr(GArray) all_orders = make_orders(program, bypasses, candidates, NULL);
    g_autoptr(GByteArray) input = comparison_probe_encode(runner, values);
    g_autoptr(GHashTable) leads = g_hash_table_new(NULL, NULL);
    Search search = {
        {runner, all_orders, RUNS_MAX, NANOSECONDS_MAX}, bypasses, input, .leads = leads};
    g_autoptr(GArray) log = comparison_probe_run(&search.probe, input);
    g_autoptr(GArray) occurrences = comparison_log_occurrences(log);
    search.log = log;
    search.occurrences = occurrences;
    search.found = g_array_new(false, false, sizeof(Checksum));
    choose_checks(&search, candidates);
    g_autoptr(GArray) orders = make_orders(program, bypasses, candidates, leads);
    search.probe.orders = orders;
    flip_near_operands(&search);
    flip_all_over(&search);
    return search.found;
}
