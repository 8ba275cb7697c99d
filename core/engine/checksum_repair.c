#include "core/engine/checksum_repair.h"

#include <string.h>

#include "core/engine/comparison_probe.h"
#include "core/engine/residue.h"
#include "core/engine/stored_value.h"

#define ROUNDS_MAX 8
#define RUNS_MAX 1024
#define NANOSECONDS_MAX 2000000000

/* A value that is found in more places is not plain to see. */
#define PLACES_MAX 6

/* After so many that could not be repaired, the input is taken for a lost cause. */
#define FAILURES_MAX 4

/* A digest that a loop compares byte by byte is looked for in pieces of this size. */
#define PIECE_BYTES 4

typedef struct {
    ComparisonProbe probe;
    const GArray *bypasses;
    RepairEffort effort;
    GByteArray *input;
    GArray *log; /* of that input */
    unsigned n_failures;
} Repair;

/* What is being mended. */
typedef struct {
    Occurrence occurrence;
    CheckComparison seen;
    unsigned stored; /* the side that is taken to come from the input */
} Mismatch;

static bool needs_repair(const GArray *bypasses, const CheckComparison *comparison)
{
    return !comparison->is_equal && bypasses_force(bypasses, comparison->check);
}

bool checksum_repair_is_needed(const GArray *bypasses, const GArray *comparisons)
{
    for (unsigned i = 0; i < comparisons->len; i++) {
        if (needs_repair(bypasses, &g_array_index(comparisons, CheckComparison, i)))
            return true;
    }
    return false;
}

/* Keeps the patch if the stored operand has become the computed one. */
static bool try_patch(Repair *repair, const Mismatch *mismatch, const Patch *patch)
{
    uint8_t *place = repair->input->data + patch->offset;
    Patch before = *patch;
    memcpy(before.bytes, place, patch->size);
    memcpy(place, patch->bytes, patch->size);
    g_autoptr(GArray) log = comparison_probe_run(&repair->probe, repair->input);
    const CheckComparison *now = comparison_log_find(log, mismatch->occurrence);
    if (now && now->is_equal && comparisons_agree(now, &mismatch->seen, !mismatch->stored)) {
        g_array_unref(repair->log);
        repair->log = g_steal_pointer(&log);
        return true;
    }
    memcpy(place, before.bytes, patch->size);
    return false;
}

/* Takes `patches`. */
static bool try_patches(Repair *repair, const Mismatch *mismatch, GArray *patches)
{
    g_autoptr(GArray) owned = patches;
    for (unsigned i = 0; i < owned->len; i++) {
        if (try_patch(repair, mismatch, &g_array_index(owned, Patch, i)))
            return true;
    }
    return false;
}

static bool try_places_of(Repair *repair, const Mismatch *mismatch, const CheckComparison *operands)
{
    return try_patches(
        repair, mismatch,
        stored_value_search((Replacement){operands, mismatch->stored}, repair->input, PLACES_MAX));
}

/* Joins the comparisons of single bytes from `first` on; false if there are not enough. */
static bool join_bytes(const GArray *log, Occurrence first, CheckComparison *piece)
{
    *piece = (CheckComparison){.sizes = {PIECE_BYTES, PIECE_BYTES}};
    for (unsigned i = 0; i < PIECE_BYTES; i++, first.ordinal++) {
        const CheckComparison *byte = comparison_log_find(log, first);
        if (!byte || !byte->is_integer || comparison_size(byte) != 1)
            return false;
        piece->operands[0][i] = byte->operands[0][0];
        piece->operands[1][i] = byte->operands[1][0];
    }
    return true;
}

static bool mend_as_piece(Repair *repair, const Mismatch *mismatch)
{
    CheckComparison piece;
    Occurrence first = mismatch->occurrence;
    first.ordinal -= first.ordinal % PIECE_BYTES;
    return join_bytes(repair->log, first, &piece) && try_places_of(repair, mismatch, &piece);
}

static bool mend_by_search(Repair *repair, const Mismatch *mismatch)
{
    return mend_as_piece(repair, mismatch) || try_places_of(repair, mismatch, &mismatch->seen);
}

static bool mend_by_locating(Repair *repair, const Mismatch *mismatch)
{
    size_t last;
    if (repair->effort == REPAIR_QUICK ||
        !comparison_probe_locate(&repair->probe, repair->input, mismatch->occurrence,
                                 &mismatch->seen, mismatch->stored, &last))
        return false;
    Replacement replacement = {&mismatch->seen, mismatch->stored};
    return try_patches(repair, mismatch, stored_value_guess(replacement, repair->input, last));
}

static bool mend_residue(Repair *repair, Occurrence occurrence, const CheckComparison *seen)
{
    size_t last;
    if (repair->effort == REPAIR_QUICK ||
        !comparison_probe_locate(&repair->probe, repair->input, occurrence, seen, 0, &last))
        return false;
    Mismatch mismatch = {occurrence, *seen, 0};
    return try_patches(repair, &mismatch,
                       residue_solve_bits(&repair->probe, repair->input, occurrence, seen, last)) ||
           try_patches(repair, &mismatch, residue_solve_sum(repair->input, seen, last));
}

static bool mend(Repair *repair, Occurrence occurrence, const CheckComparison *seen)
{
    StoredSide side = bypasses_find(repair->bypasses, occurrence.check)->stored;
    if (side == STORED_NOWHERE)
        return mend_residue(repair, occurrence, seen);
    Mismatch mismatch = {occurrence, *seen, side == STORED_SECOND};
    if (side != STORED_UNKNOWN)
        return mend_by_search(repair, &mismatch) || mend_by_locating(repair, &mismatch);
    Mismatch reverse = {occurrence, *seen, 1};
    if (residue_is_tested_by(runner_program(repair->probe.runner), occurrence.check) &&
        mend_residue(repair, occurrence, seen))
        return true;
    return mend_by_search(repair, &mismatch) || mend_by_search(repair, &reverse) ||
           mend_by_locating(repair, &mismatch) || mend_by_locating(repair, &reverse);
}

/* The last go first, since what a program checks after unpacking lies inside what it has checked
 * before. Returns whether any was mended. */
static bool run_round(Repair *repair)
{
    g_autoptr(GArray) occurrences = comparison_log_occurrences(repair->log);
    bool has_mended = false;
    for (unsigned i = occurrences->len; i-- > 0;) {
        if (repair->n_failures >= FAILURES_MAX || comparison_probe_is_spent(&repair->probe))
            break;
        Occurrence occurrence = g_array_index(occurrences, Occurrence, i);
        const CheckComparison *seen = comparison_log_find(repair->log, occurrence);
        if (!seen || !needs_repair(repair->bypasses, seen))
            continue;
        if (mend(repair, occurrence, seen))
            has_mended = true;
        else
            repair->n_failures++;
    }
    return has_mended;
}

ArgValues *checksum_repair(Runner *runner, const GArray *bypasses, const ArgValues *values,
                           RepairEffort effort)
{
    g_autoptr(GArray) orders = bypasses_orders(runner_program(runner), bypasses, REPAIR_LOG_LIMIT);
    g_autoptr(GByteArray) input = comparison_probe_encode(runner, values);
    Repair repair = {{runner, orders, RUNS_MAX, NANOSECONDS_MAX}, bypasses, effort, .input = input};
    repair.log = comparison_probe_run(&repair.probe, input);
    unsigned rounds = 0;
    while (rounds < ROUNDS_MAX && run_round(&repair))
        rounds++;
    g_array_unref(repair.log);
    return rounds ? comparison_probe_decode(runner, input) : NULL;
}
