/* What a subcommand is, and what it is given. tui/cli/cmd_NAME.c defines `const Command
 * command_NAME`, and the Makefile registers it. See output.h for printing results. */
#pragma once

#include "core/base/task.h"
#include "core/host/target.h"
#include "core/project/project.h"

#include <glib.h>
#include <stdbool.h>

/* As `max_args`. */
#define COMMAND_ANY_ARGS G_MAXINT

/* One run of a command. */
typedef struct {
    int argc;         /* the arguments that are not options, without the command's name */
    char **argv;      /* ends in NULL */
    bool json;        /* --json was given */
    Task *task;       /* shows progress on standard error; SIGINT, SIGTERM and SIGHUP cancel it */
    Project *project; /* NULL for a command that is `projectless` */
    int status;       /* the exit status: 0, unless the command sets it or fails */
} Invocation;

typedef struct {
    const char *name;
    const char *usage;   /* what follows the name: "ID [--rev REV]" */
    const char *summary; /* one line in lower case, without a full stop */
    const char *details; /* more, for --help and the manual; or NULL */
    /* Or NULL. Use G_OPTION_ARG_FILENAME for paths and shell commands: it passes any bytes. */
    const GOptionEntry *options;
    int min_args;
    int max_args;
    bool json;        /* it takes --json */
    bool projectless; /* it runs without a vivo.conf */
    bool hidden;      /* from the list of commands */
    /* On failure the error is printed, and its code is the exit status unless `status` was set. */
    bool (*run)(Invocation *call, GError **error);
} Command;

/* All commands in order of name, then NULL. */
const Command *const *cli_commands(void);

/* NULL, with a usage error that offers the nearest name, if there is no such command. */
const Command *cli_find_command(const char *name, GError **error);

/* Builds the project where that is due. The guesses of `vivo init` are tried first. */
Target *cli_open_target(const Invocation *call, GError **error);

/* Runs a whole command line, and returns the exit status. */
int cli_main(int argc, char **argv);
