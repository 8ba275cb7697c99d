#include "core/findings/record/state_name.h"

static const char *const state_names[] = {
    [FINDING_OPEN] = "open",         [FINDING_FLAKY] = "flaky",
    [FINDING_EXCLUDED] = "excluded", [FINDING_FALSE_POSITIVE] = "false-positive",
    [FINDING_FIXED] = "fixed",       [FINDING_NEEDS_BYPASS] = "needs-bypass",
};

const char *finding_state_name(FindingState state)
{
    return state_names[state];
}
