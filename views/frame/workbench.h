/* The workbench's frame, without a terminal: it hands keys and clicks to the view or dialog on top,
 * and draws them into a grid. Its timers and jobs need GLib's default main context to be iterated.
 */
#pragma once

#include "views/frame/action.h"
#include "views/frame/dialog.h"
#include "views/frame/journal.h"
#include "views/frame/view.h"

typedef struct Startup Startup;

enum {
    NUMBERED_TAB_COUNT = 10,
    TAB_COUNT = 11
};

/* What the frame is filled with. It knows no view and no key by name. */
typedef struct {
    const ViewOps *tabs[TAB_COUNT]; /* for the keys 1 to 9, 0 and ! */
    const Action *actions;
    void (*show_notice)(Workbench *workbench, const char *title, const char *text);

    /* Whatever gets the project built. It hears of every change, and is drawn in place of a view
     * that has no program yet. */
    struct {
        Startup *(*make)(Workbench *workbench);
        void (*notify)(Startup *startup, Changes changes);
        void (*draw)(const Startup *startup, Area area);
        void (*free)(Startup *startup);
    } startup;
} WorkbenchParts;

/* What the workbench needs of whoever shows it. */
typedef struct {
    void (*redraw)(void *data);  /* call workbench_draw() soon */
    void (*release)(void *data); /* give up the terminal, for another program */
    void (*reclaim)(void *data); /* take it back, and paint all of it anew */
    void (*suspend)(void *data); /* stop, as Ctrl-Z does */
    void *data;
    const char *const *commands; /* the names of vivo's commands, then NULL */
    bool keeps_messages;         /* a message stays until the next key, however long that takes */
    const char *const *campaign_arguments; /* for `vivo fuzz`, then NULL; or NULL */
} Console;

/* Borrows `parts`, and copies `console`. It has no project until its session is opened. */
Workbench *workbench_new(const WorkbenchParts *parts, const Console *console);

/* Cancels its jobs. A campaign is left as it is. */
void workbench_free(Workbench *workbench);

void workbench_key(Workbench *workbench, Key key);
void workbench_click(Workbench *workbench, int x, int y);
void workbench_wheel(Workbench *workbench, int columns, int rows);
void workbench_draw(Workbench *workbench, Grid *grid);

/* True once the user has quit. */
bool workbench_finished(const Workbench *workbench);

/* For views, actions and dialogs: */

const WorkbenchParts *workbench_parts(const Workbench *workbench);
Session *workbench_session(const Workbench *workbench);
Jobs *workbench_jobs(const Workbench *workbench);
Journal *workbench_journal(const Workbench *workbench);
Startup *workbench_startup(const Workbench *workbench);
const Console *workbench_console(const Workbench *workbench);

/* Of the screen, when it was last drawn. */
int workbench_width(const Workbench *workbench);

/* The view on top, and the numbered view that was opened last. */
View *workbench_view(const Workbench *workbench);
const ViewOps *workbench_tab(const Workbench *workbench);

/* A numbered view, brought up to date, whether or not it is shown. */
View *workbench_find_view(Workbench *workbench, const ViewOps *ops);

/* Shows a numbered view in place of all that are open. */
void workbench_switch(Workbench *workbench, const ViewOps *ops);

/* Shows a view on top, from which `q` comes back: a numbered one, or else a new one. With a NULL
 * `selection` it follows what is selected now. */
View *workbench_open(Workbench *workbench, const ViewOps *ops, const Selection *selection);

/* Whether there is no view to go back to, and going back to one. */
bool workbench_at_top(const Workbench *workbench);
void workbench_close_view(Workbench *workbench);

/* What is selected; `file` and `line` are filled in where there is a function. It holds until the
 * next key. */
Selection workbench_selection(Workbench *workbench);

/* Takes over a dialog and shows it in place of any other; NULL closes the one that is open. */
void workbench_set_dialog(Workbench *workbench, Dialog *dialog);

/* Closes this dialog, unless another has taken its place. */
void workbench_close_dialog(Workbench *workbench, const Dialog *dialog);
bool workbench_has_dialog(const Workbench *workbench);

/* Whether no dialog is open, no job is on show, and no key has come for a few seconds. */
bool workbench_is_idle(const Workbench *workbench);

/* As session_adopt(), but the selection and a point's overlay carry over. */
void workbench_adopt(Workbench *workbench, Target *target);

/* Shows a message until the next key. */
void workbench_say(Workbench *workbench, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Shows a message, and logs it. */
void workbench_announce(Workbench *workbench, Style style, const char *text);

/* Shows and logs an error; one that is too long for a line gets a dialog. */
void workbench_fail(Workbench *workbench, const GError *error);

/* What was entered earlier in prompts of this name, oldest first. */
GPtrArray *workbench_history(Workbench *workbench, const char *name);

/* Quits, without a question. */
void workbench_finish(Workbench *workbench);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workbench, workbench_free)
