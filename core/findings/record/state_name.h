/* The word for a finding's state in commands, JSON and vivo.verdicts. */
#pragma once

#include "core/store/finding_rows.h"

const char *finding_state_name(FindingState state);
