#include <unistd.h>

#include "core/fleet/relay.h"
#include "tui/cli/cli.h"

static bool run_relay(Invocation *call, GError **error)
{
    return relay_serve(call->project, STDIN_FILENO, STDOUT_FILENO, call->task, error);
}

const Command command_relay = {
    .name = "relay",
    .summary = "take requests from `vivo fuzz --on` on another machine, and tell it the speeds",
    .hidden = true,
    .run = run_relay,
};
