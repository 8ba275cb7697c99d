/* What to fuzz in a function and under which constraints, from types, names and what the hosts
 * passed. Any thread may call these. */
#pragma once

#include "core/args/lang/paths.h"
#include "core/host/survey.h"
#include "core/program/program.h"
#include "core/project/config_edit.h"

/* The lists end in NULL. */
typedef struct {
    const Function *function;
    char **fuzz;
    char **require;
    char **driver; /* these three may be NULL */
    char **seeds;
    char **dictionaries;
    const char *until; /* or NULL for the return */
    bool is_file;      /* what it fuzzes is a file that the function is handed */
    char **reasons;    /* for what is fuzzed, and for what is left alone */
    double merit;      /* up to 1: how quickly and directly this form of input is fuzzed */
    char *doubt;       /* why it is not tagged automatically, or NULL */
    char *terminator;  /* a constraint that puts a NUL after its text, as all hosts had; or NULL */
} Suggestion;

/* NULL if the function has nothing that looks like input. A suggestion always compiles. */
Suggestion *suggestion_new(const Program *program, const Survey *survey, const Function *function);

/* The same for a point that vivo chooses by itself, which follows the input further: into the
 * host's later calls of the function on one object, and into its use of the results. */
Suggestion *suggestion_new_automatic(const Program *program, const Survey *survey,
                                     const Function *function);
void suggestion_free(Suggestion *suggestion);

/* For a function that turns out to need a NUL beyond its length. False if that cannot help, or has
 * been done. */
bool suggestion_add_terminator(Suggestion *suggestion);

/* Gives its keys to the point of that name. */
void suggestion_write(const Suggestion *suggestion, ConfigEdit *edit, const char *name);

/* The values of `fuzz` and of one `require` line; the latter may be empty. */
char *suggestion_fuzz_text(const Suggestion *suggestion);
char *suggestion_require_text(const Suggestion *suggestion);

/* What the hosts passed for a path of the function's signature, as one line of printable ASCII:
 * `12..4096`, `"GIF8"... (812 bytes)`, `NULL`. It is empty if nothing is known. */
char *suggestion_describe_passed(const Survey *survey, const Function *function,
                                 const ArgPath *path);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Suggestion, suggestion_free)
