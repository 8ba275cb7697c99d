#include "views/graph/call_choice.h"

#include "core/base/text.h"
#include "views/graph/tree_layout.h"

#include <string.h>

enum {
    /* How many neighbours are shown. */
    FAN_AT_CENTRE = 9,   /* where there is no room to go by */
    FAN_ELSEWHERE = 4,   /* at most */
    FAN_BEYOND_ROOM = 2, /* on levels that were asked for; with a fold, as high as a box */
    FAN_UNFOLDED = 24,   /* more, each time that a fold is opened */
    FEW_OUT_OF_REACH = 3,
    MOST_NODES = 300,
    DEEPEST_FITTED = 4,

    WIDEST_TITLE = 56,
    LEGIBLE_TITLE = 22, /* no level is added that would cut titles to less */
    SHORTEST_TITLE = 16,
    NARROWEST_BOX = 22,
};

typedef struct {
    const GraphData *data;
    CallRanking *ranking;
    const GraphRequest *request;
    int (*title_width)(const GraphData *, const CallRanking *, uint64_t);
    CallChoice *choice;
    GHashTable *shown; /* functions */
    uint64_t repeats;
} Chooser;

static void close_branch(CallBranch *branch)
{
    g_clear_pointer(&branch->children, g_ptr_array_unref);
    g_clear_pointer(&branch->rest, g_array_unref);
    g_clear_pointer(&branch->tests, g_array_unref);
}

static void free_branch(void *branch)
{
    close_branch(branch);
    g_free(branch);
}

void call_choice_free(CallChoice *choice)
{
    free_branch(choice->sides[CALLEES]);
    free_branch(choice->sides[CALLERS]);
    g_free(choice);
}

uint64_t call_branch_fold_key(const CallBranch *branch, const GArray *left_out)
{
    uint64_t key = branch->key | (branch->side == CALLEES ? GRAPH_FOLD_AFTER : GRAPH_FOLD_BEFORE);
    return left_out == branch->tests ? key | GRAPH_FOLD_TESTS : key;
}

char *call_branch_fold_label(const CallBranch *branch, const GArray *left_out)
{
    const char *plural = text_plural(left_out->len);
    if (left_out == branch->tests)
        return g_strdup_printf("+%u test%s/tool%s", left_out->len, plural, plural);
    bool has_live = false;
    for (unsigned i = 0; i < left_out->len; i++)
        has_live |= g_array_index(left_out, Neighbour, i).kind == NEIGHBOUR_LIVE;
    if (!has_live)
        return g_strdup_printf("+%u out of reach", left_out->len);
    return g_strdup_printf("+%u %s%s", left_out->len, branch->side == CALLEES ? "callee" : "caller",
                           plural);
}

int call_choice_width(const CallChoice *choice, const CallBranch *branch)
{
    int title = MIN(branch->title_width, choice->widest_title);
    return branch->height == 1 ? title + 4 : MAX(title + 4, NARROWEST_BOX);
}

static int rows_of(const CallBranch *branch)
{
    if (!branch->children)
        return branch->height;
    int rows = (branch->rest->len > 0) + (branch->tests->len > 0);
    for (unsigned i = 0; i < branch->children->len; i++)
        rows += rows_of(branch->children->pdata[i]);
    return MAX(rows, branch->height);
}

static int fold_width(const CallBranch *branch, const GArray *left_out)
{
    g_autofree char *label = left_out->len ? call_branch_fold_label(branch, left_out) : NULL;
    return label ? (int)strlen(label) + 2 : 0;
}

/* Of the widest box or fold at a depth, or 0 if there is none. */
static int column_width(const CallChoice *choice, const CallBranch *branch, int depth)
{
    if (branch->depth == depth)
        return call_choice_width(choice, branch);
    if (!branch->children)
        return 0;
    int width = 0;
    if (branch->depth + 1 == depth)
        width = MAX(fold_width(branch, branch->rest), fold_width(branch, branch->tests));
    for (unsigned i = 0; i < branch->children->len; i++) {
        int of_child = column_width(choice, branch->children->pdata[i], depth);
        width = MAX(width, of_child);
    }
    return width;
}

