#include "subject.h"

/* Declared here, so that this file can be checked without the library's source. */
int BZ2_bzBuffToBuffDecompress(char *to, unsigned *to_size, char *from, unsigned from_size,
                               int small, int verbosity);

bool subject_decode(unsigned char *data, size_t size)
{
    static char plain[1 << 20];
    unsigned room = sizeof plain;
    return BZ2_bzBuffToBuffDecompress(plain, &room, (char *)data, size, 0, 0) == 0;
}
