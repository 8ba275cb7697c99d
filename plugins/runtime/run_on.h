/* A shadow execution after the point's return, with `until = last-use`: where it ends, which
 * inputs go that far, and how the host stands when it fails. */
#pragma once

#include "plugins/runtime/activations.h"

/* Once, at the point: marks the activations with which an execution ends. */
void run_on_prepare(void);

/* For each activation that a shadow execution enters. */
void run_on_enter(Activation *activation);

/* Whether the point has given another sort of result than in the host's own call: NULL for an
 * object, an error for success. */
bool run_on_is_other_result(uint64_t result);

/* Fills in which library call the host is in. */
void run_on_describe_host(HostState *host);
