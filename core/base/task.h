/* How a long operation shows its progress and learns that it should stop. Core never prints: it
 * reports to a Task. Every function here takes NULL, and may be called from any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Task Task;

typedef enum {
    TASK_STEP,    /* a step begins: "building" */
    TASK_OUTPUT,  /* a line that a program printed, unescaped */
    TASK_NOTE,    /* something that the user should know */
    TASK_WARNING, /* something that the user may have to mend */
} TaskEvent;

/* Runs in the reporting thread, one call at a time. */
typedef void (*TaskListener)(TaskEvent event, const char *text, void *data);

/* `listener` may be NULL. */
Task *task_new(TaskListener listener, void *data);
void task_free(Task *task);

void task_report(Task *task, TaskEvent event, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Says how far the present step is, until the next begins: "3 of 7". "" says nothing. No listener
 * is called, so it is cheap: whoever shows the task looks at it from time to time. */
void task_set_progress(Task *task, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* That text again, as a new string. */
char *task_progress(Task *task);

/* Leaves the task without a step or progress. */
void task_end_step(Task *task);

/* The step and its progress, as a new string: "building: 3 of 7". NULL if it has neither. */
char *task_describe(Task *task);

/* Safe in a signal handler. */
void task_cancel(Task *task);

/* True once cancelled; `error` is then VIVO_ERROR_CANCELLED. */
bool task_cancelled(const Task *task, GError **error);

/* A descriptor for poll() that becomes readable on cancellation, or -1. */
int task_cancel_fd(const Task *task);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)
