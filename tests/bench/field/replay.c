/* Passes standard input to a harness that is written for libFuzzer. */

#include <stdint.h>
#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
__attribute__((weak)) int LLVMFuzzerInitialize(int *argc, char ***argv);

/* The point of schedule.sh, since harnesses differ in the names of their parameters. */
static void run_harness(const uint8_t *data, size_t size)
{
    LLVMFuzzerTestOneInput(data, size);
}

int main(int argc, char **argv)
{
    static uint8_t data[1 << 20]; /* AFL++ makes no longer input */
    if (LLVMFuzzerInitialize)
        LLVMFuzzerInitialize(&argc, &argv);
    run_harness(data, fread(data, 1, sizeof data, stdin));
    return 0;
}
