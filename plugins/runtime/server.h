/* Serving one client of a frozen host: see plugins/wire/channel.h.
 *
 * The server forks an executor, which answers requests for as long as it can rewind exactly.
 * When it cannot, it ends with that execution, and the server answers and forks another. */
#pragma once

#include "plugins/runtime/shadow.h"
#include "plugins/runtime/sys.h"
#include "plugins/wire/channel.h"

/* As fork, without the host's handlers. The child dies with its parent. */
long server_fork(void);

/* Executions start by a jump to `point`. */
_Noreturn void server_run(const ChannelRequest *request, const int *fds, const SysContext *point);

/* The input of the execution that is starting. */
const ShadowInput *server_input(void);

/* The point has returned. False if the time is better spent on the next input. */
bool server_lets_run_on(void);

/* Ends the execution that is under way, from any thread or signal handler. */
_Noreturn void server_finish(const ExecStatus *result);
