/* A program that may become a [host], and what trying it has shown. */
#pragma once

#include "core/project/config_edit.h"

typedef struct {
    char *name;         /* for its section */
    char *executable;   /* relative to the tree */
    char *home;         /* the folder of the source with its main(), likewise */
    GPtrArray *sources; /* of paths, if vivo compiles it */
    char *mode;         /* an option or a subcommand that comes first, or NULL */
    bool is_harness;
    bool is_test;

    char *command;     /* the best that was found, or NULL */
    char *arguments;   /* its end, after the program and the mode, if it names a file; or NULL */
    char *usage;       /* what the program says of itself, or NULL */
    bool succeeds;     /* that command does without `|| true` */
    GPtrArray *inputs; /* of paths: the command's file, then others that cover more */
    GArray *blocks;    /* of the library, that all those runs cover: sorted uint32_t */
} FoundHost;

/* Judged by its name or its place. */
bool source_is_test(const char *path);

/* `source` is the one that defines main(), or the harness. */
FoundHost *found_host_new(const char *executable, const char *source);

/* The same program, yet untried, with a mode. */
FoundHost *found_host_with_mode(const FoundHost *plain, const char *mode);

/* The same with further options in its command, before the arguments. */
FoundHost *found_host_with_options(const FoundHost *plain, const char *options);
char *found_host_command_with(const FoundHost *plain, const char *options);
void found_host_free(FoundHost *host);

/* Gives it a name that neither `config`, which may be NULL, nor one of the FoundHosts in `others`
 * has. */
void found_host_name_uniquely(FoundHost *host, const Config *config, const GPtrArray *others);

void found_host_write(const FoundHost *host, ConfigEdit *edit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FoundHost, found_host_free)
