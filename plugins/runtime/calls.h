/* Telling a point's calls apart: logging them for REQUEST_RECORD, and knowing one again. For an
 * input point, a call is the host's first use of a file. `caller` is the address to which the hook
 * returns. */
#pragma once

#include "core/args/args.h"
#include "plugins/runtime/activations.h"

/* Reads the values that the host has at a call. False if they cannot be read. */
typedef bool CallReader(const void *source, ArgValues *out);

/* The reader of a function's parameters, whose source is the frame. */
bool calls_read_frame(const void *frame, ArgValues *out);

/* One thread at a time may record. */
void calls_lock(void);
void calls_unlock(void);

/* With the lock. Counts a call and reads its values; it is then the one that calls_log logs. */
bool calls_identify(CallReader *read, const void *source, uintptr_t caller);

/* With the lock. `point` is NULL for an input. Returns the call's number. */
uint32_t calls_log(const Activation *point, uint64_t stream_object, const char *path, bool named);

void calls_record_enter(Activation *point, const void *frame, uintptr_t caller);

/* For every activation in REQUEST_RECORD. */
void calls_record_end(const Activation *activation, bool returned, uint64_t result);

/* The host uses this path. If it writes to it, a call that was handed it is no input. */
void calls_record_file(VivoFileUse use, int folder, const char *path);

/* True from a recorded call on, for as long as coverage counts towards the point. */
bool calls_covering(void);

/* If this is the call that the request names, the host's values; else NULL. Only one call in all
 * of the host's processes gets an answer. */
const ArgValues *calls_match(CallReader *read, const void *source, uintptr_t caller);
