/* Notes the distinct operands of the comparisons that the request names: plugins/wire/observed.h.
 */
#pragma once

#include "plugins/wire/channel.h"

/* For each unit that is loaded. */
void observed_add_unit(VivoUnit *unit);

/* Forgets those of the host's own run, and of earlier executions. */
void observed_begin(void);

/* Give core those of the execution: through a runner's channel, or in a fresh host's log. */
void observed_hand_over(Channel *channel);
void observed_report(void);
