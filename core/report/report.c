#include "core/report/report.h"

#include "core/base/function_name.h"

#include <string.h>

#include "core/program/allocators.h"
#include "plugins/wire/request.h"

#define KIND_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_"
#define MAX_KIND 64
#define HOST_MARK " [host]"
#define STRETCH_WORDS ", in the code from line "
#define ZERO_PAGE 4096

typedef struct {
    Report *report;
    bool begun;
    bool named; /* by the summary, which knows the kind best */
    bool undefined;
    bool near_null;
    char *assertion;
    GPtrArray *stack; /* that takes the next frames, or NULL */
} Parser;

static const char *after(const char *text, const char *word)
{
    const char *found = strstr(text, word);
    return found ? found + strlen(word) : NULL;
}

/* Cuts ":NUMBER" off the end of `text`. */
static bool cut_number(char *text, uint32_t *number)
{
    char *colon = strrchr(text, ':');
    guint64 value;
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, UINT32_MAX, &value, NULL))
        return false;
    *colon = '\0';
    *number = (uint32_t)value;
    return true;
}

void frame_set_name(Frame *frame, const char *name, size_t length)
{
    g_autofree char *text = g_strndup(name, length);
    frame->qualified_name = function_name_demangle(text);
    frame->function = function_name_base(text);
}

/* "FUNCTION at FILE:LINE:COLUMN", which only vivo writes. */
static bool parse_source_place(Frame *frame, const char *text)
{
    const char *file = after(text, " at ");
    if (!file)
        return false;
    g_autofree char *place = g_strdup(file);
    bool host = g_str_has_suffix(place, HOST_MARK);
    if (host)
        place[strlen(place) - strlen(HOST_MARK)] = '\0';
    uint32_t last;
    if (!cut_number(place, &last))
        return false;
    if (cut_number(place, &frame->line))
        frame->column = last;
    else
        frame->line = last;
    frame->owner = host ? FRAME_HOST : FRAME_LIBRARY;
    frame_set_name(frame, text, (size_t)(file - text) - strlen(" at "));
    frame->file = g_steal_pointer(&place);
    return true;
}

static void parse_module(Frame *frame, const char *text)
{
    const char *open = strchr(text, '(');
    const char *plus = open ? g_strrstr(open, "+0x") : NULL;
    if (!plus)
        return;
    frame->module = g_strndup(open + 1, (size_t)(plus - open - 1));
    frame->offset = g_ascii_strtoull(plus + 1, NULL, 16);
}

Frame *frame_parse(const char *line)
{
    line += strspn(line, " ");
    if (line[0] != '#' || !g_ascii_isdigit(line[1]))
        return NULL;
    line += 1 + strspn(line + 1, G_CSET_DIGITS);
    if (*line != ' ')
        return NULL;
    line += strspn(line, " ");
    if (g_str_has_prefix(line, "0x"))
        line += strcspn(line, " ");
    line += strspn(line, " ");

    Frame *frame = g_new0(Frame, 1);
    if (g_str_has_prefix(line, "in ")) {
        line += strlen("in ");
        if (parse_source_place(frame, line))
            return frame;
        size_t length = function_name_length(line);
        frame_set_name(frame, line, length);
        line += length;
    }
    parse_module(frame, line);
    return frame;
}

const Function *frame_function(const Frame *frame, const Program *program)
{
    if (!frame->file)
        return NULL;
    g_autofree char *qualified = g_strdup_printf("%s:%s", frame->file, frame->qualified_name);
    return program_find(program, qualified, NULL);
}

void frame_free(Frame *frame)
{
    if (!frame)
        return;
    g_free(frame->function);
    g_free(frame->qualified_name);
    g_free(frame->file);
    g_free(frame->module);
    g_free(frame);
}

char *frame_format(const Frame *frame)
{
    GString *text = g_string_new(frame->qualified_name);
    if (frame->owner != FRAME_FOREIGN) {
        g_string_append_printf(text, " at %s:%u", frame->file, frame->line);
        if (frame->column)
            g_string_append_printf(text, ":%u", frame->column);
        if (frame->owner == FRAME_HOST)
            g_string_append(text, HOST_MARK);
    } else if (frame->module) {
        g_string_append_printf(text, "%s(%s+0x%" G_GINT64_MODIFIER "x)", text->len ? " " : "",
                               frame->module, frame->offset);
    } else if (!text->len) {
        g_string_append(text, "(unknown)");
    }
    return g_string_free(text, false);
}

static void set_kind(Report *report, const char *text)
{
    size_t length = MIN(strspn(text, KIND_CHARACTERS), MAX_KIND);
    if (!length)
        return;
    g_free(report->kind);
    report->kind = g_strndup(text, length);
}

