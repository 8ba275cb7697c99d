/* A short trial of one driver: a few thousand executions, mutated under guidance of coverage. The
 * same driver and seeds always give the same inputs. */
#pragma once

#include "core/host/point.h"
#include "core/report/report.h"

typedef struct {
    unsigned runs;
    unsigned clean;     /* that ended without a failure */
    unsigned entered;   /* that were clean, and reached one of the entry functions */
    unsigned paths;     /* inputs that added to the coverage */
    GHashTable *blocks; /* of the library, that any run covered: keys by function id and position */
    GPtrArray *crashes; /* of Report: one for each of the first few places */
    GPtrArray *seeds;   /* of GBytes: the ArgValues that added to the coverage, or crashed */
} DriverTrial;

/* `entries` is of Function, of any program. It starts from `seeds`, which are as a trial's and may
 * be any driver's, and adds its own to them. It also tries `samples`, the contents of files as
 * GBytes. An error means that the driver cannot be run. */
DriverTrial *driver_trial_run(Point *point, const GPtrArray *entries, GPtrArray *seeds,
                              const GPtrArray *samples, Task *task, GError **error);
void driver_trial_free(DriverTrial *trial);

/* "WHAT: heap-buffer-overflow in parse", as a new string. */
char *driver_trial_describe(const char *what, const Report *crash);

/* A key of DriverTrial.blocks, which is the same in every program of one build. */
void *driver_trial_block_key(const Program *program, uint32_t block);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DriverTrial, driver_trial_free)
