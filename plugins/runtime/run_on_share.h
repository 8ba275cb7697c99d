/* How much time goes to what follows the point's return.
 *
 * An input whose call has covered something new always goes on. The others of a batch go on while
 * there is time left for that. Running on starts with as much time as the calls themselves, and
 * gets more or less by which of the two finds more for each second. Inputs that AFL++ runs itself
 * always go on, so that it sees the same coverage each time. */
#pragma once

#include "plugins/wire/batch.h"

/* For an execution of a batch: at its start, at the point's return, and at its end. */
void run_on_share_begin(void);
bool run_on_share_allows(BatchVerdict of_call);
void run_on_share_end(bool is_novel);
