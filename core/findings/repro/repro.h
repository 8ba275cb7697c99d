/* Writes reproducers that need nothing of vivo. Each is only an attempt: attempt.c tries it. */
#pragma once

#include "core/findings/proof/delivery.h"

#define REPRO_PROGRAM "repro.c"
#define REPRO_PATCH "repro.patch"
#define REPRO_SCRIPT "run.sh"
#define REPRO_INPUT "input"
#define REPRO_INPUT_SCRIPT "run-input.sh"

/* While this variable is set a patch does nothing, since a build may run the host. */
#define REPRO_OFF "REPRO_OFF"

/* What is to be reproduced. */
typedef struct {
    const Finding *finding;
    const ReplaySetup *setup;
    const ArgValues *values;
    const char *root; /* of the checkout */
} Repro;

/* A C program that builds the arguments and calls the function. NULL if an argument rests on state
 * that only the host can make. */
char *repro_program(const Repro *repro);

/* The source file that such a program includes to see the function, or NULL if a header serves. */
const char *repro_included_unit(const Repro *repro);

/* How a patch finds the host's call. */
typedef struct {
    bool at_entry;  /* in the function itself, rather than where it is called */
    bool by_values; /* it counts only the calls that have the host's arguments */
    unsigned skip;  /* so many calls pass unchanged */
} PatchPlan;

/* A unified diff of the checkout; NULL if the source gives the plan no hold. */
char *repro_patch(const Repro *repro, PatchPlan plan);

typedef enum {
    SCRIPT_COMPILE, /* compiles the program with the library's sources */
    SCRIPT_LINK,    /* runs the project's build, and links the program with its libraries */
    SCRIPT_PATCH,   /* applies the patch, runs the project's build, and then the host */
    SCRIPT_HOST,    /* the same with no patch */
} ScriptKind;

/* The finding's host if that is a server, which has a `time` or a `stimulus`; else NULL. */
const Host *repro_server(const Repro *repro);

/* The shell script that builds and runs a reproducer; NULL if it has nothing to work with. */
char *repro_script(const Repro *repro, ScriptKind kind);

/* The script that runs the project's build, and then the unchanged host on REPRO_INPUT. Unless
 * `with_suite`, it runs the test suite only for a program that is missing. */
char *repro_input_script(const Repro *repro, const Delivery *delivery, bool with_suite);
