/* The campaign's thread for findings: it confirms failures in fresh hosts, keeps their counts, and
 * reclassifies them, while fuzzing goes on. All functions but the first two are thread-safe. */
#pragma once

#include "core/campaign/supplies.h"
#include "plugins/wire/outcome.h"

typedef struct Inspector Inspector;

/* It reports new findings to `task`. */
Inspector *inspector_new(const Project *project, Task *task, GError **error);

/* Finishes what is most pressing, unless that takes longer than `patience_us`; or a second, once
 * the task is cancelled. */
void inspector_free(Inspector *inspector, int64_t patience_us);

typedef struct {
    Supplies *supplies;
    const HostCall *call; /* one of the supplies' */
    Outcome outcome;
    uint64_t signature;
} Suspect;

/* An execution has failed with these values. Most of those with a known signature are dropped. */
void inspector_report(Inspector *inspector, const Suspect *suspect, const ArgValues *values);

/* Executions that have failed in one way, reported ones too. */
void inspector_count(Inspector *inspector, const Supplies *supplies, uint64_t signature,
                     uint64_t count);

/* Runs a seed that did not fail in a fresh host, since only there leaks can be seen. */
void inspector_check_leaks(Inspector *inspector, Supplies *supplies, const HostCall *call,
                           const ArgValues *values);

/* The point's constraints may have changed. */
void inspector_reclassify(Inspector *inspector, Config *config, Point *point);

/* Whether a finding has become open since it began. */
bool inspector_has_news(const Inspector *inspector);
