/* How a project is probably built and tested, from the files in its root. Nothing is run. */
#pragma once

#include <glib.h>

typedef struct {
    const char *system; /* "autotools", "configure", "make", "CMake" or "Meson"; NULL if unknown */
    char *build;        /* or NULL */
    char *tests;        /* or NULL */
} BuildGuess;

/* A `build` command that the user gave (or NULL) is kept, and the tests are guessed to fit it. */
BuildGuess *guess_new(const char *folder, const char *build);
void guess_free(BuildGuess *guess);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BuildGuess, guess_free)
