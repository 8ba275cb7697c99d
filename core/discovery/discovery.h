/* Finds out by trying what nobody has told vivo: a build command that works, the command that runs
 * the test suite, and programs of the project's that can serve as hosts.
 *
 * `vivo init` runs nothing. It writes its first guesses, and names in the key `discover` what is
 * still open. The first command that needs a build comes here, and all that is found goes into
 * vivo.conf in the place of that key. The build and the suite's run stay in the workspace, so
 * neither is done twice.
 *
 *   discovery.c      tries each way to build, until one gives hosts
 *   build_cures.c    what may get a build past the error in its log
 *   suite_search.c   tries each command for the test suite
 *   program_search.c tries one program on the tree's files, in each usual form of command line
 *   option_search.c  tries the options that a tool's usage names
 *   host_search.c    chooses the programs to try, and the hosts to keep
 *   harnesses.c      the project's own fuzz harnesses, with their corpora and dictionaries
 *   sample_files.c   the files that could be input
 *   guessed_run.c    one confined run, and what it covered */
#pragma once

#include "core/base/task.h"
#include "core/project/project.h"

/* Reads vivo.conf as project_load_config() does, after doing what its `discover` asks for. If no
 * build works, the error is that of the first, and the file stays as it is. Hosts are
 * searched for briefly, and `discover = more-hosts` is left if that was not enough. */
Config *discovery_load_config(const Project *project, Task *task, GError **error);

/* The same, but it leaves nothing open. */
Config *discovery_finish(const Project *project, Task *task, GError **error);
