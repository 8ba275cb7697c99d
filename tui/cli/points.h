/* What the commands about a campaign's points share. */
#pragma once

#include "core/campaign/status.h"
#include "tui/cli/cli.h"

void points_print_table(const Status *status);
void points_print_candidates(const Status *status);
void points_print_machines(const Status *status);

/* The object that `vivo status --json` prints. */
struct json_t *points_to_json(const Status *status);

/* For a command that steers: the store of a running campaign. `point` gets the name of the one that
 * an argument means, if there is one. */
Store *points_open_running(const Invocation *call, char **point, GError **error);
