/* What afl-fuzz is to work on next. Core fills the ring, and the plugin works through it.
 *
 * A draw carries its seed's bytes. So any seed can be mutated, whether or not AFL++ has it in its
 * queue, and that queue need not be as large as the corpus. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define DRAWS_WAITING 32
#define DRAW_INPUT_MAX (1U << 20) /* AFL++'s own limit */

/* How long a seed is mutated for one draw. */
#define DRAW_NANOSECONDS 4000000

typedef enum {
    DRAW_MUTATE,
    DRAW_SOLVE,         /* log what the seed is compared with, and write that into it */
    DRAW_SOLVE_VARIANT, /* the same, with a piece of it made random first */
    DRAW_TRY,           /* run it once, and report it like a mutant */
    DRAW_PRIME,  /* run it once, so that what it covers is no news; core has traced it here */
    DRAW_SHARE,  /* like DRAW_TRY, for another point's seed */
    DRAW_DONATE, /* it is not run; while it waits, mutants get pieces of it as of every draw */
} DrawKind;

/* Of a draw that is run once. */
typedef enum {
    DRAW_UNJUDGED, /* it has failed, or there are no batches */
    DRAW_NEEDLESS, /* inputs that are no longer have covered all that it does */
    DRAW_USEFUL,
} DrawResult;

typedef struct {
    uint32_t kind;
    uint32_t size;
    uint32_t is_afls_entry; /* it stands for the entry that AFL++ has chosen itself */
    uint32_t n_novel;       /* mutants; the plugin counts them */
    uint64_t nanoseconds;   /* that the seed takes, or 0 if that is not known */
    uint64_t spent_ns;      /* set by the plugin, as is the next one */
    uint32_t result;
    uint8_t input[DRAW_INPUT_MAX];
} Draw;

typedef struct {
    atomic_uint put;
    atomic_uint done;
    Draw items[DRAWS_WAITING];
} Draws;

static inline Draw *draws_at(Draws *draws, unsigned number)
{
    return &draws->items[number % DRAWS_WAITING];
}