static int total_width(const CallChoice *choice)
{
    int total = call_choice_width(choice, choice->sides[CALLEES]);
    for (CallSide side = CALLEES; side <= CALLERS; side++) {
        for (int depth = 1, width; (width = column_width(choice, choice->sides[side], depth));
             depth++)
            total += TREE_LAYOUT_GAP + width;
    }
    return total;
}

/* Cuts the titles until all fits, but not below `least`. False if that is not enough. */
static bool fit_titles(const Chooser *chooser, int least)
{
    CallChoice *choice = chooser->choice;
    while (total_width(choice) > chooser->request->width) {
        if (choice->widest_title <= least)
            return false;
        choice->widest_title--;
    }
    return true;
}

static bool is_shown(const Chooser *chooser, uint32_t function)
{
    return g_hash_table_contains(chooser->shown, GUINT_TO_POINTER(function));
}

static int height_at(const Chooser *chooser, int depth)
{
    const GraphRequest *request = chooser->request;
    return request->compact || (depth > 1 && !request->all_calls) ? 1 : 3;
}

static CallBranch *branch_new(Chooser *chooser, CallBranch branch)
{
    uint32_t function = (uint32_t)branch.key;
    if (branch.parent && is_shown(chooser, function))
        branch.key += ++chooser->repeats * GRAPH_REPEATED;
    for (const CallBranch *above = branch.parent; above; above = above->parent) {
        if (above->key == function)
            branch.key |= GRAPH_RECURSIVE;
    }
    g_hash_table_add(chooser->shown, GUINT_TO_POINTER(function));
    branch.height = height_at(chooser, branch.depth);
    branch.title_width = chooser->title_width(chooser->data, chooser->ranking, branch.key);
    return g_memdup2(&branch, sizeof branch);
}

static void open_branch(const Chooser *chooser, CallBranch *branch)
{
    g_autoptr(GArray) found =
        call_ranking_neighbours(chooser->ranking, (uint32_t)branch->key, branch->side);
    branch->children = g_ptr_array_new_with_free_func(free_branch);
    branch->rest = g_array_new(false, false, sizeof(Neighbour));
    branch->tests = g_array_new(false, false, sizeof(Neighbour));
    for (unsigned i = 0; i < found->len; i++) {
        const Neighbour *neighbour = &g_array_index(found, Neighbour, i);
        g_array_append_vals(neighbour->kind == NEIGHBOUR_TEST ? branch->tests : branch->rest,
                            neighbour, 1);
    }
    /* Where each function has a test, their folds would take a third of the rows. */
    if (branch->parent && chooser->request->extent == GRAPH_FITTING && branch->rest->len > 0)
        g_array_set_size(branch->tests, 0);
}

/* Away from the centre, a function that is not shown yet says more than a heavier one that is. */
static unsigned next_of(const Chooser *chooser, const CallBranch *branch, const GArray *left_out)
{
    const Neighbour *waiting = (const Neighbour *)left_out->data;
    for (unsigned i = 0; branch->parent && i < left_out->len; i++) {
        if (waiting[i].kind == waiting[0].kind && !is_shown(chooser, waiting[i].function))
            return i;
    }
    return 0;
}

static void show_next(Chooser *chooser, CallBranch *branch, GArray *left_out)
{
    unsigned index = next_of(chooser, branch, left_out);
    Neighbour next = g_array_index(left_out, Neighbour, index);
    g_array_remove_index(left_out, index);
    g_ptr_array_add(branch->children, branch_new(chooser, (CallBranch){
                                                              .key = next.function,
                                                              .side = branch->side,
                                                              .is_indirect = next.is_indirect,
                                                              .depth = branch->depth + 1,
                                                              .parent = branch,
                                                          }));
}

