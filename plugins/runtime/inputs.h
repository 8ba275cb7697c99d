/* The files and the standard input that a host reads.
 *
 * A process meets an input when it first opens it, or just before that asks for its size. Only
 * that moment is a call of an input point: a file that changed between two uses would be a state
 * that the host cannot be in. The standard input is met when the point's function is entered. A
 * file that the process writes is no input. */
#pragma once

#include "core/args/args.h"
#include "plugins/wire/unit.h"

void inputs_note_command_line(char **argv);

/* REQUEST_SURVEY: logs the standard input, if it holds anything. */
void inputs_survey_standard(void);

/* The function of an input point has been entered, or has ended. The second is true if that leaves
 * none under way. */
void inputs_enter_point(void);
bool inputs_leave_point(void);

/* These two record the input, or look whether it is the call that the request names. If it is,
 * they return the host's values. */
const ArgValues *inputs_meet_standard(uintptr_t caller);
const ArgValues *inputs_meet_file(VivoFileUse use, int folder, const char *path, uintptr_t caller);

/* For this shadow execution, the input that was met last holds these values. */
void inputs_replace(const ArgValues *values);
