#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Whether the library accepted the data. */
bool subject_decode(unsigned char *data, size_t size);
