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

/* Where a build has failed, which tells what else is worth trying. */
typedef enum {
    BUILD_STAGE_GENERATING,  /* its configure script: no option helps */
    BUILD_STAGE_CONFIGURING, /* other options may help, but going on past errors will not */
    BUILD_STAGE_COMPILING,
} BuildStage;

BuildStage build_failed_stage(const char *log);