/* Tries it with a stand-in for the box, which also takes the fold's place if it is the last. */
static bool has_room_for_next(const Chooser *chooser, CallBranch *branch)
{
    CallBranch next = {.height = height_at(chooser, branch->depth + 1) - (branch->rest->len == 1)};
    g_ptr_array_add(branch->children, &next);
    int rows = rows_of(chooser->choice->sides[branch->side]);
    g_ptr_array_steal_index(branch->children, branch->children->len - 1);
    return rows <= chooser->request->height;
}

static bool is_fitted(const GraphRequest *request, const CallBranch *branch)
{
    return request->height > 0 && (!branch->parent || request->extent == GRAPH_FITTING);
}

static unsigned fan_of(const Chooser *chooser, const CallBranch *branch)
{
    const GraphRequest *request = chooser->request;
    if (!branch->parent)
        return request->height > 0 ? MOST_NODES : FAN_AT_CENTRE * (1 + request->compact);
    if (g_hash_table_size(chooser->shown) + chooser->repeats >= MOST_NODES)
        return 0;
    return request->height > 0 && !is_fitted(request, branch) ? FAN_BEYOND_ROOM : FAN_ELSEWHERE;
}

/* What is out of reach is not worth the room beside what is live, unless there is little of it. */
static bool wants_next(const Chooser *chooser, CallBranch *branch, bool has_live)
{
    const GArray *rest = branch->rest;
    if (rest->len == 0 || (rest->len > 1 && branch->children->len >= fan_of(chooser, branch)))
        return false;
    if (has_live && g_array_index(rest, Neighbour, 0).kind != NEIGHBOUR_LIVE &&
        rest->len > FEW_OUT_OF_REACH)
        return false;
    return !is_fitted(chooser->request, branch) || has_room_for_next(chooser, branch);
}

/* The branches take turns, so that each has its heaviest neighbour before any has a second. */
static void open_level(Chooser *chooser, const GPtrArray *level)
{
    g_autofree bool *has_live = g_new0(bool, level->len + 1);
    for (unsigned i = 0; i < level->len; i++) {
        CallBranch *branch = level->pdata[i];
        open_branch(chooser, branch);
        has_live[i] = branch->rest->len > 0 &&
                      g_array_index(branch->rest, Neighbour, 0).kind == NEIGHBOUR_LIVE;
    }
    for (bool added = true; added;) {
        added = false;
        for (unsigned i = 0; i < level->len; i++) {
            CallBranch *branch = level->pdata[i];
            if (wants_next(chooser, branch, has_live[i])) {
                show_next(chooser, branch, branch->rest);
                added = true;
            }
        }
    }
}

/* Adds the branches at a depth that may be opened. */
static GPtrArray *list_level(GPtrArray *level, CallBranch *branch, int depth)
{
    if (branch->depth == depth && branch->key < GRAPH_RECURSIVE)
        g_ptr_array_add(level, branch);
    for (unsigned i = 0; branch->depth < depth && branch->children && i < branch->children->len;
         i++)
        list_level(level, branch->children->pdata[i], depth);
    return level;
}

static void drop_level(Chooser *chooser, const GPtrArray *level)
{
    for (unsigned i = 0; i < level->len; i++) {
        CallBranch *branch = level->pdata[i];
        for (unsigned j = 0; j < branch->children->len; j++) {
            const CallBranch *child = branch->children->pdata[j];
            if (child->key < GRAPH_RECURSIVE)
                g_hash_table_remove(chooser->shown, GUINT_TO_POINTER(child->key));
        }
        close_branch(branch);
    }
}

