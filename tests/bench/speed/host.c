/* Passes each file to a driver's entry point. It is vivo's host, and the program that llvm-cov
 * judges. With HEAP_MIB it first fills a heap of that size. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void fill_heap(size_t mebibytes)
{
    static void *last;
    for (size_t i = 0; i < mebibytes * 64; i++) {
        void **block = malloc(16000);
        memset(block, 1, 16000);
        *block = last;
        last = block;
    }
}

int main(int argc, char **argv)
{
    static uint8_t data[1 << 16];
    const char *heap = getenv("HEAP_MIB");
    fill_heap(heap ? strtoul(heap, NULL, 10) : 0);
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "rb");
        if (!file)
            return 1;
        size_t size = fread(data, 1, sizeof data, file);
        fclose(file);
        LLVMFuzzerTestOneInput(data, size);
    }
    return 0;
}
