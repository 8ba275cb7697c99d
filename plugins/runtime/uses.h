/* REQUEST_RECORD: how far the host uses what a call of the point has given it.
 *
 * A call's objects are those that it was handed, returned or stored through a pointer. A later call
 * into the library that is handed one of them is a use, and adds its own new objects. A shadow
 * execution must go on through the host function that holds the call and its last use. Where that
 * function then turns to much else, as a test runner does, the execution ends with the last use.
 *
 * What is learnt stands in the request's CallUses at all times, so a host may be ended whenever.
 * The caller keeps two threads from being here at once. */
#pragma once

#include "plugins/runtime/activations.h"

/* Follows the call that the thread is in, or the opening of an input. Host functions from before
 * `serial` count as holding it. Returns the index of its CallUse, or REQUEST_USES_MAX. */
uint32_t uses_follow(uint64_t serial, const Activation *point, uint64_t stream_object);

/* The index of the CallUse whose stream a call on this object continues, or REQUEST_USES_MAX. */
uint32_t uses_continue_stream(uint64_t object);

/* The point has been called again, or another input has been opened. */
void uses_note_next_call(void);

void uses_enter(const Activation *activation);
void uses_end(const Activation *activation, bool returned, uint64_t result);

/* Whether any call is still being followed. */
bool uses_any(void);
