/* The hosts' input files, which are carried from the working tree to revisions that lack them:
 * every `input` of vivo.conf, and the data files and scripts that a host's command names. */
#pragma once

#include "core/history/repo.h"

typedef struct HostInputs HostInputs;

/* An `input` that is missing or outside the project is a usage error with its line. */
HostInputs *host_inputs_new(const Project *project, Repo *repo, const Config *config,
                            GError **error);
void host_inputs_free(HostInputs *inputs);

/* Adds the file that an input point stood in for, as in HostCall.input. It may be NULL. */
void host_inputs_add(HostInputs *inputs, const char *path);

/* Of their names and contents. */
uint64_t host_inputs_hash(const HostInputs *inputs);

/* Copies those that the folder lacks. Nothing is replaced, and no link is written through. */
bool host_inputs_carry(const HostInputs *inputs, const char *root, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HostInputs, host_inputs_free)
