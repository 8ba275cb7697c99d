/* Bypassing a check, and taking that back. Both only edit vivo.conf, which a running campaign
 * follows, and `vivo undo` reverses them. `reach` must be refreshed; `text` is "FILE:LINE", with
 * the words of core/program/check_line.h or without. They return a new string that says what was
 * done.
 */
#pragma once

#include "core/actions/context.h"
#include "core/coverage/reach.h"

char *action_bypass(const ActionContext *context, Reach *reach, const char *text, GError **error);

/* A checksum that vivo has recognised gets an `enforce` line. */
char *action_unbypass(const ActionContext *context, const Reach *reach, const char *text,
                      GError **error);
