/* The project tests/fixtures/abacus as it might be after a campaign, but the same every time: the
 * inputs are chosen, and are then really traced and triaged. */
#pragma once

#include "tests/support/scratch.h"

/* Copies the fixture into a folder, with its history and with an escape byte in a comment. */
void stage_copy(const char *folder);

/* Builds that copy and fills its store: seeds, progress, one bug and one false positive. */
void stage_campaign(const char *folder);
