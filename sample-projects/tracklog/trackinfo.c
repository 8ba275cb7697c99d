/* trackinfo FILE: says where a track ends. */
#include <stdio.h>

#include "src/tracklog.h"

int main(int argc, char **argv)
{
    static uint8_t data[1 << 16];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file) {
        fprintf(stderr, "usage: trackinfo FILE\n");
        return 2;
    }
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);
    track *walk = track_read(data, size);
    if (!walk) {
        fprintf(stderr, "%s is damaged\n", argv[1]);
        return 1;
    }
    printf("%u steps and %u pauses, ending %ld m north and %ld m east\n", walk->steps, walk->pauses,
           walk->north, walk->east);
    track_free(walk);
    return 0;
}
