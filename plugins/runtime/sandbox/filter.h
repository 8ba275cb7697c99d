/* What the kernel enforces. */
#pragma once

#include <stdbool.h>

/* Forbids changes to files, TCP and signals to the outside, as far as the kernel's Landlock can. */
void filter_install_backstop(void);

/* Traps every system call that does not come from sys.c. */
bool filter_install(bool threaded);
