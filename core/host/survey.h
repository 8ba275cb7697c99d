/* What the hosts and the test suite did when they ran once after a build: which functions they
 * called, how often and with what. Immutable, so any thread may read it. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "core/host/input_readers.h"
#include "core/host/survey_run.h"
#include "core/program/sample.h"
#include "core/program/symbolizer.h"

typedef struct Survey Survey;

uint32_t survey_host_count(const Survey *survey);
const Host *survey_host(const Survey *survey, uint32_t host);
const Host *survey_find_host(const Survey *survey, const char *name);

/* How often all hosts together, or one, called a function of the program. */
uint64_t survey_calls(const Survey *survey, uint32_t function);
uint64_t survey_host_calls(const Survey *survey, uint32_t host, uint32_t function);

/* Some of a function's calls, as Sample pointers; never NULL. */
const GPtrArray *survey_samples(const Survey *survey, uint32_t function);

/* The blocks that the hosts' whole runs covered: sorted uint32_t. */
const GArray *survey_blocks(const Survey *survey);

/* Of InputReader: the processes that read an input and then called the library. */
const GPtrArray *survey_readers(const Survey *survey);

/* A process in which a sanitizer reported an error. */
typedef struct {
    uint32_t host;
    uint32_t main; /* its program's main function */
} CrashedProcess;

/* Of CrashedProcess. */
const GArray *survey_crashes(const Survey *survey);

/* The paths of all that a host's processes read, as in InputReader. Free the array only. */
GPtrArray *survey_host_inputs(const Survey *survey, const Host *host);

/* Of IndirectCall. */
const GArray *survey_indirect_calls(const Survey *survey);

/* For target.c, which builds a survey from its runs. */
Survey *survey_new(const Program *program);
void survey_free(Survey *survey);

/* Takes the run. Returns how many of the program's functions it reached. */
uint32_t survey_add_run(Survey *survey, SurveyRun *run, Symbolizer *symbolizer);
