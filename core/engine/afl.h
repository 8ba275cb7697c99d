/* One afl-fuzz process, with the plugin loaded: see plugins/wire/fuzzer.h. */
#pragma once

#include "core/engine/shared_channel.h"
#include "core/host/recording.h"

typedef struct Afl Afl;

typedef struct {
    unsigned number;    /* among the point's workers, for the log's name */
    GBytes *dictionary; /* in AFL++'s format */
    bool chooses_seeds; /* by its own schedule, since its draws name no seed */
    bool has_random_seed;
    uint32_t random_seed;
} AflOptions;

typedef struct {
    const Point *point;
    const AflOptions *options;
    const GPtrArray *inputs;      /* of GBytes: those that its queue starts with */
    const SharedChannel *channel; /* with its sizes set */
} AflPlan;

Afl *afl_start(const AflPlan *plan, GError **error);
void afl_free(Afl *afl);

int afl_plugin_socket(const Afl *afl);
int afl_target_socket(const Afl *afl);

/* The end that a server must answer, for the plugin to have operands logged. The caller closes it.
 */
int afl_take_operands_socket(Afl *afl);

int afl_end_fd(const Afl *afl);

/* Why it has ended, from its log. */
char *afl_explain_end(Afl *afl);
