/* The spawn engine: serves afl-fuzz by starting the host anew for each input. It is slow, but the
 * only exact way for a host that has other threads at the point. */
#pragma once

#include "core/engine/frozen.h"

typedef struct Spawner Spawner;

/* As frozen_serve. It takes the two descriptors; all else must outlive it. */
Spawner *spawner_new(const Point *point, const HostCall *call, const ChannelRequest *request,
                     int requests, int answers, Channel *channel);
void spawner_free(Spawner *spawner);
