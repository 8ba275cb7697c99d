/* What a fresh host's report says of a block of the arena, which the sanitizer knows nothing of.
 * The lines have the form of the sanitizer's, so that core reads both alike. */
#pragma once

#include "plugins/runtime/arena.h"

/* Remembers the current stack as the one that allocated, or freed, the block at `start`. */
void arena_report_note(uintptr_t start, bool freed);

/* Writes where `address` lies in relation to its block, and who allocated and freed that. */
void arena_report_write(uintptr_t address);
