#include "views/app/actions.h"

#include "views/flows/browse.h"
#include "views/flows/bypass.h"
#include "views/flows/campaign.h"
#include "views/flows/command.h"
#include "views/flows/exclusion.h"
#include "views/flows/finding_actions.h"
#include "views/flows/offer.h"
#include "views/flows/seed_editing.h"
#include "views/flows/startup.h"
#include "views/flows/tag_form.h"
#include "views/flows/tagging.h"
#include "views/flows/unblocking.h"
#include "views/screens/graphs.h"
#include "views/screens/screens.h"

#define ANY SCOPE_EVERYWHERE
#define TABLES                                                                                    \
    (SCOPE_POINTS | SCOPE_FUNCTIONS | SCOPE_SEEDS | SCOPE_FINDINGS | SCOPE_MAP | SCOPE_BLOCKERS | \
     SCOPE_CASES)
#define GRAPHS (SCOPE_CALLS | SCOPE_CFG)
#define CODE (GRAPHS | SCOPE_SOURCE)
#define FINDINGS (SCOPE_FINDINGS | SCOPE_FINDING)
#define WITH(function, value) .run_with = (function), .argument = (value)
#define VIEW(number) WITH(browse_switch, (number)-1), .needs = NEEDS_NOTHING

const Action action_table[] = {
    {SCOPE_POINTS, "pause-point", "p", "pause or resume this point", .run = campaign_pause_point,
     .command = "pause FUNC"},
    {SCOPE_POINTS, "focus", "f", "give this point all the time, or share it again",
     .run = campaign_focus, .command = "focus FUNC"},
    {SCOPE_POINTS, "keep", "K", "make vivo's own point or candidate yours", .run = tagging_keep,
     .command = "keep FUNC"},
    {SCOPE_POINTS, "faults", "F", "let allocations fail, or stop that", .run = tagging_faults,
     .command = "tag FUNC --faults allocations"},
    {SCOPE_POINTS, "top-blocker", "b", "show its top blocker in the CFG",
     .run = points_show_blocker},
    {SCOPE_POINTS, "point-overlay", "o", "show its own coverage in the CFG",
     .run = points_show_overlay},

    {SCOPE_POINTS | SCOPE_FUNCTIONS, "untag", "d Delete", "remove the point, or ban a candidate",
     .run = tagging_untag, .command = "untag FUNC"},
    {SCOPE_POINTS | SCOPE_FUNCTIONS, "offer", "a", "offer the best points that are not tagged",
     .run = offer_points, .command = "tag --auto"},

    {SCOPE_POINTS | SCOPE_FUNCTIONS | SCOPE_MAP | CODE | SCOPE_CALL_TREE, "call-tree", "v",
     "show the function's callees and callers as a tree", .run = call_tree_open},
    {SCOPE_CALL_TREE, "heaviest", "+ =", "unfold the heaviest path from here",
     .run = call_tree_follow_heaviest},
    {SCOPE_CALLS, "all-calls", "a", "draw every call between the functions, or a tree again",
     .run = calls_toggle_all},
    {SCOPE_CFG | SCOPE_SOURCE, "cases", "s", "list the cases of the nearest switch",
     .run = cases_open},

    {SCOPE_CFG, "true", "T", "take the true branch", WITH(cfg_take_branch, EDGE_TRUE)},
    {SCOPE_CFG, "false", "F", "take the false branch", WITH(cfg_take_branch, EDGE_FALSE)},

    {GRAPHS, "pan-left", "H", "pan left", WITH(graphs_pan, MOTION_LEFT)},
    {GRAPHS, "pan-down", "J", "pan down", WITH(graphs_pan, MOTION_DOWN)},
    {GRAPHS, "pan-up", "K", "pan up", WITH(graphs_pan, MOTION_UP)},
    {GRAPHS, "pan-right", "L", "pan right", WITH(graphs_pan, MOTION_RIGHT)},
    {GRAPHS, "centre", ".", "centre the selected box", .run = graphs_centre},
    {GRAPHS, "zoom", "z", "switch between full and compact boxes", .run = graphs_zoom},
    {GRAPHS, "wider", "+ =", "show more: one call deeper, or twice the blocks",
     WITH(graphs_widen, 1)},
    {GRAPHS, "narrower", "-", "show less", WITH(graphs_widen, -1)},
    {GRAPHS, "next-box", "Tab", "select the next box", WITH(graphs_next_node, 1)},
    {GRAPHS, "previous-box", "Shift-Tab", "select the previous box", WITH(graphs_next_node, -1)},
    {GRAPHS, "previous-place", "[ Backspace", "go back along the places visited",
     WITH(graphs_retrace, -1)},
    {GRAPHS, "next-place", "]", "go forward again", WITH(graphs_retrace, 1)},
    {GRAPHS, "minimap", "m", "hide or show the minimap", .run = graphs_toggle_minimap},

    {SCOPE_SOURCE, "next-function", "]", "go to the next function", WITH(source_next_function, 1)},
    {SCOPE_SOURCE, "previous-function", "[", "go to the previous function",
     WITH(source_next_function, -1)},

    {CODE, "next-blocker", "b", "go to the next blocker", WITH(browse_next_blocker, 1)},
    {CODE, "previous-blocker", "B", "go to the previous blocker", WITH(browse_next_blocker, -1)},
    {SCOPE_BLOCKERS | SCOPE_CFG | SCOPE_SOURCE, "bypass", "x",
     "force the selected check while fuzzing, or stop that", .run = bypass_toggle,
     .needs = NEEDS_PROGRAM, .command = "bypass FILE:LINE"},
    {CODE | SCOPE_CALL_TREE | SCOPE_CASES, "overlay", "o", "choose whose coverage to show",
     .run = browse_choose_overlay},

    {SCOPE_SEEDS, "seed-overlay", "o", "show this seed's path in the CFG",
     .run = seeds_show_overlay},

    {SCOPE_BLOCKERS, "unblock", "a", "take the action that would open it", .run = unblocking_act},
    {SCOPE_SEEDS | SCOPE_BLOCKERS | SCOPE_CFG | SCOPE_SOURCE, "edit-seed", "w",
     "edit the seed in $EDITOR, and run it", .run = seed_editing_edit,
     .command = "seeds FUNC --edit SEED"},
    {SCOPE_SEEDS | SCOPE_BLOCKERS | SCOPE_CFG | SCOPE_SOURCE, "add-seed", "A",
     "add a seed from a file, and run it", .run = seed_editing_add,
     .command = "seeds FUNC --add FILE"},

    {FINDINGS, "accept", "a", "accept the first suggested constraint", .run = exclusion_accept,
     .needs = NEEDS_PROGRAM, .command = "tag FUNC --require EXPR"},
    {FINDINGS, "choose", "A", "choose among the suggested constraints", .run = exclusion_choose,
     .needs = NEEDS_PROGRAM, .command = "tag FUNC --require EXPR"},
    {FINDINGS, "false-positive", "f", "mark it a false positive, or withdraw that",
     .run = finding_action_toggle_false_positive, .command = "mark ID false-positive"},
    {FINDINGS, "mark", "M", "record a verdict, with a note", .run = finding_action_mark,
     .command = "mark ID STATE"},
    {FINDINGS, "join", "J", "make it part of another finding", .run = finding_action_join,
     .command = "join ID ID"},
    {FINDINGS, "split", "X", "make a new finding of one of its paths", .run = finding_action_split,
     .command = "split ID NUMBER"},
    {FINDINGS, "minimize", "m", "shrink its input", .run = finding_action_minimize,
     .command = "minimize ID"},
    {FINDINGS, "export", "x", "write a report and a reproducer", .run = finding_action_export,
     .command = "export ID DIR"},
    {FINDINGS, "debug", "d", "open it in gdb", .run = finding_action_debug, .needs = NEEDS_PROGRAM,
     .command = "debug ID"},
    {FINDINGS, "replay", "r", "run it against the working tree", .run = finding_action_replay,
     .command = "replay ID"},
    {FINDINGS, "bisect", "b", "find the commit that introduced it", WITH(history_bisect, false),
     .command = "bisect ID"},
    {FINDINGS, "path", "o", "show its path in the CFG, at the selected frame",
     .run = finding_action_show_path, .needs = NEEDS_PROGRAM},

    {SCOPE_HISTORY, "replay", "r", "replay the finding at this commit", .run = history_replay_here,
     .command = "replay ID --rev REV"},
    {SCOPE_HISTORY, "bisect", "b", "find the commit that introduced it",
     WITH(history_bisect, false), .command = "bisect ID"},
    {SCOPE_HISTORY, "bisect-fix", "f", "find the commit that fixed it", WITH(history_bisect, true),
     .command = "bisect ID --fix"},
    {SCOPE_HISTORY, "good", "v", "bound the next bisect: no crash here",
     WITH(history_set_bound, true), .command = "bisect ID --good REV"},
    {SCOPE_HISTORY, "bad", "x", "bound the next bisect: it crashes here",
     WITH(history_set_bound, false), .command = "bisect ID --bad REV"},

    {SCOPE_LOG, "next-log", "Tab ]", "show the next log", WITH(log_next_source, 1)},
    {SCOPE_LOG, "previous-log", "Shift-Tab [", "show the previous log", WITH(log_next_source, -1)},

    {SCOPE_MAP, "cause", "b", "go to the largest cause of what is not fuzzed",
     .run = map_show_cause},

    {TABLES, "sort-next", "s >", "sort by the next column", WITH(view_sort, 1)},
    {TABLES, "sort-previous", "<", "sort by the previous column", WITH(view_sort, -1)},
    {TABLES, "sort-reverse", "I", "reverse the order", WITH(view_sort, 0)},

    {ANY, "view-points", "1", "Points", VIEW(1)},
    {ANY, "view-functions", "2", "Functions", VIEW(2)},
    {ANY, "view-calls", "3", "Call graph", VIEW(3)},
    {ANY, "view-cfg", "4", "CFG", VIEW(4)},
    {ANY, "view-source", "5", "Source", VIEW(5)},
    {ANY, "view-seeds", "6", "Seeds", VIEW(6)},
    {ANY, "view-findings", "7", "Findings", VIEW(7)},
    {ANY, "view-history", "8", "History", VIEW(8)},
    {ANY, "view-log", "9", "Log", VIEW(9)},
    {ANY, "view-map", "0", "Map", VIEW(10)},
    {ANY, "view-blockers", "!", "Blockers", .run = blockers_open, .needs = NEEDS_NOTHING},
    {ANY, "down", "j Down", "move down; in the CFG, along an edge", WITH(browse_move, MOTION_DOWN)},
    {ANY, "up", "k Up", "move up", WITH(browse_move, MOTION_UP)},
    {ANY, "left", "h Left", "move left; in the call graph, to a caller",
     WITH(browse_move, MOTION_LEFT)},
    {ANY, "right", "l Right", "move right; in the call graph, to a callee",
     WITH(browse_move, MOTION_RIGHT)},
    {ANY, "page-down", "PgDn Ctrl-F Ctrl-D", "a page down", WITH(browse_move, MOTION_PAGE_DOWN)},
    {ANY, "page-up", "PgUp Ctrl-B Ctrl-U", "a page up", WITH(browse_move, MOTION_PAGE_UP)},
    {ANY, "first", "g Home", "go to the start", WITH(browse_move, MOTION_FIRST)},
    {ANY, "last", "G End", "go to the end", WITH(browse_move, MOTION_LAST)},
    {ANY, "enter", "Enter", "go in", .run = browse_enter},
    {ANY, "back", "q", "go back; at the top, quit", WITH(browse_back, true),
     .needs = NEEDS_NOTHING},
    {ANY, "escape", "Esc", "drop the search or filter, or go back", WITH(browse_back, false),
     .needs = NEEDS_NOTHING},
    {ANY, "search", "/", "filter a table, or search, as you type", .run = browse_search},
    {ANY, "find-next", "n", "go to the next match", WITH(browse_find_next, 1)},
    {ANY, "find-previous", "N", "go to the previous match", WITH(browse_find_next, -1)},
    {ANY, "command", ":", "run a vivo command or an action, or go to a line", .run = command_prompt,
     .needs = NEEDS_NOTHING},
    {ANY, "help", "?", "list the keys", .run = browse_help, .needs = NEEDS_NOTHING},
    {ANY, "tag", "t", "tag the selected function", .run = tag_form_open, .needs = NEEDS_PROGRAM,
     .command = "tag FUNC"},
    {ANY, "constraints", "c", "edit the point's constraints", .run = tag_form_constrain,
     .needs = NEEDS_PROGRAM, .command = "tag FUNC --require EXPR"},
    {ANY, "undo", "u", "undo the last edit of a point", WITH(tagging_undo, false),
     .needs = NEEDS_CONFIG, .command = "undo"},
    {ANY, "redo", "U Ctrl-R", "redo it", WITH(tagging_undo, true), .needs = NEEDS_CONFIG,
     .command = "undo --redo"},
    {ANY, "edit", "e", "open $EDITOR at the selected line; in Seeds, on the seed",
     .run = command_edit_selection, .needs = NEEDS_NOTHING},
    {ANY, "edit-config", "E", "open $EDITOR on vivo.conf", .run = command_edit_config,
     .needs = NEEDS_NOTHING},
    {ANY, "pause", "Space", "pause or resume the campaign", .run = campaign_pause,
     .needs = NEEDS_CONFIG, .command = "pause"},
    {ANY, "campaign", "S", "start or stop the campaign", .run = campaign_toggle,
     .needs = NEEDS_CONFIG, .command = "fuzz"},
    {ANY, "rebuild", "R", "build the working tree again", .run = startup_rebuild,
     .needs = NEEDS_CONFIG, .command = "build"},
    {ANY, "interrupt", "Ctrl-C", "cancel a build, layout or bisect; else quit",
     .run = browse_interrupt, .needs = NEEDS_NOTHING},
    {ANY, "suspend", "Ctrl-Z", "suspend; the campaign goes on", .run = browse_suspend,
     .needs = NEEDS_NOTHING, .despite_dialogs = true},
    {ANY, "repaint", "Ctrl-L", "paint the screen again", .run = browse_repaint,
     .needs = NEEDS_NOTHING, .despite_dialogs = true},
    {ANY, "quit", "Q", "quit", .run = campaign_quit, .needs = NEEDS_NOTHING},
    {0},
};
