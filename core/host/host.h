/* Hosts: the runs in which points are frozen. */
#pragma once

#include "core/base/process.h"

/* A run that can be repeated: a [host] of vivo.conf, or one process of the test suite. */
typedef struct {
    char *name;     /* unique; for a test, its command line */
    char *command;  /* a shell command; NULL for a test */
    char *stimulus; /* a shell command that drives a server, or NULL */
    double seconds; /* how long a server is left running; 0 if the host ends by itself */
    bool guessed;   /* nobody asked for it, so it runs confined */

    /* How a test was started. */
    char *program;
    char **argv;
    char **environment;
    char *folder;
    char *input;        /* a file that holds its standard input, or NULL */
    GPtrArray *changes; /* of TreeChange: how the tree differed then from what it is now */
} Host;

/* A host with a command. `stimulus` may be NULL. */
Host *host_new(const char *name, const char *command, const char *stimulus, double seconds);
void host_free(Host *host);

void host_add_change(Host *host, TreeChangeKind kind, const char *path, const char *source,
                     unsigned mode);

/* A test, as it is kept with a survey. The variant is floating. */
#define HOST_VARIANT_TYPE "(ayayaayaayayaya(uayayu))"
GVariant *host_to_variant(const Host *host);
Host *host_from_variant(GVariant *variant);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Host, host_free)
