#include "core/report/report_object.h"

#include <string.h>

/* The wording differs between versions of the sanitizer. */
#define LOCATED                                                                               \
    "is located (?<distance>\\d+) bytes (?<side>to the right of|after|to the left of|before|" \
    "inside of) "
#define HEAP_PATTERN LOCATED "(?<size>\\d+)-byte region"
#define GLOBAL_PATTERN                                                                      \
    LOCATED "global variable '(?<name>[^']*)' defined in '(?<file>[^']*?)(:(?<line>\\d+))?" \
            "(:\\d+)?' .* of size (?<size>\\d+)"
#define VARIABLE_PATTERN "\\[(?<start>\\d+), (?<end>\\d+)\\) '[^']*'( \\(line (?<line>\\d+)\\))?"
#define STACK_PATTERN VARIABLE_PATTERN " <== Memory access at offset (?<offset>\\d+)"
/* A long write that begins at the end of one variable is told as an underflow of the next. */
#define LONG_WRITE_PATTERN VARIABLE_PATTERN "\n.* <== Memory access at offset (?<offset>\\k<end>) "

static GMatchInfo *search(const Report *report, const char *pattern)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    GMatchInfo *match = NULL;
    g_regex_match(regex, report->text + report->start, 0, &match);
    return match;
}

static uint64_t number_of(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text ? g_ascii_strtoull(text, NULL, 10) : 0;
}

static bool is_located_just_past(const GMatchInfo *match)
{
    g_autofree char *side = g_match_info_fetch_named(match, "side");
    return number_of(match, "distance") == 0 &&
           (g_str_equal(side, "after") || g_str_equal(side, "to the right of"));
}

static bool is_located_before(const GMatchInfo *match)
{
    g_autofree char *side = g_match_info_fetch_named(match, "side");
    return g_str_equal(side, "before") || g_str_equal(side, "to the left of");
}

/* The innermost frame whose function has none of `words` in its name, or else the outermost. */
static const Frame *first_frame_without(const GPtrArray *stack, const char *const *words)
{
    const Frame *found = NULL;
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (frame->owner == FRAME_FOREIGN)
            continue;
        found = frame;
        g_autofree char *name = g_ascii_strdown(frame->function, -1);
        const char *const *word = words;
        while (*word && !strstr(name, *word))
            word++;
        if (!*word)
            break;
    }
    return found;
}

static bool is_fuzzed_argument(const Report *report)
{
    for (guint i = 0; i < report->allocated->len; i++) {
        const Frame *frame = report->allocated->pdata[i];
        if (g_strcmp0(frame->function, REPORT_ARGUMENT_FRAME) == 0)
            return true;
    }
    return false;
}

static bool read_block(const Report *report, CrashObject *object)
{
    static const char *const allocators[] = {"alloc", "strdup", "strndup", "memdup", NULL};
    g_autoptr(GMatchInfo) match = search(report, HEAP_PATTERN);
    if (!g_match_info_matches(match))
        return false;
    object->size = number_of(match, "size");
    object->is_just_past = is_located_just_past(match);
    object->is_before = is_located_before(match);
    if (is_fuzzed_argument(report)) {
        object->kind = OBJECT_ARGUMENT;
        return true;
    }
    object->kind = OBJECT_HEAP;
    object->maker = first_frame_without(report->allocated, allocators);
    return true;
}

/* An address between two globals is described by both. The nearer one counts. */
static bool read_global(const Report *report, CrashObject *object)
{
    g_autoptr(GMatchInfo) match = search(report, GLOBAL_PATTERN);
    uint64_t least = UINT64_MAX;
    for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
        if (number_of(match, "distance") >= least)
            continue;
        least = number_of(match, "distance");
        object->kind = OBJECT_GLOBAL;
        object->size = number_of(match, "size");
        object->is_just_past = is_located_just_past(match);
        object->line = (uint32_t)number_of(match, "line");
        g_free(object->name);
        object->name = g_match_info_fetch_named(match, "name");
        g_free(object->file);
        object->file = g_match_info_fetch_named(match, "file");
    }
    return object->kind == OBJECT_GLOBAL;
}

static void read_local(const Report *report, CrashObject *object)
{
    g_autoptr(GMatchInfo) match = search(report, LONG_WRITE_PATTERN);
    if (!g_match_info_matches(match)) {
        g_match_info_unref(match);
        match = search(report, STACK_PATTERN);
    }
    if (!g_match_info_matches(match))
        return;
    object->kind = OBJECT_STACK;
    object->offset = number_of(match, "start");
    object->size = number_of(match, "end") - object->offset;
    object->is_just_past = number_of(match, "offset") == number_of(match, "end");
    object->line = (uint32_t)number_of(match, "line");
    const Frame *holder = report->holder->len ? report->holder->pdata[0] : NULL;
    if (holder && holder->owner != FRAME_FOREIGN) {
        object->maker = holder;
        object->file = g_strdup(holder->file);
    }
}

CrashObject *report_object(const Report *report)
{
    CrashObject *object = g_new0(CrashObject, 1);
    if (report->class == CRASH_MEMORY && !read_block(report, object) &&
        !read_global(report, object))
        read_local(report, object);
    return object;
}

void crash_object_free(CrashObject *object)
{
    if (!object)
        return;
    g_free(object->name);
    g_free(object->file);
    g_free(object);
}

const Frame *report_freeing_frame(const Report *report)
{
    static const char *const destructors[] = {"free",  "alloc", "delete",  "destroy",
                                              "unref", "close", "release", NULL};
    return first_frame_without(report->freed, destructors);
}
