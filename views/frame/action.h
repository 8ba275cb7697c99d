/* Something that the user can do, by a key, by a click on its hint, or by its name after `:`. */
#pragma once

#include "views/frame/key.h"
#include "views/frame/view.h"

/* How far the workbench must have got for an action to work. */
typedef enum {
    NEEDS_VIEW, /* whatever the view that is shown needs */
    NEEDS_NOTHING,
    NEEDS_CONFIG,
    NEEDS_PROGRAM,
} ActionNeeds;

typedef struct {
    KeyScope scope;
    const char *name;
    const char *keys; /* separated by spaces; see key_parse() */
    const char *help;
    void (*run)(View *view);
    void (*run_with)(View *view, int argument); /* in place of `run` */
    int argument;
    ActionNeeds needs;
    bool despite_dialogs;
    const char *command; /* what does the same in a shell, if it changes or makes something */
} Action;

/* Each searches a table that ends in an action without a name. NULL if this scope has none. */
const Action *action_for_key(const Action *table, KeyScope scope, Key key);
const Action *action_named(const Action *table, KeyScope scope, const char *name);

/* Runs it, or says why it cannot run yet. */
void action_run(const Action *action, View *view);
