/* A host is written for its own input. When an execution runs on in it with other data, the host
 * may fail in ways that say nothing against the library: an assertion does not hold, a result is
 * used unchecked, or an exception is not caught. Such a failure is an ordinary end, and no finding.
 */
#pragma once

#include "core/engine/shadow.h"
#include "core/report/report.h"

/* What the host has done wrong in the library call that failed, to follow "the host "; or NULL. */
const char *guest_mistake(const Point *point, const ExecResult *result, const Report *report);

/* `result` is from a fresh host, and `report` is its symbolised report. */
bool guest_failure_is_ordinary(const Point *point, const ExecResult *result, const Report *report);

/* Whether the crash is in host code. That of a callback is not if it only transfers as many bytes
 * as it is told, and the library's own object is too small for them. */
bool guest_has_crashed(const Report *report);
