/* Keeps another machine's campaign in step with this one between merges.
 *
 * One ssh connection stays open to `vivo relay` there. A few times a second this end sends a line
 * with what is paused and focused here. That end makes its own requests the same, and answers with
 * a MachineStatus. Each line holds the whole state, so a campaign that restarts there, or a
 * connection that is made anew, catches up by itself. */
#pragma once

#include "core/base/task.h"
#include "core/project/project.h"

typedef struct Relay Relay;

/* For the holder of control_claim(). Its thread writes the machine's status until it is freed, and
 * then a last time. Any thread may call the functions below. */
Relay *relay_new(const Project *project, const char *login);
void relay_free(Relay *relay);

/* Runs `argv`, which must lead to relay_serve(), unless the last one still answers. */
bool relay_connect(Relay *relay, const char *const *argv, GError **error);

/* Drops the connection, and shows the machine as lost until the next is made. */
void relay_note_loss(Relay *relay);

/* The other end: answers lines from `input` on `output`, until that ends or `task` is cancelled. */
bool relay_serve(const Project *project, int input, int output, Task *task, GError **error);
