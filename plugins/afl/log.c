#include "plugins/afl/log.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static ssize_t write_log(void *unused, const char *text, size_t size)
{
    static const char *const noisy_lines[] = {"Entering queue cycle", "Fuzzing test case",
                                              "Attempting dry run", "    len = ", "may be useless"};
    (void)unused;
    for (size_t i = 0; i < sizeof noisy_lines / sizeof *noisy_lines; i++) {
        if (memmem(text, size, noisy_lines[i], strlen(noisy_lines[i])))
            return (ssize_t)size;
    }
    char plain[BUFSIZ];
    size_t length = 0;
    bool in_colour = false;
    for (size_t i = 0; i < size && length < sizeof plain; i++) {
        if (!in_colour && text[i] != '\033')
            plain[length++] = text[i];
        in_colour = text[i] == '\033' || (in_colour && !isalpha((unsigned char)text[i]));
    }
    return write(STDOUT_FILENO, plain, length) < 0 ? -1 : (ssize_t)size;
}

bool log_filter_output(void)
{
    FILE *log = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_log});
    if (!log)
        return false;
    fflush(stdout);
    stdout = log;
    setvbuf(stdout, NULL, _IOLBF, 0);
    return true;
}
