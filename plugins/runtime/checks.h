/* Forcing and watching checks in shadow executions: see plugins/wire/checks.h. */
#pragma once

#include "plugins/wire/checks.h"
#include "plugins/wire/unit.h"

/* In a server, whose client then gives the orders. A fresh host takes those of its request. */
void checks_connect(ChannelChecks *channel);

/* Sets the switches, which the rewind clears again. `input` is afl-fuzz's, or NULL. */
void checks_begin(const uint8_t *input, size_t size);

/* The execution that is under way has loaded this unit. */
void checks_add_unit(VivoUnit *unit);

/* Whether the execution may have gone another way than it would have with nothing forced. */
bool checks_may_have_mattered(void);
