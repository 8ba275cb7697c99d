/* How a project is probably built and tested, from the files that it holds. Nothing is run here:
 * core/discovery tries the guesses. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "core/project/c_sources.h"

#define GUESS_BUILD_FOLDER "_build"

typedef struct {
    const char *system; /* "autotools", "configure", "make", "CMake" or "Meson"; NULL if none */
    char *folder;       /* that holds the build file, relative to the root */
    char *build;        /* or NULL */
    char *tolerant;     /* the same, but it goes on past errors and always succeeds; or NULL */
    GStrv tests;        /* commands that may run the test suite, the likeliest first */
} BuildGuess;

/* Of BuildGuess, the likeliest first. The last may have no system: it compiles the library's
 * sources one by one, and makes no program. */
GPtrArray *guess_all(const char *root);

/* Whether that last guess takes it for one of the library's sources. */
bool guess_compiles_source(const CSource *source);

/* The first of those, or one without a build. A `build` command that the user gave (or NULL) is
 * kept, and the tests are guessed to fit it. */
BuildGuess *guess_new(const char *root, const char *build);
void guess_free(BuildGuess *guess);

/* The options of the root's build files that would add tests, tools or examples, as they are
 * written on a command line, each after a space. A new string. */
char *guess_program_options(const char *root);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildGuess, guess_free)
