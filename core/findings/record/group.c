#include "core/findings/record/group.h"

#include "core/base/hash.h"

#include <string.h>

#define TOP_FRAMES 3
#define NEAR_FRAMES 5  /* how far a refactoring may push a frame down */
#define CYCLE_FRAMES 4 /* a function that is on a stack this often makes it overflow */

/* The innermost frames that have the owner of the first: the library's, up to its caller. */
typedef struct {
    const Frame *frames[REPORT_MAX_FRAMES];
    unsigned count;
} TopFrames;

static TopFrames top_frames(const Report *report)
{
    TopFrames top = {0};
    for (guint i = 0; i < report->stack->len; i++) {
        const Frame *frame = report->stack->pdata[i];
        if (frame->owner == FRAME_FOREIGN)
            continue;
        if (top.count && frame->owner != top.frames[0]->owner)
            break;
        top.frames[top.count++] = frame;
    }
    return top;
}

static unsigned occurrences(const TopFrames *top, unsigned depth, const char *function)
{
    unsigned count = 0;
    for (unsigned i = 0; i < MIN(depth, top->count); i++) {
        if (g_str_equal(top->frames[i]->function, function))
            count++;
    }
    return count;
}

static bool is_in_cycle(const TopFrames *top, const char *function)
{
    return occurrences(top, REPORT_MAX_FRAMES, function) >= CYCLE_FRAMES;
}

/* The first by name of the functions that recur, which does not depend on where the stack ended. */
static const char *cycle_name(const TopFrames *top)
{
    const char *first = NULL;
    for (unsigned i = 0; i < top->count; i++) {
        const char *name = top->frames[i]->function;
        if ((!first || strcmp(name, first) < 0) && is_in_cycle(top, name))
            first = name;
    }
    return first;
}

static bool share_cycle(const TopFrames *a, const TopFrames *b)
{
    for (unsigned i = 0; i < a->count; i++) {
        if (is_in_cycle(a, a->frames[i]->function) && is_in_cycle(b, a->frames[i]->function))
            return true;
    }
    return false;
}

char *group_id(const Report *report, const char *point)
{
    TopFrames top = top_frames(report);
    g_autoptr(GString) key = g_string_new(report->kind);
    if (report->access && report->class == CRASH_MEMORY)
        g_string_append_printf(key, " %s", report->access);
    if (report->class == CRASH_ASSERTION)
        g_string_append_printf(key, " %s", report->detail ? report->detail : "");

    const char *cycle = report->class == CRASH_RECURSION ? cycle_name(&top) : NULL;
    if (cycle) {
        g_string_append_printf(key, "\n%s", cycle);
    } else if (top.count == 0) {
        g_string_append_printf(key, "\n%s", point);
    } else {
        for (unsigned i = 0; i < MIN(top.count, TOP_FRAMES); i++)
            g_string_append_printf(key, "\n%s", top.frames[i]->function);
    }
    uint64_t hash = hash_text(key->str);
    return g_strdup_printf("%0*x", GROUP_ID_DIGITS, (unsigned)(hash ^ hash >> 32));
}

/* What one bad address is called depends on where it happens to land. */
static bool is_bad_access(const Report *report)
{
    static const char *const kinds[] = {
        "SEGV",
        "BUS",
        "unknown-crash",
        "heap-use-after-free",
        "use-after-poison",
        "negative-size-param",
        "stack-use-after-scope",
        "stack-use-after-return",
        NULL,
    };
    return g_strv_contains(kinds, report->kind) || strstr(report->kind, "-buffer-") ||
           g_str_has_suffix(report->kind, "-param-overlap");
}

bool group_same_kind(const Report *a, const Report *b)
{
    return g_str_equal(a->kind, b->kind) || (is_bad_access(a) && is_bad_access(b)) ||
           (a->class == CRASH_EXHAUSTION && b->class == CRASH_EXHAUSTION);
}

static bool extends(const char *longer, const char *name)
{
    return g_str_has_prefix(longer, name) || g_str_has_suffix(longer, name);
}

/* A report that an older vivo stored may know a function by a symbol that adds to its name. */
static bool same_function(const Frame *a, const Frame *b)
{
    if (g_str_equal(a->function, b->function))
        return true;
    return g_str_equal(a->file, b->file) && a->line == b->line &&
           (extends(a->function, b->function) || extends(b->function, a->function));
}

