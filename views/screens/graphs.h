/* What the Call graph and CFG views share: a canvas that is laid out in the background, with a
 * trail of the places that were visited. Nodes are named by their keys: see graph_model.h. */
#pragma once

#include "views/frame/view.h"
#include "views/graph/canvas.h"

/* What tells the two apart. No operation is given a fold. */
typedef struct {
    const GraphModel *model;
    /* Its centre is only where it was last laid out around, and moves with the selection. */
    bool centre_follows_selection;
    const Function *(*function_of)(const Program *program, uint32_t node);
    int (*widen)(int extent, int steps);
    uint32_t (*end)(const Session *session, uint32_t centre, bool last); /* where g and G go */
    /* How many nodes a search covers, from `first` on. */
    uint32_t (*searched)(const Program *program, uint32_t selected, uint32_t *first);
    bool (*matches)(const Session *session, uint32_t node, const char *needle);
    uint32_t (*at_line)(const Session *session, const Function *function, unsigned line);
    void (*enter)(View *view, uint32_t node);
    void (*add_to_title)(View *view, const Function *centre, Line *title);
    void (*describe)(Line *line, const Session *session, uint32_t node);
} GraphKind;

typedef struct {
    uint64_t centre, selected;
} GraphPlace;

/* The state of such a view begins with this. */
typedef struct {
    const GraphKind *kind;
    Canvas *canvas;
    bool placed;
    GraphPlace place; /* what is shown, or is being laid out */
    bool pending;     /* the latter */
    char *failure;
    int extent;
    bool compact, all_calls;
    Position room; /* that a call graph was fitted to */
    GArray *unfolded;
    GArray *trail[2]; /* of GraphPlace: back, and forward */
    unsigned entered; /* steps of the trail that were taken since the view was opened */
} Graphs;

/* For the view's `load`. */
void graphs_load(View *view, const GraphKind *kind, Changes changes);

/* NULL while there is nothing to move on. */
Canvas *graphs_canvas(View *view);

/* The selected node, which may be a fold; during a layout, the one that will be. */
uint64_t graphs_selected(View *view);

/* Shows a node, and adds the present place to the trail. False if it is there already. */
bool graphs_go_to(View *view, uint64_t key);

/* The same, as a step that `q` takes back. */
void graphs_go_into(View *view, uint64_t key);

/* Lays the graph out again, and keeps the selected box where it is on the screen. */
void graphs_redraw(View *view);

/* Operations of a view. */
void graphs_clear(View *view);
void graphs_enter(View *view);
bool graphs_back(View *view);
void graphs_draw(View *view, Area area);
bool graphs_move(View *view, Motion motion);
void graphs_scroll(View *view, int columns, int rows);
void graphs_click(View *view, int x, int y);
bool graphs_search(View *view, const char *needle, int direction);
void graphs_go_to_line(View *view, unsigned line);

#define GRAPHS_OPERATIONS                                                                     \
    .needs_program = true, .clear = graphs_clear, .enter = graphs_enter, .back = graphs_back, \
    .draw = graphs_draw, .move = graphs_move, .scroll = graphs_scroll, .click = graphs_click, \
    .search = graphs_search, .go_to_line = graphs_go_to_line

/* Actions; the table of keys says what each does. */
void graphs_pan(View *view, int motion);
void graphs_centre(View *view);
void graphs_zoom(View *view);
void graphs_toggle_minimap(View *view);
void graphs_widen(View *view, int steps);
void graphs_retrace(View *view, int direction);
void graphs_next_node(View *view, int direction);
