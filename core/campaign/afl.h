/* One afl-fuzz process, with the plugin loaded: see plugins/wire/fuzzer.h. */
#pragma once

#include "core/campaign/campaign.h"

typedef struct Afl Afl;

typedef struct {
    int64_t seed;
    GBytes *input;
} AflSeed;

typedef struct {
    const Project *project;
    const CampaignOptions *options;
    const Point *point;
    const HostCall *call;
    unsigned context;    /* numbers the point's workers, for the log's name */
    uint32_t random;     /* used if the options have a seed */
    const GArray *seeds; /* of AflSeed */
    GBytes *dictionary;  /* in AFL++'s format */
    uint32_t map_size;
    uint64_t slow_us;
} AflPlan;

Afl *afl_start(const AflPlan *plan, GError **error);
void afl_free(Afl *afl);

const SharedChannel *afl_channel(const Afl *afl);
int afl_plugin_socket(const Afl *afl);
int afl_target_socket(const Afl *afl);
int afl_end_fd(const Afl *afl);

/* Why it has ended, from its log. */
char *afl_explain_end(Afl *afl);
