/* The plugin's end of its sockets: see plugins/wire/fuzzer.h. When the campaign is gone, these end
 * afl-fuzz. */
#pragma once

#include "plugins/afl/bytes.h"
#include "plugins/wire/channel.h"
#include "plugins/wire/fuzzer.h"

/* Maps the channel, and takes a processor. NULL if that fails. */
Channel *link_open(void);

/* `fd` goes with it, unless it is negative. */
void link_send(PluginMessageKind kind, int fd);
void link_send_input(PluginMessageKind kind, Bytes input);

/* Waits for the next turn. */
void link_park(Channel *channel);

/* Waits until the ring has a draw. */
void link_await_draw(Channel *channel);

/* Runs the batch's first input in the server that logs operands. False if there is none. */
bool link_log_operands(Channel *channel);

uint64_t link_now_ns(void);
