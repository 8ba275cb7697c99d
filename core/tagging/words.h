/* What the words in a C name hint at: `srcLen`, `avail_in`, `png_decode`. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    HINT_INPUT = 1 << 0,   /* in, src */
    HINT_OUTPUT = 1 << 1,  /* out, dest, error */
    HINT_DATA = 1 << 2,    /* buf, text */
    HINT_LENGTH = 1 << 3,  /* len, size, avail */
    HINT_OFFSET = 1 << 4,  /* a place in a buffer */
    HINT_SETTING = 1 << 5, /* flags, mode, width */
    HINT_FIRST = 1 << 6,
    HINT_CURSOR = 1 << 7,
    HINT_LAST = 1 << 8,
    HINT_PATH = 1 << 9,
    HINT_FORMAT = 1 << 10,
    HINT_CONTEXT = 1 << 11,
    HINT_DESCRIPTOR = 1 << 12,
} Hint;

typedef enum {
    VERB_PARSE = 1 << 0,   /* parse, decode, load */
    VERB_CONSUME = 1 << 1, /* takes data of any other sort: compress, write, update */
    VERB_FILL = 1 << 2,    /* puts data into its caller's buffer: read, get */
    VERB_EMIT = 1 << 3,    /* puts data into a file: write, save */
    VERB_MANAGE = 1 << 4,  /* init, free, close */
} Verb;

/* In lower case, cut at underscores, digits, capitals and the signs of a path. */
GPtrArray *words_split(const char *name);

/* Sets of the above. */
unsigned words_of_variable(const char *name);
unsigned words_of_integer(const char *name); /* in which `bytes` is a length, and no data */
unsigned words_of_function(const char *name);

/* Whether a name has one of `words`, each of which has a space on both sides. */
bool name_has_word(const char *name, const char *words);

/* Whether a length is named after a pointer: `next_in` and `avail_in`, `key` and `keylen`. */
bool words_are_related(const char *pointer, const char *length);
