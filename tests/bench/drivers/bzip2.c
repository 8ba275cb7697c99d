/* Decompresses the input into a buffer of a fixed size. */
#include <stdint.h>
#include <stdlib.h>

#include "bzlib.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    unsigned room = 1 << 16;
    char *output = malloc(room);
    BZ2_bzBuffToBuffDecompress(output, &room, (char *)data, (unsigned)size, 0, 0);
    free(output);
    return 0;
}
