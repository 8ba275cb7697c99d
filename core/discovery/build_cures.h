/* What may get a guessed build past the error in its log. */
#pragma once

/* `cflags` with options for C that older compilers accepted. NULL if the log asks for none that
 * `cflags` lacks. `root` is the project's folder. */
char *build_cure_cflags(const char *log, const char *cflags, const char *root);

/* `build` after commands that make an empty git repository with a tag, for a build that takes its
 * version from git. NULL if the log does not miss one, or `build` makes one already. */
char *build_cure_repository(const char *log, const char *build);

/* `build` after a command that makes a folder which aclocal wants, and which git has not kept since
 * it was empty. NULL if the log misses none. */
char *build_cure_macro_folder(const char *log, const char *build);
