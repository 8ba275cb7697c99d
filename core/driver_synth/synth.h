/* Synthesises drivers for functions that no host reaches. A driver that passes its trial is
 * written to vivo.conf as a point. See docs/synthesis.md. */
#pragma once

#include "core/base/task.h"
#include "core/project/project.h"

#define SYNTH_TOP_DEFAULT 10

typedef struct {
    const char *const *functions; /* ends in NULL; with none, the best are chosen */
    unsigned top;                 /* how many of those; 0 for SYNTH_TOP_DEFAULT */
    const char *out;              /* a folder to write the kept drivers to, or NULL */

    /* For a campaign. The drivers are cautious (see Catalog) and confined, and go to
     * drivers_proposed_path() instead of vivo.conf. */
    bool unasked;
    const GPtrArray *tried; /* with that: the names of drivers not to try again, or NULL */
    bool drives_all;        /* with that: public functions that hosts call come last, but do come */
} SynthOptions;

/* What became of one driver. */
typedef struct {
    char *point;      /* its name, and if it is kept that of its point */
    char **functions; /* the entry functions that it calls; ends in NULL */
    bool kept;
    char *reason;    /* why it was dropped, or a remark on one that was kept; or NULL */
    bool invented;   /* it needs lazy store */
    uint32_t blocks; /* of the library, that its trial covered */
    char *file;      /* where `out` has it, or NULL */
} SynthResult;

/* Builds first if need be, and blocks for a few seconds a driver; any thread may call it. Returns
 * an array of SynthResult, which frees them. It is no error if none is kept. A running campaign
 * takes up the new points. */
GPtrArray *synth_run(const Project *project, const SynthOptions *options, Task *task,
                     GError **error);
