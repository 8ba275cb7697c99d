/* The drivers of vivo.conf, built for one workspace. A driver is a program of its own that calls
 * its entry function once, and so serves as the host of its point. Its source is
 * .vivo/drivers/NAME.c. */
#pragma once

#include "core/project/config.h"
#include "core/project/workspace.h"

typedef struct {
    char *name;       /* of its point, and of its entry function */
    char *executable; /* NULL if it cannot be built */
    char *failure;    /* why not */
    bool is_lazy;
    bool is_guessed; /* nobody asked for it */
} Driver;

/* The drivers that a campaign has synthesised by itself for this build lie in a file of
 * vivo.conf's form. They belong to the program whether vivo.conf has them or not, so that one can
 * be tried, kept and retired without any change to that. */
char *drivers_proposed_path(const Workspace *workspace);

/* NULL if none have been sought for this build. */
Config *drivers_load_proposed(const Workspace *workspace);

/* Of Driver, one for each point that has a plan, and for each other of `proposed`, which may be
 * NULL. Each is built once for a build of the workspace; one that does not compile is no error.
 * With `building` false nothing is compiled, and the result is NULL without an error where
 * something would have to be. */
GPtrArray *drivers_open(const Workspace *workspace, const Config *config, const Config *proposed,
                        bool building, Task *task, GError **error);

/* Its source with all that it includes of vivo's; NULL if it cannot stand alone. */
char *driver_standalone_source(const Driver *driver);

/* Chains a hash of a point's name and plan to `seed`. */
uint64_t driver_hash(const ConfigPoint *point, uint64_t seed);

/* The same for all points that have a plan, but for those that `except` has too. Either may be
 * NULL. `seed` is returned as it is if there are none. */
uint64_t drivers_hash(const Config *config, const Config *except, uint64_t seed);
