#include "plugins/runtime/code.h"

#include <sys/mman.h>

#define OPCODE_JUMP 0xe9

bool code_write(uintptr_t address, const void *bytes, size_t size)
{
    uintptr_t start = PAGE_DOWN(address);
    size_t length = PAGE_UP(address + size) - start;
    /* It stays executable, since this very function may lie on the page. */
    if (SYS(mprotect, start, length, PROT_READ | PROT_WRITE | PROT_EXEC) < 0)
        return false;
    sys_copy((void *)address, bytes, size);
    SYS(mprotect, start, length, PROT_READ | PROT_EXEC);
    return true;
}

bool code_encode_jump(uint8_t jump[CODE_JUMP_BYTES], uintptr_t from, uintptr_t to)
{
    int64_t distance = (int64_t)(to - (from + CODE_JUMP_BYTES));
    int32_t operand = (int32_t)distance;
    jump[0] = OPCODE_JUMP;
    sys_copy(jump + 1, &operand, sizeof operand);
    return operand == distance;
}
