/* A fixture that is built once, for tests that take crashes in from given values, with no fuzzer.
 * Each case gets an empty store and the fixture's vivo.conf. Any failure ends the test. */
#pragma once

#include "core/findings/analysis/analysis.h"
#include "core/findings/triage/triage.h"
#include "tests/support/scratch.h"

typedef struct {
    const char *fixture;
    Scratch *folder;
    Project *project;
    Target *target;
    Config *config;
    Store *store;
} World;

extern World world;

typedef struct {
    const char *path;
    void (*function)(void);
} WorldCase;

/* Runs the cases on that folder of tests/fixtures, after g_test_init(). Returns main's status. */
int world_run(const char *fixture, const WorldCase *cases, size_t count);

/* Copies these files of the fixture again; `pattern` is the shell's. */
void world_restore(const char *pattern);

/* Runs a shell command in the project, builds it, and replays the findings. */
void world_edit(const char *command);

/* Edits vivo.conf, and reclassifies the findings. */
void world_set_key(const char *point, const char *key, const char *value);

/* Takes in a failure at the point's first call. `changes` to the host's values are "name=number" or
 * "name:text", separated by commas. */
TriageResult world_take(const char *point_name, const char *changes, Outcome outcome);

/* The finding of such a crash. */
Finding *world_find(const char *point, const char *changes);

Finding *world_load(const char *id);

/* Of the finding as it is stored now. */
void assert_state(const Finding *finding, const char *state);

/* Of a replay in the present build. */
void assert_verdict(const Finding *finding, const char *verdict);

/* `suggestion` is the first that is expected, or NULL for any. A likely bug must have none. */
void assert_analysis(const Finding *finding, Leaning leaning, const char *suggestion);
