#include "core/findings/record/group.h"

#include "core/base/hash.h"
#include "core/report/report_object.h"

#include <string.h>

#define TOP_FRAMES 3
#define NEAR_FRAMES 5  /* how far a refactoring may push a frame down */
#define CYCLE_FRAMES 4 /* a function that is on a stack this often makes it overflow */

/* The innermost frames that have the owner of the first: the library's, up to its caller. */
typedef struct {
    const Frame *frames[REPORT_MAX_FRAMES];
    unsigned count;
    unsigned cause; /* the index of the report's, or 0 if it has none */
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
        if (frame == report->cause)
            top.cause = top.count;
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

char *group_id_of_text(const char *text)
{
    uint64_t hash = hash_text(text);
    return g_strdup_printf("%0*x", GROUP_ID_DIGITS, (unsigned)(hash ^ hash >> 32));
}

char *group_id(const Report *report, const char *point)
{
    TopFrames top = top_frames(report);
    g_autoptr(GString) key = g_string_new(report->kind);
    if (report->access && report->class == CRASH_MEMORY)
        g_string_append_printf(key, " %s", report->access);
    if (report->class == CRASH_ASSERTION)
        g_string_append_printf(key, " %s", report->detail ? report->detail : "");
    if (report->failed.number)
        g_string_append(key, " after a failed allocation");

    const char *cycle = report->class == CRASH_RECURSION ? cycle_name(&top) : NULL;
    if (cycle) {
        g_string_append_printf(key, "\n%s", cycle);
    } else if (top.count == 0) {
        g_string_append_printf(key, "\n%s", point);
    } else {
        for (unsigned i = 0; i < MIN(top.count, TOP_FRAMES); i++)
            g_string_append_printf(key, "\n%s", top.frames[i]->function);
    }
    return group_id_of_text(key->str);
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
    return g_strv_contains(kinds, report->kind) || report_is_out_of_bounds(report) ||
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

/* One text may be compiled under several names, as for narrow and for wide characters. And a report
 * that an older vivo stored may know a function by a symbol that adds to its name. */
static bool same_function(const Frame *a, const Frame *b)
{
    if (g_str_equal(a->function, b->function))
        return true;
    if (!g_str_equal(a->file, b->file) || a->line != b->line)
        return false;
    return (a->column && a->column == b->column) || extends(a->function, b->function) ||
           extends(b->function, a->function);
}

static bool same_expression(const Frame *a, const Frame *b)
{
    return g_str_equal(a->file, b->file) && a->line == b->line && a->column == b->column &&
           same_function(a, b);
}

/* Down to `depth`, as far as both are in the library, since one host may enter it further in. */
static bool same_functions(const TopFrames *a, const TopFrames *b, unsigned depth)
{
    for (unsigned i = 0; i < MIN(MIN(a->count, b->count), depth); i++) {
        if (!same_function(a->frames[i], b->frames[i]))
            return false;
    }
    return true;
}

/* The frames of a path: the cause's caller is the last, or a function that recurs, past which the
 * way varies. */
static unsigned path_depth(const TopFrames *top)
{
    unsigned limit = MIN(top->count, MAX(TOP_FRAMES, top->cause + 2));
    for (unsigned i = top->cause; i < limit; i++) {
        if (occurrences(top, top->count, top->frames[i]->function) > 1)
            return i + 1;
    }
    return limit;
}

static bool same_id(const Report *a, const Report *b)
{
    g_autofree char *left = group_id(a, ""), *right = group_id(b, "");
    return g_str_equal(left, right);
}

/* "a block from parse", as a new string. NULL if it is unknown or was handed to the library, and
 * so may be any object: what one point fuzzes is the library's own copy at another. */
static char *name_object(const CrashObject *object)
{
    if (object->kind == OBJECT_GLOBAL)
        return g_strdup(object->name);
    if (!object->maker || object->maker->owner == FRAME_HOST)
        return NULL;
    if (object->kind == OBJECT_STACK)
        return g_strdup_printf("the variable at %" G_GUINT64_FORMAT " in %s", object->offset,
                               object->maker->function);
    return g_strdup_printf("a block from %s", object->maker->function);
}

/* The caller that made an object and handed it down knew its size. */
static bool is_made_by_near_caller(const CrashObject *object, const TopFrames *top)
{
    return object->maker && occurrences(top, top->cause + TOP_FRAMES, object->maker->function);
}

typedef struct {
    bool same;           /* both are known, and alike */
    bool differ;         /* both are known, and unlike */
    bool callers_differ; /* also, each was made by a near caller of its own */
    bool made_apart;     /* they are alike, but come from two calls in one function */
} ObjectComparison;

/* A function that is inlined has a copy of its variables for each call. */
static bool is_one_variable(const CrashObject *a, const CrashObject *b)
{
    return a->kind == OBJECT_STACK && b->kind == OBJECT_STACK && a->line && a->line == b->line &&
           a->size == b->size && g_str_equal(a->file, b->file);
}

static ObjectComparison compare_objects(const Report *a, const Report *b)
{
    g_autoptr(CrashObject) left = report_object(a), right = report_object(b);
    g_autofree char *left_name = name_object(left), *right_name = name_object(right);
    ObjectComparison objects = {0};
    if (!left_name || !right_name) {
        objects.same = !left_name && !right_name && left->kind && right->kind;
        return objects;
    }
    objects.same = g_str_equal(left_name, right_name) || is_one_variable(left, right);
    objects.made_apart = objects.same && left->kind == OBJECT_HEAP && a->site.own != b->site.own &&
                         left->maker->line != right->maker->line;
    objects.differ = !objects.same;
    TopFrames left_top = top_frames(a), right_top = top_frames(b);
    objects.callers_differ = objects.differ && is_made_by_near_caller(left, &left_top) &&
                             is_made_by_near_caller(right, &right_top);
    return objects;
}

bool group_same_origin(const Report *a, const Report *b)
{
    const Frame *left = report_place(a), *right = report_place(b);
    ObjectComparison objects = compare_objects(a, b);
    if (!left || !right || !group_same_kind(a, b) || objects.differ)
        return false;
    return same_expression(left, right) || (objects.same && a->allocated->len && b->allocated->len);
}

/* Not by realloc(), after which any of several pointers may be the stale one. */
static const Frame *find_early_free(const Report *report)
{
    const Frame *first = report->freed->len ? report->freed->pdata[0] : NULL;
    if (!first || !first->function || strstr(first->function, "realloc"))
        return NULL;
    return report_freeing_frame(report);
}

static bool have_same_early_free(const Report *a, const Report *b)
{
    const Frame *left = find_early_free(a), *right = find_early_free(b);
    return left && right && left->owner == FRAME_LIBRARY && same_expression(left, right) &&
           compare_objects(a, b).same;
}

static bool are_freed_by_other_functions(const Report *a, const Report *b)
{
    const Frame *left = find_early_free(a), *right = find_early_free(b);
    return left && right && !g_str_equal(left->function, right->function);
}

/* Where one stack ends early, or its report has no cause, the other one's holds for both. */
static bool share_cause(TopFrames *left, TopFrames *right, bool both_known)
{
    unsigned depth = MAX(left->cause, right->cause);
    unsigned shorter = MIN(left->count, right->count);
    if (both_known && same_function(left->frames[left->cause], right->frames[right->cause]))
        return true;
    if (both_known && depth < shorter)
        return false;
    left->cause = right->cause = MIN(depth, shorter - 1);
    return same_functions(left, right, depth + 1);
}

/* An object that was freed too early has one fault, wherever it is used. So has one that is filled
 * beyond its end, unless by a call such as strcpy(), each of which has a size of its own. */
static bool is_fault_of_object(const Report *report)
{
    if (report->freed->len > 0)
        return true;
    return report_is_out_of_bounds(report) && g_strcmp0(report->access, "write") == 0 &&
           report->stack->pdata[0] == report_place(report);
}

static bool has_stretch(const Report *report)
{
    return report->site.stretch && report->class <= CRASH_UNDEFINED && !is_fault_of_object(report);
}

bool group_goes_by_stretch(const Report *a, const Report *b)
{
    return has_stretch(a) && has_stretch(b) && same_function(a->cause, b->cause);
}

/* An input that was not run again has the lines of an older source. */
static bool same_stretch(const CauseSite *a, const CauseSite *b)
{
    return a->stretch == b->stretch ||
           (a->own == b->own && a->previous == b->previous && a->next == b->next);
}

static bool same_cause(const Report *a, const Report *b, TopFrames *left, TopFrames *right)
{
    if (have_same_early_free(a, b))
        return true;
    if (!share_cause(left, right, a->cause && b->cause) || are_freed_by_other_functions(a, b))
        return false;
    ObjectComparison objects = compare_objects(a, b);
    if (same_expression(left->frames[left->cause], right->frames[right->cause]))
        return !objects.callers_differ;
    if (objects.differ || objects.made_apart ||
        (group_goes_by_stretch(a, b) && !same_stretch(&a->site, &b->site)))
        return false;
    return same_id(a, b) ||
           (objects.same && g_str_equal(a->kind, b->kind) && g_strcmp0(a->access, b->access) == 0);
}

/* A crash that needs no allocation to fail must not hide behind one that does. */
static bool same_faults(const Report *a, const Report *b)
{
    return (a->failed.number != 0) == (b->failed.number != 0);
}

bool group_same_bug(const Report *a, const Report *b)
{
    if (!group_same_kind(a, b) || !same_faults(a, b))
        return false;
    TopFrames left = top_frames(a), right = top_frames(b);
    if (!left.count || !right.count)
        return same_id(a, b);
    if (a->class == CRASH_RECURSION)
        return same_id(a, b) || share_cycle(&left, &right);
    if (a->class == CRASH_HANG)
        return occurrences(&left, left.count, right.frames[0]->function) ||
               occurrences(&right, right.count, left.frames[0]->function);
    if (a->class == CRASH_EXHAUSTION)
        return same_functions(&left, &right, 1);
    /* One constructor's blocks may be lost in many ways; and with no cause, nothing is known of
     * helpers. */
    if (a->class == CRASH_LEAK || (!a->cause && !b->cause))
        return same_id(a, b) ||
               (same_expression(left.frames[0], right.frames[0]) &&
                same_functions(&left, &right, MIN(path_depth(&left), path_depth(&right))));
    return same_cause(a, b, &left, &right);
}

GPtrArray *group_path_frames(const Report *report)
{
    TopFrames top = top_frames(report);
    GPtrArray *frames = g_ptr_array_new();
    for (unsigned i = 0; i < path_depth(&top); i++)
        g_ptr_array_add(frames, (void *)top.frames[i]);
    return frames;
}

/* Where a loop or a recursion is stopped is chance. */
static bool has_one_path(const Report *report)
{
    return report->class == CRASH_HANG || report->class == CRASH_RECURSION || !report_place(report);
}

bool group_same_functions(const Report *a, const Report *b)
{
    TopFrames left = top_frames(a), right = top_frames(b);
    bool are_alike =
        path_depth(&left) == path_depth(&right) && same_functions(&left, &right, path_depth(&left));
    return (are_alike || has_one_path(a)) && group_same_bug(a, b);
}

static bool same_lines(const Report *a, const Report *b)
{
    if (has_one_path(a))
        return true;
    return report_place(a)->line == report_place(b)->line &&
           (!a->cause || !b->cause || a->cause->line == b->cause->line);
}

bool group_same_path(const Report *a, const Report *b)
{
    return group_same_functions(a, b) && same_lines(a, b);
}

Likeness group_likeness(const Report *a, const Report *b)
{
    if (!group_same_bug(a, b))
        return LIKENESS_NONE;
    if (group_same_functions(a, b))
        return same_lines(a, b) ? LIKENESS_PATH : LIKENESS_FUNCTIONS;
    return same_lines(a, b) ? LIKENESS_LINE : LIKENESS_BUG;
}

char *group_signature(const Report *report, const char *point)
{
    TopFrames top = top_frames(report);
    if (top.count == 0)
        return g_strdup_printf("%s under %s", report->kind, point);
    const char *cycle = report->class == CRASH_RECURSION ? cycle_name(&top) : NULL;
    GString *text = g_string_new(report->kind);
    if (report->access && report->class == CRASH_MEMORY)
        g_string_append_printf(text, " %s", report->access);
    g_string_append_printf(text, " in %s", cycle ? cycle : top.frames[top.cause]->function);
    if (has_stretch(report))
        g_string_append_printf(text, " at %08x", report->site.own);
    for (unsigned i = 1; report->class == CRASH_LEAK && i < path_depth(&top); i++)
        g_string_append_printf(text, " < %s", top.frames[i]->function);
    if (report->class == CRASH_ASSERTION && report->detail)
        g_string_append_printf(text, ": %s", report->detail);
    g_autoptr(CrashObject) object = report_object(report);
    g_autofree char *name = name_object(object);
    if (name)
        g_string_append_printf(text, ", of %s", name);
    const Frame *freeing = find_early_free(report);
    if (freeing)
        g_string_append_printf(text, ", freed by %s", freeing->function);
    return g_string_free(text, false);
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
    if (a->class != b->class || !group_same_kind(a, b) || !same_faults(a, b))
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

/* The helpers on top may be the same, and yet the function that misused them is not on the stack.
 */
static bool has_other_cause(const Report *known, const Report *seen, const Program *program)
{
    if (!known->cause || !seen->cause || seen->cause == report_place(seen))
        return false;
    TopFrames now = top_frames(seen);
    return !occurrences(&now, now.count, known->cause->function) &&
           program_has(program, known->cause->function);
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
    return !has_other_cause(known, seen, program) && same_frames(&before, &now, program);
}
