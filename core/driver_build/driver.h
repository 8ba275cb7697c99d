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
} Driver;

/* Of Driver, one for each point that has a plan. Each is built once for a build of the workspace;
 * one that does not compile is no error. With `building` false nothing is compiled, and the result
 * is NULL without an error where something would have to be. */
GPtrArray *drivers_open(const Workspace *workspace, const Config *config, bool building, Task *task,
                        GError **error);

/* Its source with all that it includes of vivo's; NULL if it cannot stand alone. */
char *driver_standalone_source(const Driver *driver);

/* Chains a hash of a point's name and plan to `seed`. */
uint64_t driver_hash(const ConfigPoint *point, uint64_t seed);

/* The same for all points that have a plan; `seed` is returned as it is if there are none. */
uint64_t drivers_hash(const Config *config, uint64_t seed);
