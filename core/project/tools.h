/* The programs and objects that go into a build besides the project's own sources. */
#pragma once

#include <stdint.h>

/* A number that changes when vivo-cc, vivo's runtime or clang is replaced. */
uint64_t tools_hash(void);
