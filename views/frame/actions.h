/* The one table of keys and actions. The bottom line's hints, the help, `:` and the tables in
 * docs/workbench.md all come from it. */
#pragma once

#include "views/frame/key.h"
#include "views/frame/view.h"

/* How far the workbench must have got for an action to work. */
typedef enum {
    NEEDS_VIEW, /* whatever the view that is shown needs */
    NEEDS_NOTHING,
    NEEDS_CONFIG,
    NEEDS_PROGRAM,
} Needs;

typedef struct {
    Scope scope;
    const char *name;
    const char *keys; /* separated by spaces; see key_parse() */
    const char *help;
    void (*run)(View *view);
    void (*run_with)(View *view, int argument); /* in place of `run` */
    int argument;
    Needs needs;
    bool despite_dialogs;
    const char *command; /* what does the same in a shell, if it changes or makes something */
} Action;

/* Ended by one without a name. Actions of one scope are together. */
extern const Action action_table[];

/* NULL if there is none in this scope. */
const Action *action_for_key(Scope scope, Key key);
const Action *action_named(Scope scope, const char *name);

/* Runs it, or says why it cannot run yet. */
void action_run(const Action *action, View *view);
