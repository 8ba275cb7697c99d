/* Making crashing values simpler. Each function changes `*values` only to others that crash and
 * keep the constraints, and says whether it did. For this folder alone. */
#pragma once

#include "core/findings/probe.h"

/* Moves each scalar as near to the host's value as the crash allows. */
bool shrink_scalars(Probe *probe, ArgValues **values);

/* Removes what it can from each buffer. */
bool shrink_buffers(Probe *probe, ArgValues **values);

/* Makes the elements that do not matter the host's, or else plain. */
bool shrink_elements(Probe *probe, ArgValues **values);