/* One expression, reached in the same way: as far as both are in the library, since one host may
 * enter it further in, and up to a recursive function, past which the way varies. */
static bool same_site(const TopFrames *a, const TopFrames *b)
{
    const Frame *left = a->frames[0], *right = b->frames[0];
    if (!g_str_equal(left->file, right->file) || left->line != right->line ||
        left->column != right->column)
        return false;
    for (unsigned i = 0; i < MIN(MIN(a->count, b->count), TOP_FRAMES); i++) {
        const char *name = a->frames[i]->function;
        if (!same_function(a->frames[i], b->frames[i]))
            return false;
        if (occurrences(a, a->count, name) > 1 || occurrences(b, b->count, name) > 1)
            break;
    }
    return true;
}

static bool same_id(const Report *a, const Report *b)
{
    g_autofree char *left = group_id(a, ""), *right = group_id(b, "");
    return g_str_equal(left, right);
}

bool group_same_bug(const Report *a, const Report *b)
{
    if (!group_same_kind(a, b))
        return false;
    if (same_id(a, b))
        return true;
    TopFrames left = top_frames(a), right = top_frames(b);
    if (!left.count || !right.count)
        return false;
    if (a->class == CRASH_RECURSION)
        return share_cycle(&left, &right);
    if (a->class == CRASH_HANG)
        return occurrences(&left, left.count, right.frames[0]->function) ||
               occurrences(&right, right.count, left.frames[0]->function);
    return same_site(&left, &right);
}

static bool program_has(const Program *program, const char *name)
{
    for (uint32_t i = 0; program && i < program_n_functions(program); i++) {
        if (g_str_equal(program_function(program, i)->name, name))
            return true;
    }
    return false;
}

/* The condition with every name and number made "_", so that it outlives a renaming. */
static char *assertion_shape(const char *condition)
{
    GString *shape = g_string_new(NULL);
    for (const char *at = condition ? condition : ""; *at; at++) {
        bool word = g_ascii_isalnum(*at) || *at == '_';
        if (*at != ' ' && !(word && g_str_has_suffix(shape->str, "_")))
            g_string_append_c(shape, word ? '_' : *at);
    }
    return g_string_free(shape, false);
}

/* Without a site to compare, kinds must agree more closely than group_same_kind asks. */
static bool same_symptom(const Report *a, const Report *b)
{
    if (a->class != b->class || !group_same_kind(a, b))
        return false;
    if (a->class == CRASH_ASSERTION) {
        g_autofree char *left = assertion_shape(a->detail), *right = assertion_shape(b->detail);
        return g_str_equal(left, right);
    }
    if (a->class != CRASH_MEMORY)
        return true;
    bool wild = g_str_equal(a->kind, "SEGV") || g_str_equal(b->kind, "SEGV");
    return wild || (g_str_equal(a->kind, b->kind) && g_strcmp0(a->access, b->access) == 0);
}

static bool same_frames(const TopFrames *known, const TopFrames *seen, const Program *program)
{
    const char *place = known->frames[0]->function;
    bool anchored = false;
    for (unsigned i = 0; i < MIN(known->count, TOP_FRAMES); i++) {
        const char *name = known->frames[i]->function;
        if (occurrences(seen, NEAR_FRAMES, name))
            anchored = true;
        else if (i < 2 && program_has(program, name))
            return false;
    }
    /* The code may have moved into a new helper, but no further. */
    if (occurrences(seen, NEAR_FRAMES, place))
        return occurrences(seen, 2, place) > 0;
    return anchored || (program && known->count == seen->count);
}

bool group_same_crash(const Report *known, const Report *seen, const Program *program)
{
    if (group_same_bug(known, seen))
        return true;
    TopFrames before = top_frames(known), now = top_frames(seen);
    if (!before.count || !now.count || !same_symptom(known, seen))
        return false;
    if (known->class == CRASH_RECURSION) {
        const char *cycle = cycle_name(&before);
        if (cycle)
            return program && !program_has(program, cycle);
    }
    return same_frames(&before, &now, program);
}
