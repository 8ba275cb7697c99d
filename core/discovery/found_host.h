/* A program that may become a [host], and what trying it has shown. */
#pragma once

#include "core/project/config_edit.h"

typedef struct {
    char *name;         /* for its section */
    char *executable;   /* relative to the tree */
    char *home;         /* the folder of the source with its main(), likewise */
    GPtrArray *sources; /* of paths, if vivo compiles it */
    bool is_harness;
    bool is_test; /* by its name or its place */

    char *command;     /* the best that was found, or NULL */
    GPtrArray *inputs; /* of paths: the command's file, then others that cover more */
    GArray *blocks;    /* of the library, that all those runs cover: sorted uint32_t */
} FoundHost;

/* `source` is the one that defines main(), or the harness. */
FoundHost *found_host_new(const char *executable, const char *source);
void found_host_free(FoundHost *host);

/* Gives it a name that neither `config` nor one of the FoundHosts in `others` has. */
void found_host_name_uniquely(FoundHost *host, const Config *config, const GPtrArray *others);

void found_host_write(const FoundHost *host, ConfigEdit *edit);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FoundHost, found_host_free)
