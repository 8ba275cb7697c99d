/* Help, made from the table of commands. */
#pragma once

#include "tui/cli/cli.h"

/* Lists the commands. */
void help_print_overview(void);

/* A command's usage and options. */
void help_print_command(const Command *command);

/* The command's visible GOptionEntry values, with --json if it takes that. */
GArray *help_options(const Command *command);

/* "-j, --jobs N", as a new string. */
char *help_option_label(const GOptionEntry *option);
