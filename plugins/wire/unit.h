/* What instrumented code and the runtime promise each other.
 *
 * Each compiled source file is a unit. Its constructor hands the runtime a VivoUnit, and its code
 * calls the other hooks only after the runtime has set one of the unit's flags. Units refer to
 * all hooks weakly, so an instrumented library also loads into a program without the runtime. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define VIVO_UNIT_VERSION 2
#define VIVO_EXPORT __attribute__((visibility("default")))

/* A frame holds a copy of a function's source-level parameters, in order, each laid out as its C
 * type and starting at a multiple of this. */
#define VIVO_FRAME_ALIGN 16

typedef struct {
    uint64_t id;            /* the same in every unit and build: a hash of defining file and name */
    uint32_t entry_counter; /* index into the unit's counters */
    uint32_t frame_size;
} VivoFunction;

/* A branch takes its true side if its condition, as 0 or 1, is greater than its switch. A
 * comparison calls its hook unless its switch is off. */
typedef enum {
    VIVO_SWITCH_OFF = 0,
    VIVO_BRANCH_TRUE = -1,
    VIVO_BRANCH_FALSE = 1,
} VivoSwitch;

typedef struct VivoUnit {
    uint32_t version;
    uint32_t n_functions;
    uint32_t n_counters;
    uint8_t comparing; /* set by the runtime: call the __vivo_compare hooks */
    uint8_t watching;  /* set by the runtime: call __vivo_indirect and __vivo_setjmp */
    uint8_t observing; /* set by the runtime: call the __vivo_observe hooks */
    uint8_t reserved;
    uint64_t id;        /* names this unit's record in the embedded model */
    uint32_t *counters; /* incremented at function entries and branch targets */
    uint8_t *armed;     /* one byte a function, set by the runtime: call __vivo_enter */
    const VivoFunction *functions;
    int8_t *checks; /* a VivoSwitch for each check of the model, set by the runtime */
    uint64_t n_checks;
    struct VivoUnit *next; /* the runtime's */
} VivoUnit;

/* One counter that an execution raised. */
typedef struct {
    uint64_t unit;
    uint32_t counter;
    uint32_t count;
} VivoHit;

/* Called by a constructor and a destructor of each unit, outside all of the program's own. */
VIVO_EXPORT void __vivo_register(VivoUnit *unit);
VIVO_EXPORT void __vivo_unregister(VivoUnit *unit);

/* An armed function calls this before its entry counter. It goes on with the parameters that the
 * frame holds afterwards; the frame itself is gone once the hook has returned. */
VIVO_EXPORT void __vivo_enter(VivoUnit *unit, uint32_t function, void *frame);

/* Called at the return of each activation that called __vivo_enter, armed still or not. `result`
 * is the returned pointer or integer, or 0. */
VIVO_EXPORT void __vivo_leave(VivoUnit *unit, uint32_t function, uint64_t result);

/* Called before an indirect call; `call` numbers the unit's call sites as its model does. */
VIVO_EXPORT void __vivo_indirect(VivoUnit *unit, uint32_t call, const void *target);

/* Called each time that setjmp or one of its kin returns. */
VIVO_EXPORT void __vivo_setjmp(const void *buffer, int result);

/* Called after a comparison of two integers, or of what memcmp (or with `text`, strncmp) has looked
 * at. `check` is its switch. Unless they return 0, the operands are taken as equal. */
VIVO_EXPORT int __vivo_check_words(int8_t *check, uint64_t a, uint64_t b);
VIVO_EXPORT int __vivo_check_bytes(int8_t *check, const void *a, const void *b, size_t limit,
                                   int text);

/* Called before the comparison that a block decides on: see plugins/wire/observed.h. A real is
 * passed as the bits of a double. */
VIVO_EXPORT void __vivo_observe(uint64_t left, uint64_t right, uint32_t site, unsigned bits);
VIVO_EXPORT void __vivo_observe_bytes(const void *left, const void *right, size_t limit, int text,
                                      uint32_t site);

typedef enum {
    VIVO_FILE_MEASURE, /* the host is about to ask for its size */
    VIVO_FILE_READ,    /* it is about to open it for reading alone */
    VIVO_FILE_UPDATE,  /* or for both reading and writing, without making or emptying it */
    VIVO_FILE_WRITTEN, /* it has tried to open it for writing */
} VivoFileUse;

/* Called by the stand-ins for libc's functions that take a path, which return to `caller`. */
VIVO_EXPORT void __vivo_file(VivoFileUse use, int folder, const char *path, uintptr_t caller);

/* The bits of `traits` below. The rest is the operands' width in bytes. */
#define VIVO_COMPARES_WIDTH 15
#define VIVO_COMPARES_ORDER 16
#define VIVO_COMPARES_CONSTANT 32 /* which is the second operand */

/* Called before a comparison of integers, a switch, and a call of memcmp or (with `text`) strncmp
 * or their kin. A comparison is known by the hook's return address. `cases` has their number, the
 * width, and each one. */
VIVO_EXPORT void __vivo_compare(uint64_t first, uint64_t second, unsigned traits);
VIVO_EXPORT void __vivo_compare_cases(uint64_t value, const uint64_t *cases);
VIVO_EXPORT void __vivo_compare_bytes(const void *first, const void *second, size_t limit,
                                      int text);

/* Likewise before a comparison of two bytes, with where they were loaded from, or NULL. */
VIVO_EXPORT void __vivo_compare_letters(const uint8_t *first, const uint8_t *second);
