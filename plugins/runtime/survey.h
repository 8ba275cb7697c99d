/* REQUEST_SURVEY: which functions the host calls, and samples of what it passes. */
#pragma once

#include "plugins/wire/unit.h"

void survey_start(void);
void survey_enter(VivoUnit *unit, uint32_t function, const void *frame);
void survey_leave(const VivoUnit *unit, uint32_t function, uint64_t result);
void survey_indirect(const VivoUnit *unit, uint32_t call, const void *target);
