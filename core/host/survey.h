/* What the hosts and the test suite did when they ran once after a build: which functions they
 * called, how often and with what. Immutable, so any thread may read it. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "core/program/sample.h"

typedef struct Survey Survey;

/* A run that can be repeated: a [host] of vivo.conf, or one process of the test suite. */
typedef struct {
    char *name;     /* unique; for a test, its command line */
    char *command;  /* a shell command; NULL for a test */
    char *stimulus; /* a shell command that drives a server, or NULL */
    double seconds; /* how long a server is left running; 0 if the host ends by itself */

    /* How a test was started. */
    char *program;
    char **argv;
    char **environment;
    char *folder;
    char *input;        /* a file that holds its standard input, or NULL */
    GPtrArray *changes; /* of FileChange: how the tree differed then from what it is now */
} Host;

/* An indirect call that was seen to happen. */
typedef struct {
    uint32_t block;
    uint32_t function;
} IndirectCall;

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

/* Of IndirectCall. */
const GArray *survey_indirect_calls(const Survey *survey);
