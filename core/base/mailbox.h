/* How other threads have the main thread do something. */
#pragma once

#include <glib.h>

typedef struct Mailbox Mailbox;

/* It runs in the main thread, and owns `data`. */
typedef void (*MainThreadCall)(void *data);

Mailbox *mailbox_new(void);

/* It must be empty. */
void mailbox_free(Mailbox *mailbox);

/* From any thread. Calls run in the order in which they were posted. */
void mailbox_post(Mailbox *mailbox, MainThreadCall call, void *data);

/* Readable while there is something to run. */
int mailbox_fd(const Mailbox *mailbox);
void mailbox_run(Mailbox *mailbox);