/* glibc writes "Assertion `x' failed.", and musl "Assertion failed: x (...)". */
static void note_assertion(Parser *parser, const char *line)
{
    const char *start = after(line, "Assertion `");
    const char *end = start ? g_strrstr(start, "' failed") : NULL;
    if (!end) {
        start = after(line, "Assertion failed: ");
        end = start ? g_strrstr(start, " (") : NULL;
    }
    if (!end)
        return;
    g_free(parser->assertion);
    parser->assertion = g_strndup(start, (size_t)(end - start));
}

static bool parse_heading(Parser *parser, const char *line)
{
    Report *report = parser->report;
    const char *message = after(line, ": runtime error: ");
    if (message) {
        parser->undefined = true;
        report->detail = g_strdup(message);
        set_kind(report, "undefined-behavior");
        return true;
    }
    const char *tool = after(line, "==ERROR: ");
    message = tool ? after(tool, ": ") : NULL;
    if (!message)
        return false;
    parser->named = g_str_has_prefix(tool, "LeakSanitizer: detected");
    if (g_str_has_prefix(message, "attempting "))
        message += strlen("attempting ");
    set_kind(report, parser->named ? "memory-leak" : message);
    const char *address = after(message, "address 0x");
    parser->near_null = address && g_ascii_strtoull(address, NULL, 16) < ZERO_PAGE;
    return true;
}

/* As report_note_cause() writes it. */
static void read_cause(Report *report, const char *text)
{
    guint64 index = g_ascii_strtoull(text, NULL, 10);
    const Frame *frame = index < report->stack->len ? report->stack->pdata[index] : NULL;
    const char *stretch = after(text, STRETCH_WORDS), *hashes = after(text, "(");
    if (!frame || frame->owner == FRAME_FOREIGN || !stretch || !hashes)
        return;
    report->cause = frame;
    report->site.stretch = (uint32_t)g_ascii_strtoull(stretch, NULL, 10);
    char *rest;
    report->site.previous = (uint32_t)g_ascii_strtoull(hashes, &rest, 16);
    report->site.own = (uint32_t)g_ascii_strtoull(rest, &rest, 16);
    report->site.next = (uint32_t)g_ascii_strtoull(rest, NULL, 16);
}

static uint64_t number_after(const char *line, const char *word)
{
    const char *digits = after(line, word);
    return digits ? g_ascii_strtoull(digits, NULL, 10) : 0;
}

static void parse_failed_allocation(FailedAllocation *failed, const char *line)
{
    failed->number = (unsigned)number_after(line, REQUEST_FAILED_ALLOCATION);
    failed->size = number_after(line, ", of ");
    failed->number_in_process = number_after(line, " number ");
}

static void parse_remark(Parser *parser, const char *line)
{
    Report *report = parser->report;
    if (g_str_has_prefix(line, "READ of size") || strstr(line, "by a READ memory"))
        report->access = "read";
    else if (g_str_has_prefix(line, "WRITE of size") || strstr(line, "by a WRITE memory"))
        report->access = "write";

    if (g_str_equal(line, REPORT_ARENA_NOTE))
        report->from_arena = true;
    if (g_str_has_prefix(line, REPORT_CAUSE_NOTE))
        read_cause(report, line + strlen(REPORT_CAUSE_NOTE));

    const char *located = after(line, " is located ");
    if (!report->detail && located)
        report->detail = g_strdup(located);
    else if (!report->detail && strstr(line, " leak of "))
        report->detail = g_strndup(line, strcspn(line, ":"));

    const char *summary = g_str_has_prefix(line, "SUMMARY: ") ? after(line + 9, ": ") : NULL;
    if (summary && !parser->named)
        set_kind(report, summary);
    parser->named |= summary != NULL;
}

/* Only the first stack of each sort counts. */
static GPtrArray *stack_after(const Report *report, const char *line)
{
    if (!report->stack->len)
        return report->stack;
    if (g_str_has_prefix(line, "freed by thread") && !report->freed->len)
        return report->freed;
    if (strstr(line, "allocated by thread") && !report->allocated->len)
        return report->allocated;
    if (strstr(line, " is located in stack of ") && !report->holder->len)
        return report->holder;
    return NULL;
}

static void parse_line(Parser *parser, const char *line, size_t offset)
{
    if (!parser->begun) {
        note_assertion(parser, line);
        parser->begun = parse_heading(parser, line);
        parser->report->start = parser->begun ? offset : 0;
        parser->stack = parser->report->stack;
        return;
    }
    g_autoptr(Frame) frame = frame_parse(line);
    if (g_str_has_prefix(line, REQUEST_FAILED_ALLOCATION) && !parser->report->failed.number) {
        parse_failed_allocation(&parser->report->failed, line);
        parser->stack = parser->report->failed.stack;
    } else if (!frame) {
        parse_remark(parser, line);
        parser->stack = stack_after(parser->report, line);
    } else if (parser->stack && parser->stack->len < REPORT_MAX_FRAMES) {
        g_ptr_array_add(parser->stack, g_steal_pointer(&frame));
    }
}

