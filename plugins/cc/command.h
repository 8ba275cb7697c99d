/* A compiler's command line, with each word sorted by the step that it is meant for. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Bits, so that steps can select several. */
typedef enum {
    WORD_GENERAL = 1 << 0,    /* for every step; unknown flags are these */
    WORD_FRONT_END = 1 << 1,  /* for reading a source only: dependency files, -include */
    WORD_LINKER = 1 << 2,     /* -l, -Wl, and their kin */
    WORD_SOURCE = 1 << 3,     /* C, C++ or bitcode */
    WORD_INPUT = 1 << 4,      /* any other file: objects, archives, assembly */
    WORD_OUTPUT = 1 << 5,     /* -o FILE */
    WORD_STAGE = 1 << 6,      /* -c */
    WORD_OVERRIDDEN = 1 << 7, /* at odds with instrumentation: -flto, -s, another sanitizer */
} WordRole;

typedef struct {
    char *text;
    WordRole role;
    const char *language; /* of a file: what -x says, or NULL */
} Word;

typedef enum {
    COMMAND_QUERY,     /* no input: clang gets it as it is */
    COMMAND_TRANSLATE, /* makes no object: -E, -S, -M, a precompiled header */
    COMMAND_COMPILE,
    COMMAND_LINK,
} CommandKind;

typedef struct {
    CommandKind kind;
    GArray *words;      /* of Word: response files are expanded, and -x is applied */
    const char *output; /* or NULL */
    unsigned n_sources, n_inputs;
} Command;

/* `args` are those after the program's name. */
Command *command_parse(char *const *args);
void command_free(Command *command);

/* Whether a word is exactly `flag`, or starts with `prefix`. */
bool command_has(const Command *command, const char *flag);
bool command_has_prefix(const Command *command, const char *prefix);

/* Appends a copy of one word, with the -x that it needs, to an array of strings. */
void command_add_word(GPtrArray *argv, const Word *word);

/* Likewise all words that have one of `roles`. */
void command_add_words(GPtrArray *argv, const Command *command, unsigned roles);

/* The file that a link writes. */
const char *command_link_output(const Command *command);

/* The objects and libraries that a link reads: those that it names, and those that -l finds in its
 * own -L folders. An array of strings. */
GPtrArray *command_linked_files(const Command *command);

/* `patterns` are separated by spaces, and a final * in one matches any rest. */
bool command_word_matches(const char *patterns, const char *word);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Command, command_free)
