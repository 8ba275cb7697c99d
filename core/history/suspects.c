#include "core/history/suspects.h"

#include <string.h>

#include "core/project/names.h"

/* Which side of the diff a report's line numbers belong to. */
typedef enum {
    SIDE_NEITHER,
    SIDE_OLD,
    SIDE_NEW,
} DiffSide;

typedef struct {
    const Frame *frame;
    SuspectKind kind;
    unsigned depth;
    DiffSide side;
} Clue;

typedef struct {
    GArray *clues;
    GHashTable *run; /* "FILE:FUNCTION" of all that the input runs, and "FILE:" of their files */
} Clues;

/* A changed line, with its place on both sides. */
typedef struct {
    const Hunk *hunk;
    guint index;
    uint32_t old_line, new_line;
} Change;

/* A test is on the stack of every crash that it finds, and is changed with most fixes. */
static void add_stack(Clues *clues, const GPtrArray *stack, SuspectKind kind, DiffSide side)
{
    unsigned depth = 0;
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == FRAME_FOREIGN)
            continue;
        Clue clue = {frame, kind, depth++, side};
        if (frame->owner == FRAME_HOST && clue.depth > 0)
            clue.kind = SUSPECT_CALLS;
        if (clue.kind != SUSPECT_CALLS || !program_file_is_test(frame->file))
            g_array_append_val(clues->clues, clue);
    }
}

static void add_report(Clues *clues, const Report *report, DiffSide side)
{
    add_stack(clues, report->stack, SUSPECT_ON_STACK, side);
    add_stack(clues, report->freed, SUSPECT_OWNS_MEMORY, side);
    add_stack(clues, report->allocated, SUSPECT_OWNS_MEMORY, side);
}

static void add_replay(Clues *clues, const CommitReplay *replay, DiffSide side)
{
    if (!replay)
        return;
    if (replay->verdict == VERDICT_SAME_CRASH && replay->report)
        add_report(clues, replay->report, side);
    g_auto(GStrv) functions = g_strsplit(replay->functions, "\n", -1);
    for (char **function = functions; *function; function++) {
        const char *colon = strrchr(*function, ':');
        if (!colon)
            continue;
        g_hash_table_add(clues->run, g_strdup(*function));
        g_hash_table_add(clues->run, g_strndup(*function, (size_t)(colon + 1 - *function)));
    }
}

