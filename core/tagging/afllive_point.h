/* Says in vivo's words what AFLLive says of one target: it numbers arguments where vivo names them.
 */
#pragma once

#include "core/args/type.h"
#include "core/tagging/afllive_file.h"

/* Makes a `fuzz` list and a `require` line, perhaps empty, that compile together. Whatever cannot
 * be carried over is a warning to the task. False if nothing is left to fuzz. */
bool afllive_translate(const AflLiveTarget *target, const Signature *signature, GString *fuzz,
                       GString *require, Task *task);
