/* Changing the machine code of a process that has a single thread. A rewind leaves code alone, so a
 * change lasts for all later executions. */
#pragma once

#include "plugins/runtime/sys.h"

#define CODE_JUMP_BYTES 5

/* False if the system does not allow it. */
bool code_write(uintptr_t address, const void *bytes, size_t size);

/* Makes the instruction that jumps from `from` to `to`. False if they are too far apart. */
bool code_encode_jump(uint8_t jump[CODE_JUMP_BYTES], uintptr_t from, uintptr_t to);
