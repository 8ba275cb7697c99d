/* How long a mutant may be, and how long it may run.
 *
 * Short inputs run faster, and a change to one is more likely to matter. So the limit on length
 * starts low, and doubles whenever mutants have found nothing for a while.
 *
 * A mutant that is cut short has taken as long as a thousand others, mostly to fill some huge
 * block. When those have had their share of the time, the limit on time is tight. That
 * still costs a millisecond for each. So when these have had their share too, a mutant is cut as
 * soon as it asks for much memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t size;
    size_t size_max;
    uint64_t idle_ns;        /* since the last find, or the last doubling */
    uint64_t usual_us;       /* 0 if the engine cuts nothing short */
    int64_t usual_credit_ns; /* for mutants that are cut at that limit */
    int64_t tight_credit_ns;
} Limits;

Limits limits_make(size_t size_max, uint64_t usual_us);

/* For the mutants of a seed. One that is above the limit may still grow a little. */
size_t limits_size(const Limits *limits, size_t seed_size);

/* For a seed that takes this long, or for one that has never run. */
uint64_t limits_seed_us(const Limits *limits, uint64_t seed_ns);
uint64_t limits_mutant_us(const Limits *limits, uint64_t seed_ns);

/* Whether mutants are to be cut for their memory. */
bool limits_bound_memory(const Limits *limits);

/* What a batch of mutants has come to. */
typedef struct {
    uint64_t nanoseconds;
    uint64_t limit_us;
    uint64_t n_cut;
    bool has_novel;
} BatchYield;

void limits_note(Limits *limits, const BatchYield *yield);
