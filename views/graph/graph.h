/* A graph to be drawn: boxes of fixed sizes, and the arrows between them. What a box shows may
 * change at any time; its size and the arrows may not, once the graph has been laid out. */
#pragma once

#include "views/draw/grid.h"

#include <stdint.h>

#define GRAPH_NONE UINT32_MAX

/* What a box shows. One that is under three rows high has no border, and shows its title alone. */
typedef struct {
    Line *title; /* in the top border, on the left */
    Line *tag;   /* in the top border, on the right */
    Page *body;
    Style style; /* of the border */
    Border border;
} Card;

typedef struct {
    uint64_t key; /* names the same thing in another graph */
    int width, height;
    Card card;
} GraphNode;

typedef struct {
    uint32_t from, to; /* nodes; they may be the same */
    uint32_t key;      /* for the graph's maker */
    char *label;       /* or NULL */
    Style style;
    bool dashed;
    bool untaken; /* drawn dashed too, but it may change after the layout */
    /* It leaves in one trunk with its source's other such arrows, and is labelled at its head.
     * Other arrows leave one by one, have a label of one letter, and join on their way. */
    bool fans_out;
    bool backward; /* it closes a cycle: set by graph_mark_cycles() */
} GraphEdge;

typedef struct {
    bool sideways; /* arrows run from left to right, not downwards */
    bool is_tree;  /* see tree_layout.h */
    int depth;     /* for the graph's maker */
    GArray *nodes; /* of GraphNode */
    GArray *edges; /* of GraphEdge */
    GHashTable *by_key;
} Graph;

Graph *graph_new(bool sideways);
void graph_free(Graph *graph);

/* Returns the node with this key, which is added with an empty card if it is new. */
uint32_t graph_add_node(Graph *graph, uint64_t key);

/* Takes over the label. */
void graph_add_edge(Graph *graph, GraphEdge edge);

/* The node, or GRAPH_NONE. */
uint32_t graph_find(const Graph *graph, uint64_t key);

GraphNode *graph_node(const Graph *graph, uint32_t index);
GraphEdge *graph_edge(const Graph *graph, uint32_t index);

/* Marks as backward the arrows that a depth-first walk, from the first node on, finds to close a
 * cycle, and gives them the style of loops. The others then form no cycle. */
void graph_mark_cycles(Graph *graph);

/* Empties a card, to be filled again. */
void card_reset(Card *card);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Graph, graph_free)
