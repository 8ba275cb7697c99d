/* Tells a helper from a function that answers for its own accesses. Private to core/findings.
 *
 * A helper, such as one that reads a 32-bit number or copies n bytes, is short and does as it is
 * told: it checks no bound, decides nothing by the data, and takes no index or size from it. When
 * it faults, the pointer or the size was wrong already in its caller. */
#pragma once

#include "core/findings/replay/function_text.h"

/* A fault in a function, or in one that it calls. */
typedef struct {
    uint32_t line;
    bool is_read;
    const char *global; /* the variable that was overrun, or NULL */
} FaultInFunction;

/* A function that mentions the global was not handed it. Any short function is a helper where it
 * only hands its parameters on to memcpy() or the like. */
bool function_is_helper(const Program *program, const Function *function, const FunctionText *text,
                        const FaultInFunction *fault);
