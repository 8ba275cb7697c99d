/* A host that is frozen at one call, and the channels through which it serves its clients: see
 * plugins/wire/channel.h. */
#pragma once

#include "core/host/recording.h"
#include "plugins/wire/channel.h"

typedef struct Frozen Frozen;

/* NULL without an error if the host has other threads at the call, which a fork would lose. */
Frozen *frozen_new(const Point *point, const HostCall *call, Task *task, GError **error);
void frozen_free(Frozen *frozen);

/* Where the host sees the tree. */
const char *frozen_root(const Frozen *frozen);

typedef struct {
    Channel *memory;
    int fd;
} SharedChannel;

bool shared_channel_init(SharedChannel *channel, GError **error);
void shared_channel_clear(SharedChannel *channel);

/* Has the host fork a server for a client. The caller keeps the descriptors. Any thread may call
 * this. */
bool frozen_serve(const Frozen *frozen, const ChannelRequest *request, int requests, int answers,
                  const SharedChannel *channel, GError **error);
