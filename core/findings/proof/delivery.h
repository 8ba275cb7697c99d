/* The way back from a finding's values to a file that the unchanged host reads.
 *
 * For an input point the values are that file. For another point, the host's own value of the
 * fuzzed buffer is looked for in all that the host read, and the crashing bytes take its place
 * there. Private to core/findings. */
#pragma once

#include "core/findings/replay/replay_setup.h"

typedef struct {
    const Host *host;
    char *path; /* what `file` stands in for, as in InputReader */
    GBytes *file;
    char *command; /* see host_command.h */
} Delivery;

Delivery *delivery_copy(const Delivery *delivery);
void delivery_free(Delivery *delivery);

/* False if there can be none for this host. It is cheap. */
bool deliveries_may_exist(const Target *target, const FindingInput *input);

/* Of Delivery: a few to try, the plainest first. Empty if the bytes came from no file. */
GPtrArray *deliveries_find(const ReplaySetup *setup, const ArgValues *values);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Delivery, delivery_free)
