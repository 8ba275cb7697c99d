/* The main() that makes a host of a project's libFuzzer harness. It passes each file that is named
 * to the harness, or else a few bytes, so that there is a call at which to freeze. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

/* The block has the input's exact size, so that a read past its end shows. */
static int pass_stream(FILE *stream, size_t size)
{
    uint8_t *data = malloc(size);
    int failed = !data || fread(data, 1, size, stream) != size;
    fclose(stream);
    if (!failed)
        LLVMFuzzerTestOneInput(data, size);
    free(data);
    return failed;
}

int main(int argc, char **argv)
{
    static char filler[] = "0000000000000000";
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    if (argc < 2)
        return pass_stream(fmemopen(filler, strlen(filler), "rb"), strlen(filler));
    for (int i = 1; i < argc; i++) {
        struct stat status;
        FILE *file = stat(argv[i], &status) == 0 ? fopen(argv[i], "rb") : NULL;
        if (!file || pass_stream(file, (size_t)status.st_size) != 0) {
            perror(argv[i]);
            return 1;
        }
    }
    return 0;
}