static CrashClass classify(const Parser *parser)
{
    static const struct {
        const char *kind;
        CrashClass class;
    } classes[] = {
        {"unknown", CRASH_UNKNOWN},
        {"timeout", CRASH_HANG},
        {"stack-overflow", CRASH_RECURSION},
        {"memory-leak", CRASH_LEAK},
        {"assertion-failure", CRASH_ASSERTION},
        {"out-of-memory", CRASH_EXHAUSTION},
        {"allocation-size-too-big", CRASH_EXHAUSTION},
        {"calloc-overflow", CRASH_EXHAUSTION},
        {"reallocarray-overflow", CRASH_EXHAUSTION},
        {"rss-limit-exceeded", CRASH_EXHAUSTION},
    };
    const char *kind = parser->report->kind;
    if (parser->undefined)
        return CRASH_UNDEFINED;
    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++) {
        if (g_str_equal(kind, classes[i].kind))
            return classes[i].class;
    }
    if (g_str_equal(kind, "SEGV") || g_str_equal(kind, "BUS"))
        return parser->near_null ? CRASH_SIGNAL : CRASH_MEMORY;
    return g_ascii_isupper(kind[0]) ? CRASH_SIGNAL : CRASH_MEMORY;
}

static GPtrArray *stack_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
}

Report *report_parse(const char *text, size_t size)
{
    /* A report comes last, after whatever the program printed. */
    size_t kept = MIN(size, REPORT_MAX_TEXT);
    Report *report = g_new0(Report, 1);
    report->text = g_malloc0(kept + 1);
    for (size_t i = 0; i < kept; i++)
        report->text[i] = text[size - kept + i] ? text[size - kept + i] : '?';
    report->kind = g_strdup("unknown");
    report->stack = stack_new();
    report->allocated = stack_new();
    report->freed = stack_new();
    report->holder = stack_new();
    report->failed.stack = stack_new();

    Parser parser = {.report = report};
    for (size_t offset = 0; offset < kept;) {
        size_t length = strcspn(report->text + offset, "\n");
        g_autofree char *line = g_strndup(report->text + offset, MIN(length, REPORT_MAX_LINE));
        parse_line(&parser, line, offset);
        offset += length + 1;
    }
    if (parser.assertion && g_str_equal(report->kind, "ABRT")) {
        set_kind(report, "assertion-failure");
        g_free(report->detail);
        report->detail = g_steal_pointer(&parser.assertion);
    }
    g_free(parser.assertion);
    report->class = classify(&parser);
    return report;
}

void report_note_arena(Report **report)
{
    g_autofree char *text = g_strconcat((*report)->text, REPORT_ARENA_NOTE "\n", NULL);
    report_free(*report);
    *report = report_parse(text, strlen(text));
}

void report_note_cause(Report **report, guint frame, const CauseSite *site)
{
    g_autofree char *text = g_strdup_printf(
        "%s" REPORT_CAUSE_NOTE "%u" STRETCH_WORDS "%u (%x %x %x)\n", (*report)->text, frame,
        site->stretch, site->previous, site->own, site->next);
    report_free(*report);
    *report = report_parse(text, strlen(text));
}

void report_free(Report *report)
{
    if (!report)
        return;
    g_free(report->text);
    g_free(report->kind);
    g_free(report->detail);
    g_ptr_array_unref(report->stack);
    g_ptr_array_unref(report->allocated);
    g_ptr_array_unref(report->freed);
    g_ptr_array_unref(report->holder);
    g_ptr_array_unref(report->failed.stack);
    g_free(report);
}

bool report_is_out_of_bounds(const Report *report)
{
    return strstr(report->kind, "-buffer-") != NULL;
}

const Frame *report_place(const Report *report)
{
    for (guint i = 0; i < report->stack->len; i++) {
        const Frame *frame = report->stack->pdata[i];
        if (frame->owner != FRAME_FOREIGN)
            return frame;
    }
    return NULL;
}

const Frame *report_failed_allocation_place(const Report *report)
{
    const Frame *place = NULL;
    for (guint i = 0; i < report->failed.stack->len; i++) {
        const Frame *frame = report->failed.stack->pdata[i];
        if (frame->owner != FRAME_LIBRARY)
            continue;
        place = frame;
        if (!name_is_allocator(frame->function))
            break;
    }
    return place;
}
