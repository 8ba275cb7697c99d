/* A stream: one input for all the calls that a host makes on one object.
 *
 * The input is cut into pieces at ARG_STREAM_SEPARATOR, and each piece is decoded as the arguments
 * of one call. The host's calls take the last pieces. If there are more pieces than the host has
 * calls, the runtime makes the first calls itself, with the other arguments of the host's first.
 * If there are fewer, the host's remaining calls get nothing. */
#pragma once

#include "core/args/args.h"

/* What the calls of one stream have in common. 0 for a function that keeps its state in globals. */
uint64_t stream_object(const void *frame);

/* Once, at the host's first call. `caller` is the address to which the hook returns. */
void stream_prepare(uintptr_t caller);

/* Starts an execution's stream, and leaves the arguments of the host's first call in the frame. */
void stream_begin(void *frame, const ArgValues *host, const ArgValues *values);

/* The point has been entered after the first call. If the call is the stream's, this puts its
 * piece into the frame and returns true. */
bool stream_continue(void *frame);

/* For each return of the point. */
void stream_note_result(uint64_t result);
