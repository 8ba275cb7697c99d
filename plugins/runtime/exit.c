#include "plugins/runtime/exit.h"

#include <stdlib.h>

#include "plugins/runtime/code.h"
#include "plugins/runtime/sanitizer.h"
#include "plugins/runtime/shadow.h"

extern OPTIONAL void __asan_unregister_globals(void *globals, size_t count);

static bool exiting; /* a rewind clears it */
static uint8_t original_code[CODE_JUMP_BYTES];
static uint8_t jump_code[CODE_JUMP_BYTES];

static void note_exit(void)
{
    exiting = true;
}

/* Takes the place of the sanitizer's function, which dlclose still needs. */
static void unregister_globals(void *globals, size_t count)
{
    if (exiting)
        return;
    uintptr_t original = (uintptr_t)__asan_unregister_globals;
    shadow_hold();
    code_write(original, original_code, sizeof original_code);
    __asan_unregister_globals(globals, count);
    code_write(original, jump_code, sizeof jump_code);
    shadow_release();
}

void exit_prepare(void)
{
    atexit(note_exit);
    uintptr_t original = (uintptr_t)__asan_unregister_globals;
    if (!original || !code_encode_jump(jump_code, original, (uintptr_t)unregister_globals))
        return;
    sys_copy(original_code, (const void *)original, sizeof original_code);
    code_write(original, jump_code, sizeof jump_code);
}
