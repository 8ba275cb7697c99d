/* Logs the operands of comparisons (plugins/wire/operands.h), through the __vivo_compare hooks.
 * They slow an execution down many times, so only one server of a worker turns them on. */
#pragma once

#include "plugins/wire/operands.h"

/* In that server, once. */
void operands_connect(OperandLog *log);

/* Before each of its executions. */
void operands_begin(void);