static bool is_run(const Clues *clues, const char *file, const char *function)
{
    g_autofree char *key = g_strconcat(file, ":", function, NULL);
    return g_hash_table_contains(clues->run, key);
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The file may have moved to another folder, or the build may have copied it there. */
static bool is_in_frame(const Change *change, const char *function, const Frame *frame)
{
    const char *file = change->hunk->file;
    return g_str_equal(function, frame->function) &&
           g_str_equal(last_part(file), last_part(frame->file)) &&
           (g_str_equal(file, frame->file) || !program_file_is_test(file));
}

static uint32_t distance_from(const Change *change, const Clue *clue)
{
    if (clue->side == SIDE_NEITHER)
        return UINT32_MAX;
    uint32_t line = clue->side == SIDE_OLD ? change->old_line : change->new_line;
    return MAX(line, clue->frame->line) - MIN(line, clue->frame->line);
}

static int compare_suspects(const void *left, const void *right)
{
    const Suspect *a = left, *b = right;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    return (a->distance > b->distance) - (a->distance < b->distance);
}

static const char *function_at(const Hunk *hunk, guint index)
{
    return g_array_index(hunk->lines, DiffLine, index).function;
}

static Suspect weigh_change(const Clues *clues, const Change *change)
{
    const char *function = function_at(change->hunk, change->index);
    Suspect best = {change->hunk, change->index, SUSPECT_ELSEWHERE, 0, UINT32_MAX};
    if (is_run(clues, change->hunk->file, function))
        best.kind = function ? SUSPECT_RUNS : SUSPECT_BESIDE;
    for (guint i = 0; function && i < clues->clues->len; i++) {
        const Clue *clue = &g_array_index(clues->clues, Clue, i);
        if (!is_in_frame(change, function, clue->frame))
            continue;
        Suspect suspect = {change->hunk, change->index, clue->kind, clue->depth,
                           distance_from(change, clue)};
        if (compare_suspects(&suspect, &best) < 0)
            best = suspect;
    }
    /* Of the other files, the sources are the likelier. */
    if (best.kind == SUSPECT_ELSEWHERE)
        best.depth = !name_is_code(change->hunk->file);
    return best;
}

/* Keeps the nearest for each function of a hunk. That hunk's suspects are the last ones. */
static void add_suspect(GArray *suspects, const Suspect *suspect)
{
    const Hunk *hunk = suspect->hunk;
    if (suspect->kind == SUSPECT_ELSEWHERE && program_file_is_test(hunk->file))
        return;
    for (guint i = suspects->len; i-- > 0 && g_array_index(suspects, Suspect, i).hunk == hunk;) {
        Suspect *kept = &g_array_index(suspects, Suspect, i);
        if (g_strcmp0(function_at(hunk, kept->line), function_at(hunk, suspect->line)) != 0)
            continue;
        if (compare_suspects(suspect, kept) < 0)
            *kept = *suspect;
        return;
    }
    g_array_append_val(suspects, *suspect);
}

static void weigh_hunk(const Clues *clues, const Hunk *hunk, GArray *suspects)
{
    Change change = {.hunk = hunk};
    for (; change.index < hunk->lines->len; change.index++) {
        const DiffLine *line = &g_array_index(hunk->lines, DiffLine, change.index);
        change.old_line = MAX(change.old_line, line->old_line);
        change.new_line = MAX(change.new_line, line->new_line);
        if (line->origin == ' ' || !line->text[strspn(line->text, " \t")])
            continue;
        Suspect suspect = weigh_change(clues, &change);
        add_suspect(suspects, &suspect);
    }
}

/* Where they are sorted, and there is any that the input is known to touch. */
static void drop_distant(GArray *suspects)
{
    guint near = 0;
    while (near < suspects->len && g_array_index(suspects, Suspect, near).kind <= SUSPECT_BESIDE)
        near++;
    if (near > 0)
        g_array_set_size(suspects, near);
}

GArray *suspects_find(History *history, const Finding *finding, const Commit *commit,
                      const GPtrArray *hunks)
{
    g_autoptr(GArray) frames = g_array_new(false, false, sizeof(Clue));
    g_autoptr(GHashTable) run = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Clues clues = {frames, run};
    bool uncommitted = g_str_equal(commit->hash, COMMIT_UNCOMMITTED);
    add_report(&clues, finding_best_input(finding)->report, uncommitted ? SIDE_NEW : SIDE_NEITHER);
    g_autoptr(GHashTable) known = history_known(history, finding, NULL);
    if (known)
        add_replay(&clues, g_hash_table_lookup(known, commit->hash), SIDE_NEW);
    if (known && commit->parents[0])
        add_replay(&clues, g_hash_table_lookup(known, commit->parents[0]), SIDE_OLD);

    GArray *suspects = g_array_new(false, false, sizeof(Suspect));
    for (guint i = 0; i < hunks->len; i++) {
        if (hunk_changes_code(hunks->pdata[i]))
            weigh_hunk(&clues, hunks->pdata[i], suspects);
    }
    g_array_sort(suspects, compare_suspects);
    drop_distant(suspects);
    return suspects;
}

const char *suspect_kind_describe(SuspectKind kind)
{
    static const char *const texts[] = {
        [SUSPECT_ON_STACK] = "on the crash's stack",
        [SUSPECT_OWNS_MEMORY] = "where the memory was allocated or freed",
        [SUSPECT_RUNS] = "run by the input",
        [SUSPECT_BESIDE] = "in a file that the input runs",
        [SUSPECT_CALLS] = "in the host, on the crash's stack",
        [SUSPECT_ELSEWHERE] = "",
    };
    return texts[kind];
}

bool suspects_begin_hunk(const GArray *suspects, guint index)
{
    for (guint i = 0; i < index; i++) {
        if (g_array_index(suspects, Suspect, i).hunk ==
            g_array_index(suspects, Suspect, index).hunk)
            return false;
    }
    return true;
}
