/* The real compiler, what the environment asks of it, and how it is run. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    const char *clang;
    bool stands_for_gcc; /* the build asked for gcc, whose warnings are not clang's */
    char *root;          /* VIVO_ROOT, or else the current folder; links resolved */
    bool root_is_given;
    char *folder;        /* the current one */
    const char *keep;    /* VIVO_KEEP, or NULL */
    const char *objects; /* VIVO_OBJECTS, or NULL */

    bool plain;                    /* VIVO_PLAIN: nothing of vivo goes into the program */
    bool address, undefined, leak; /* VIVO_SANITIZERS */
} Toolchain;

/* `program` is the name that vivo-cc was called by. NULL, with a message printed, if the
 * environment is wrong. */
Toolchain *toolchain_new(const char *program);
void toolchain_free(Toolchain *toolchain);

/* An array of strings that holds the compiler's name. */
GPtrArray *toolchain_argv(const Toolchain *toolchain);

/* Appends copies of the strings up to NULL. */
void toolchain_add(GPtrArray *argv, ...) G_GNUC_NULL_TERMINATED;

/* Appends the sanitizers' flags. */
void toolchain_add_sanitizers(const Toolchain *toolchain, GPtrArray *argv);

/* Appends flags that keep clang from objecting to what it has no use for. */
void toolchain_add_leniency(const Toolchain *toolchain, GPtrArray *argv);

/* A file in memory that a child can inherit, holding `content` if that is not NULL. */
int toolchain_scratch_new(GBytes *content);

/* Closes such a file, and returns what it holds. */
GBytes *toolchain_scratch_take(int file);

/* Runs a command with the given standard input and output (-1 to inherit) and returns its exit
 * status. If `errors` is not NULL, it gets what the command wrote to standard error. */
int toolchain_run(GPtrArray *argv, int input, int output, GBytes **errors);

/* The same, with `input` as its standard input. */
int toolchain_feed(GPtrArray *argv, GBytes *input, GBytes **errors);

/* Becomes the command. It returns an exit status if that fails. */
int toolchain_exec(GPtrArray *argv);

/* Whether it is a regular file that holds `name` with its NUL, as an object does its symbols. */
bool toolchain_file_has_name(const char *path, const char *name);

/* What a command wrote: as a new string, or to a stream. */
char *toolchain_text(GBytes *text);
void toolchain_print(GBytes *text, FILE *stream);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Toolchain, toolchain_free)
