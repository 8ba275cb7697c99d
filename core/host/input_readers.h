/* The processes of a survey that read a file or their standard input, and what they did then. */
#pragma once

#include "core/program/program.h"

typedef struct {
    uint32_t host;     /* its index in the survey */
    uint32_t main;     /* the program's main function, or PROGRAM_NONE */
    GPtrArray *paths;  /* relative to the tree if inside it; empty for the standard input */
    uint32_t n_named;  /* of those, how many are on the command line or the standard input */
    GArray *functions; /* uint32_t: the library's that it first called after its first input */
} InputReader;

InputReader *input_reader_new(uint32_t host);
void input_reader_free(InputReader *reader);

/* For each function as the process first calls it. */
void input_reader_add_function(InputReader *reader, const Function *function);

/* `path` is as the process logged it, having seen the tree at `root`. */
void input_reader_add_input(InputReader *reader, const char *root, const char *path, bool named);

/* Such a path for a reader: itself, or "the standard input". */
const char *input_path_name(const char *path);

/* The path as an InputReader holds it, borrowed from `path`. NULL for a file of the system, such as
 * a time zone, which is no input. */
const char *input_path_in_tree(const char *root, const char *path, bool named);
