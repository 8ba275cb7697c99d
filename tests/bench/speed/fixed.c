/* Makes libFuzzer run the files that $FIXED_CORPUS matches in turn, in place of its mutations. */

#include <glob.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    size_t size;
    uint8_t data[4096];
} Input;

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed)
{
    static glob_t files;
    static Input *inputs;
    static size_t next;
    (void)size;
    (void)seed;
    if (!inputs) {
        const char *pattern = getenv("FIXED_CORPUS");
        if (!pattern || glob(pattern, 0, NULL, &files) != 0)
            abort();
        inputs = calloc(files.gl_pathc, sizeof *inputs);
        for (size_t i = 0; i < files.gl_pathc; i++) {
            FILE *file = fopen(files.gl_pathv[i], "rb");
            inputs[i].size = fread(inputs[i].data, 1, sizeof inputs[i].data, file);
            fclose(file);
        }
    }
    const Input *input = &inputs[next];
    next = next + 1 < files.gl_pathc ? next + 1 : 0;
    size = input->size < capacity ? input->size : capacity;
    memcpy(data, input->data, size);
    return size ? size : 1;
}
