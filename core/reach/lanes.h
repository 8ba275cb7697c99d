/* Searches run 64 at a time, one in each bit, or lane, of a word. A tally keeps a sum for every
 * lane at a cost that does not depend on how many lanes an addition goes to. */
#pragma once

#include <stdint.h>

#define LANE_COUNT 64

typedef uint64_t Lanes;

typedef struct {
    double count, amount;
} TallySum;

/* One sum for each value of each byte of a Lanes. It starts zeroed. */
typedef struct {
    TallySum sums[sizeof(Lanes)][256];
} Tally;

static inline Lanes lane_bit(unsigned lane)
{
    return (Lanes)1 << lane;
}

/* Counts one, and adds the amount, in each of the lanes. */
static inline void tally_add(Tally *tally, Lanes lanes, double amount)
{
    for (unsigned byte = 0; byte < sizeof lanes; byte++, lanes >>= 8) {
        TallySum *sum = &tally->sums[byte][lanes & 0xff];
        sum->count += 1;
        sum->amount += amount;
    }
}

static inline TallySum tally_read(const Tally *tally, unsigned lane)
{
    TallySum total = {0};
    unsigned bit = 1U << lane % 8;
    for (unsigned value = bit; value < 256; value = (value + 1) | bit) {
        total.count += tally->sums[lane / 8][value].count;
        total.amount += tally->sums[lane / 8][value].amount;
    }
    return total;
}
