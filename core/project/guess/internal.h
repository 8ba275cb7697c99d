/* Private to core/project/guess: what its parts share. A `folder` is absolute, and strings are new
 * ones. */
#pragma once

#include "core/project/guess/guess.h"

#define GUESS_JOBS "-j\"$(nproc)\""

/* build_files.c */

bool build_file_exists(const char *folder, const char *name);

/* Empty if there is no such file. */
char *build_file_text(const char *folder, const char *name);

/* The text of all the project's own files below `folder` whose names match one of `patterns`. */
char *build_files_text(const char *folder, const char *const *patterns);

/* Patterns are regular expressions, in which ^ matches at each line. */
bool build_text_mentions(const char *text, const char *pattern);

/* The name of a Makefile that no tool wrote, or NULL. */
const char *build_file_own_makefile(const char *folder);

/* The explicit targets of a Makefile's text, in order. */
GStrv build_text_targets(const char *makefile);

/* The command that runs a script from within its folder. */
char *build_file_script_command(const char *folder, const char *name);

/* options.c: options that add tests, tools and examples, and that leave out documentation. Each
 * follows a space. */

typedef enum {
    WITH_TESTS,
    WITHOUT_TESTS,
} TestsOption;

char *options_for_cmake(const char *folder, TestsOption tests);
char *options_for_meson(const char *folder, TestsOption tests);
char *options_for_configure(const char *folder, TestsOption tests);

/* The options of `configure` that take installed libraries in the place of bundled ones. */
char *options_for_installed_parts(const char *folder);

/* test_commands.c */

/* For a build with make in `folder`; `make` is the command up to its targets. `makefile` is NULL
 * for the one that make reads by default, or that `configure` will write. */
GStrv test_commands_for_make(const char *folder, const char *make, const char *makefile);

/* `place` is the build's folder, as a word for the shell. */
GStrv test_commands_for_cmake(const char *folder, const char *place);
GStrv test_commands_for_meson(const char *folder, const char *place);

/* For a command that the user wrote. */
GStrv test_commands_for_build(const char *root, const char *build);

/* no_build_file.c: NULL if there is nothing to compile. */
BuildGuess *guess_without_build_file(const char *root);
