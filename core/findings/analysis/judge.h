/* The part of an analysis that triage needs. Private to core/findings. */
#pragma once

#include "core/findings/replay/replay_setup.h"

/* Gives an input that has just crashed in `setup` its leaning and evidence, and may dismiss it. It
 * runs a few hosts. */
void analysis_judge(const ReplaySetup *setup, FindingInput *input);
