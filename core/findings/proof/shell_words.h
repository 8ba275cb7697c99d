/* Where the words of a shell command stand. It knows quotes and operators, and expands nothing.
 * Private to core/findings/proof. */
#pragma once

#include <glib.h>

/* The numbers are offsets into the command. */
typedef struct {
    char *text; /* without its quotes */
    size_t start, end;
    size_t command_start, command_end; /* of the simple command that it belongs to */
    size_t pipeline_start;
} ShellWord;

/* Of ShellWord, in order. The file of a redirection is a word too. */
GArray *shell_words(const char *command);
