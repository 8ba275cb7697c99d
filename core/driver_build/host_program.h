/* Programs that vivo compiles for hosts: harnesses and examples that the project's build leaves
 * out. Each is linked with the library as a driver is, and lies in the workspace's tree. */
#pragma once

#include "core/driver_build/library.h"
#include "core/project/config.h"

/* Within the tree. A program has the name of its host. */
#define HOST_PROGRAM_FOLDER ".vivo-hosts"

typedef struct HostCompiler HostCompiler;

/* It borrows both. The workspace is built. */
HostCompiler *host_compiler_new(const Workspace *workspace, Task *task);
void host_compiler_free(HostCompiler *compiler);

/* Compiles the NULL-terminated `sources`, which are relative to the root, unless that has been done
 * since the last build. A harness gets a main(). Sources that do not build give a usage error. */
bool host_compiler_build(HostCompiler *compiler, const char *name, const char *const *sources,
                         GError **error);

/* Takes a program out of the tree again. */
void host_compiler_remove(HostCompiler *compiler, const char *name);

/* Builds the program of each host that has a `source`. For a guessed host, or if `lenient`, sources
 * that do not build are only a warning. */
bool host_programs_build(const Workspace *workspace, const Config *config, bool lenient, Task *task,
                         GError **error);

/* Shell commands that compile such a host's program with $CC, at the root of another build of the
 * same sources. NULL if it has no `source`. */
char *host_program_script(const Workspace *workspace, const Program *program,
                          const ConfigHost *host);

/* Chains a hash of all hosts' sources to `seed`. */
uint64_t host_programs_hash(const Config *config, uint64_t seed);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostCompiler, host_compiler_free)
