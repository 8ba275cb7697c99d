/* The parts of a reproducer's script that make an allocation fail without vivo. */
#pragma once

#include "core/report/report.h"

/* The object that programs must be linked with, as a shell word. */
#define FAILING_SCRIPT_OBJECT "\"$FAILING_MALLOC\""

/* Appends lines that compile that object, and define the shell function below. */
void failing_script_define(GString *script, const Report *crash);

/* Appends the words that go before a command. Its program is the host, unless `calls_point_alone`.
 */
void failing_script_launch(GString *script, const Report *crash, bool calls_point_alone);
