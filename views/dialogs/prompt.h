/* A question on the bottom line. */
#pragma once

#include "views/dialogs/input.h"
#include "views/frame/dialog.h"

/* Each callback gets the prompt's data, and any may be NULL. */
typedef struct {
    const char *label; /* it also names the history */
    void (*accepted)(void *data, const char *text);
    bool (*changed)(void *data, const char *text); /* false marks the text as matching nothing */
    void (*cancelled)(void *data);
    Completer complete;
    GDestroyNotify free;
} PromptOps;

void prompt_show(Workbench *workbench, const PromptOps *ops, const char *text, void *data);
