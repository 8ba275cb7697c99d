/* Feeds a file to a library again and again, and prints the least CPU time of a call in
 * microseconds: the least is the one that other work on the machine has disturbed least. */
#include "subject.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define DURATION_US 5e5

static double cpu_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(int argc, char **argv)
{
    static unsigned char data[1 << 20];
    FILE *file = argc == 2 ? fopen(argv[1], "rb") : NULL;
    if (!file)
        return 2;
    size_t size = fread(data, 1, sizeof data, file);
    fclose(file);

    double least = DURATION_US;
    for (double start = cpu_us(), last = start; last - start < DURATION_US;) {
        if (!subject_decode(data, size))
            return 1;
        double now = cpu_us();
        least = now - last < least ? now - last : least;
        last = now;
    }
    printf("%.1f\n", least);
    return 0;
}
