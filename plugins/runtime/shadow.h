/* One shadow execution, from its arguments to its end. */
#pragma once

#include "core/args/args.h"
#include "plugins/wire/outcome.h"
#include "plugins/wire/unit.h"

/* Bytes to decode, or else values to pass as they are. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
    const ArgValues *values;
} ShadowInput;

/* Once, at the point. */
void shadow_prepare(const ArgValues *host);

/* Puts the input's arguments into the frame; the execution is under way from here on. */
void shadow_begin(void *frame, const ShadowInput *input);

/* Puts the arguments of one call into the frame. `host` is what the host had there. */
void shadow_pass(void *frame, const ArgValues *host, const ArgValues *values);

/* The point has returned. Unless its `until` says to go on, so ends the execution. */
void shadow_returned(uint64_t result);

/* The execution has come to its end without a failure. */
_Noreturn void shadow_finish(void);

/* `signature` tells failures apart. */
_Noreturn void shadow_end(Outcome outcome, uint64_t signature);

/* For the interposers of free and realloc: see args_next_to_free. */
VIVO_EXPORT void *__vivo_next_to_free(const void *freed);

bool shadow_running(void);
bool shadow_has_returned(void);

/* Counts executions. */
uint64_t shadow_serial(void);

/* Between these two the watchdog does not end the execution, since the runtime's own state is
 * half changed. */
void shadow_hold(void);
void shadow_release(void);
bool shadow_held(void);
