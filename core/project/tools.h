/* The programs and objects that go into a build besides the project's own sources. */
#pragma once

#include <stdint.h>

/* The afl-compiler-rt.o that belongs to the afl-fuzz on PATH, or else the one that vivo was
 * configured with; as a new string. With that of another version, CmpLog silently does nothing. */
char *tools_afl_runtime(void);

/* A number that changes when vivo-cc, vivo's runtime, AFL++'s or clang is replaced. */
uint64_t tools_hash(void);
