/* Plays afl-fuzz's part of the fork server protocol, with its segments and pipes. */
#pragma once

#include "core/engine/runner.h"

typedef struct {
    int map_id;
    int input_id;
    uint64_t *map;
    uint32_t map_size;
    uint8_t *input;
    int requests[2];
    int answers[2];
    SharedChannel channel; /* if a frozen host serves it */
} AflClient;

void afl_client_init(AflClient *client);
void afl_client_clear(AflClient *client);

/* Has a runner serve it, with a turn that does not end. */
bool afl_client_connect(AflClient *client, Runner *runner, uint32_t map_size, bool always_fork,
                        GError **error);

/* These abort if the other side has gone. */
uint32_t afl_client_read(const AflClient *client);
void afl_client_write(const AflClient *client, uint32_t word);

/* Makes the system calls, and the passes over the map, that afl-fuzz makes for one input. True if
 * the map is not empty. */
bool afl_client_execute(const AflClient *client, const void *input, size_t size);

/* Asks until all of the channel's batch has run or the turn is over. Returns how often it did. */
unsigned afl_client_run_batch(const AflClient *client);
