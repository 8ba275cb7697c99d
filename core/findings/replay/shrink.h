/* Making crashing values simpler. Each function changes `*values` only to others that crash and
 * keep the constraints, and says whether it did. Private to core/findings. */
#pragma once

#include "core/findings/replay/crash_tester.h"

/* Moves each scalar as near to the host's value as the crash allows. */
bool shrink_scalars(CrashTester *tester, ArgValues **values);

/* Removes what it can from each buffer. */
bool shrink_buffers(CrashTester *tester, ArgValues **values);

/* Makes the elements that do not matter the host's, or else plain. */
bool shrink_elements(CrashTester *tester, ArgValues **values);
