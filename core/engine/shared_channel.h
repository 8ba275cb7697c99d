/* A Channel in memory that other processes can map. */
#pragma once

#include <glib.h>

#include "plugins/wire/channel.h"

typedef struct {
    Channel *memory;
    int fd;
} SharedChannel;

bool shared_channel_init(SharedChannel *channel, GError **error);
void shared_channel_clear(SharedChannel *channel);
