/* What an engine provides. Private to core/engine. runner.h says what each operation promises. */
#pragma once

#include "core/engine/runner.h"

typedef enum {
    ENGINE_OPENED,
    ENGINE_UNSUITED, /* it would not be exact for this call; there is no error */
    ENGINE_FAILED,
} EngineOpening;

typedef struct {
    EngineOpening (*open)(Runner *runner, GError **error);
    void (*close)(Runner *runner);
    ExecResult *(*run)(Runner *runner, const ArgValues *values, CheckedRun checked, GError **error);
    bool (*check)(Runner *runner, const ArgValues *values, RunnerCheck *result, GError **error);
    bool (*serve)(Runner *runner, const ChannelRequest *request, int requests, int answers,
                  const SharedChannel *channel, GError **error);
    uint32_t (*map_size)(const Runner *runner, uint32_t compact_size);
    EngineStatus (*status)(const Channel *channel);
    EngineTraits traits;
} EngineOps;

struct Runner {
    const EngineOps *ops;
    void *state; /* the engine's own */
    Point *point;
    HostCall *call;
    Task *task;
    GArray *orders; /* for the point's bypasses */
    uint64_t slow_limit_us;
    char fork_reason[sizeof((Channel *)NULL)->fork_reason];
};

extern const EngineOps engine_rewind;
extern const EngineOps engine_fork;
extern const EngineOps engine_spawn;