/* A column that has little but folds is not worth its width either. */
static bool fit_level(Chooser *chooser, const GPtrArray *level)
{
    unsigned functions = 0, folds = 0;
    for (unsigned i = 0; i < level->len; i++) {
        const CallBranch *branch = level->pdata[i];
        functions += branch->children->len;
        folds += branch->rest->len > 0;
    }
    CallChoice *choice = chooser->choice;
    int widest_title = choice->widest_title;
    const CallBranch *first = level->pdata[0];
    if (functions > 0 && functions >= folds &&
        rows_of(choice->sides[first->side]) <= chooser->request->height &&
        fit_titles(chooser, LEGIBLE_TITLE))
        return true;
    choice->widest_title = widest_title;
    drop_level(chooser, level);
    return false;
}

static void unfold(Chooser *chooser, CallBranch *branch, GArray *left_out)
{
    const GraphRequest *request = chooser->request;
    unsigned count = request->extent == GRAPH_WHOLE ? left_out->len : 0;
    for (unsigned i = 0; request->unfolded && i < request->unfolded->len; i++) {
        if (g_array_index(request->unfolded, uint64_t, i) == call_branch_fold_key(branch, left_out))
            count += FAN_UNFOLDED;
    }
    for (; count > 0 && left_out->len > 0; count--)
        show_next(chooser, branch, left_out);
}

static void unfold_level(Chooser *chooser, const GPtrArray *level)
{
    for (unsigned i = 0; i < level->len; i++) {
        CallBranch *branch = level->pdata[i];
        if (!branch->children)
            continue;
        unfold(chooser, branch, branch->rest);
        unfold(chooser, branch, branch->tests);
    }
}

/* False if the side ends before this depth. */
static bool add_level(Chooser *chooser, CallSide side, int depth)
{
    const GraphRequest *request = chooser->request;
    CallChoice *choice = chooser->choice;
    g_autoptr(GPtrArray) level = list_level(g_ptr_array_new(), choice->sides[side], depth - 1);
    if (level->len == 0)
        return false;
    open_level(chooser, level);
    if (depth > 1 && request->extent == GRAPH_FITTING && !fit_level(chooser, level))
        return false;
    if (request->extent != GRAPH_FITTING)
        unfold_level(chooser, level);
    choice->depth = depth;
    return true;
}

/* Folds are opened only now, since they would push out what fitted before. */
static void unfold_fitted(Chooser *chooser)
{
    for (int depth = 0; depth < chooser->choice->depth; depth++) {
        g_autoptr(GPtrArray) level = g_ptr_array_new();
        list_level(level, chooser->choice->sides[CALLEES], depth);
        list_level(level, chooser->choice->sides[CALLERS], depth);
        unfold_level(chooser, level);
    }
}

CallChoice *call_choice_new(const GraphData *data, CallRanking *ranking,
                            const GraphRequest *request,
                            int (*title_width)(const GraphData *, const CallRanking *, uint64_t))
{
    g_autoptr(GHashTable) shown = g_hash_table_new(NULL, NULL);
    CallChoice *choice = g_new0(CallChoice, 1);
    Chooser chooser = {data, ranking, request, title_width, choice, shown, 0};
    choice->widest_title = WIDEST_TITLE;
    for (CallSide side = CALLEES; side <= CALLERS; side++)
        choice->sides[side] =
            branch_new(&chooser, (CallBranch){.key = request->centre, .side = side});
    add_level(&chooser, CALLEES, 1);
    add_level(&chooser, CALLERS, 1);
    if (request->width > 0)
        fit_titles(&chooser, SHORTEST_TITLE);

    int deepest = request->extent == GRAPH_FITTING ? DEEPEST_FITTED : request->extent;
    bool goes_on[] = {true, true};
    for (int depth = 2; depth <= deepest; depth++) {
        for (CallSide side = CALLEES; side <= CALLERS; side++)
            goes_on[side] = goes_on[side] && add_level(&chooser, side, depth);
    }
    if (request->extent == GRAPH_FITTING)
        unfold_fitted(&chooser);
    else
        choice->depth = request->extent;
    return choice;
}
