/* Files for tests written in C. Whatever goes wrong here fails the test. */
#pragma once

#include <glib.h>

/* A temporary folder's path: `g_autoptr(Scratch) folder = scratch_new();` removes it at the end of
 * the scope. */
typedef char Scratch;

Scratch *scratch_new(void);
void scratch_free(Scratch *folder);

/* FOLDER/RELATIVE, as a new string. */
char *scratch_path(const char *folder, const char *relative);

/* Writes a file, and makes the folders above it. */
void scratch_write(const char *folder, const char *relative, const char *content);

/* Runs a shell command in the folder, asserts that it succeeds, and returns its output. */
char *scratch_output(const char *folder, const char *command);

/* The same, without the output. */
void scratch_run(const char *folder, const char *command);

/* The same, and asserts that it prints `expected`, give or take white space at the end. */
void scratch_expect(const char *folder, const char *command, const char *expected);

/* Asserts that there is an error with this VivoError code, and with `text` in its message. */
void assert_error_mentions(const GError *error, int code, const char *text);

/* A path in the source tree, such as "tests/fixtures/x", as a new string. */
char *source_path(const char *relative);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)
