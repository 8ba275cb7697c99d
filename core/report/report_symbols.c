/* Rewrites a raw report for people: source places for addresses, and no noise. */
#include "core/report/report.h"

#include "core/base/text.h"
#include "plugins/wire/request.h"

#include <string.h>

#define OUTPUT_LINES 10 /* of the program's own, before the report */
#define GLOBAL_NAME_START "global variable '"
#define MAX_LINES 1000
#define MAX_TEXT (REPORT_MAX_TEXT / 2)

typedef struct {
    const Program *program;
    Symbolizer *symbolizer;
    const GPtrArray *crash_stack; /* as the sanitizer printed it */
    GString *text;
    unsigned depth;     /* the next frame's number */
    bool seek_loop;     /* frames are dropped until one's function has a loop */
    bool in_allocation; /* the stack at hand is where a block was allocated */
    bool skip_point;    /* the next frame of the program is a call that has not begun to run */
    char *place;        /* the first frame that is not foreign */
} Writer;

static bool is_vivos(const SourceFrame *source)
{
    if (source->function && g_str_has_prefix(source->function, "__vivo_"))
        return true;
    return source->index == PROGRAM_NONE && source->file &&
           (strstr(source->file, "plugins/runtime/") || strstr(source->file, "core/args/"));
}

static bool stack_has_loop(const Writer *writer, const GPtrArray *stack)
{
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        if (!frame->module)
            continue;
        g_autoptr(GArray) sources =
            symbolizer_frames(writer->symbolizer, frame->module, frame->offset);
        for (guint j = 0; j < sources->len; j++) {
            uint32_t index = g_array_index(sources, SourceFrame, j).index;
            if (index == PROGRAM_NONE)
                continue;
            /* A host's loop that calls the library is not the one that hangs. */
            if (!program_function(writer->program, index)->is_library)
                return false;
            if (program_has_loop(writer->program, index))
                return true;
        }
    }
    return false;
}

static void write_frame(Writer *writer, const Frame *raw, const SourceFrame *source)
{
    g_autoptr(Frame) frame = g_new0(Frame, 1);
    if (source->index != PROGRAM_NONE) {
        const Function *function = program_function(writer->program, source->index);
        frame->owner = function->is_library ? FRAME_LIBRARY : FRAME_HOST;
        frame_set_name(frame, function->qualified_name, strlen(function->qualified_name));
        frame->file = g_strdup(source->file ? source->file : function->file);
        frame->line = source->line ? source->line : function->line;
        frame->column = source->column;
    } else {
        if (source->function)
            frame_set_name(frame, source->function, strlen(source->function));
        frame->module = raw->module ? g_path_get_basename(raw->module) : NULL;
        frame->offset = raw->offset;
    }
    g_autofree char *text = frame_format(frame);
    g_strdelimit(text, "\n", '?');
    g_string_append_printf(writer->text, "    #%u %s%s\n", writer->depth++,
                           frame->function ? "in " : "", text);
    if (!writer->place && frame->owner != FRAME_FOREIGN)
        writer->place = g_steal_pointer(&text);
}

static void write_address(Writer *writer, const Frame *raw)
{
    if (!raw->module) {
        write_frame(writer, raw, &(SourceFrame){.index = PROGRAM_NONE});
        return;
    }
    g_autoptr(GArray) sources = symbolizer_frames(writer->symbolizer, raw->module, raw->offset);
    for (guint i = 0; i < sources->len; i++) {
        const SourceFrame *source = &g_array_index(sources, SourceFrame, i);
        writer->seek_loop = writer->seek_loop && !program_has_loop(writer->program, source->index);
        if (g_strcmp0(source->function, "__vivo_added_call") == 0)
            writer->skip_point = true;
        if (writer->skip_point && source->index != PROGRAM_NONE) {
            writer->skip_point = false;
            continue;
        }
        /* Or the point would seem to have allocated its own argument. */
        if (writer->in_allocation && g_strcmp0(source->function, "__vivo_enter") == 0)
            g_string_append_printf(writer->text, "    #%u in " REPORT_ARGUMENT_FRAME "\n",
                                   writer->depth++);
        else if (!writer->seek_loop && !is_vivos(source))
            write_frame(writer, raw, source);
    }
}

/* From clang 15 on, a report names the compiler's input as the place of a global variable, and
 * vivo-cc feeds the compiler through a pipe. */
static void place_global_variable(const Writer *writer, GString *line)
{
    const char *start = strstr(line->str, GLOBAL_NAME_START);
    if (!start)
        return;
    start += strlen(GLOBAL_NAME_START);
    const char *end = strstr(start, "' defined in '<stdin>'");
    if (!end)
        return;
    g_autofree char *name = g_strndup(start, end - start);
    for (guint i = 0; i < writer->crash_stack->len; i++) {
        const Frame *frame = writer->crash_stack->pdata[i];
        if (!frame->module)
            continue;
        SourceFrame source = symbolizer_find_variable(writer->symbolizer, frame->module, name);
        if (source.file) {
            g_autofree char *place = g_strdup_printf("%s:%u", source.file, source.line);
            g_string_replace(line, "<stdin>", g_strdelimit(place, "\n", '?'), 1);
            return;
        }
    }
}

static void write_line(Writer *writer, const char *line)
{
    g_autoptr(Frame) frame = frame_parse(line);
    if (frame) {
        write_address(writer, frame);
        return;
    }
    writer->depth = 0;
    writer->skip_point = false;
    writer->in_allocation = strstr(line, "allocated by thread") != NULL;
    const char *module = g_str_has_prefix(line, "SUMMARY: ") ? strstr(line, " (/") : NULL;
    if (module && writer->place) {
        g_string_append_printf(writer->text, "%.*s in %s\n", (int)(module - line), line,
                               writer->place);
        return;
    }
    g_autoptr(GString) placed = g_string_new(line);
    place_global_variable(writer, placed);
    g_string_append_printf(writer->text, "%.*s\n", REPORT_MAX_LINE, placed->str);
}

static void write_output(Writer *writer, const Report *raw)
{
    g_autofree char *output = g_strndup(raw->text, raw->start);
    g_autofree char *tail = text_last_lines(output, OUTPUT_LINES);
    g_auto(GStrv) lines = g_strsplit(tail, "\n", -1);
    for (char **line = lines; *line; line++) {
        if ((*line)[strspn(*line, "=")] && !strstr(*line, ":DEADLYSIGNAL"))
            g_string_append_printf(writer->text, "%.*s\n", REPORT_MAX_LINE, *line);
    }
}

static void write_lines(Writer *writer, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", MAX_LINES + 1);
    for (unsigned i = 0; i < MAX_LINES && lines[i] && writer->text->len < MAX_TEXT; i++) {
        write_line(writer, lines[i]);
        if (g_str_has_prefix(lines[i], "SUMMARY: "))
            break;
    }
}

Report *report_symbolize(const char *text, const Program *program, Symbolizer *symbolizer)
{
    g_autoptr(Report) raw = report_parse(text, strlen(text));
    g_autoptr(GString) written = g_string_new(NULL);
    Writer writer = {
        .program = program, .symbolizer = symbolizer, .crash_stack = raw->stack, .text = written};
    /* A hang is stopped at a random place, often in a helper of the loop that is to blame. */
    writer.seek_loop = raw->class == CRASH_HANG && stack_has_loop(&writer, raw->stack);

    write_output(&writer, raw);
    const char *start = raw->text + raw->start;
    const char *failed = g_strrstr(start, "\n" REQUEST_FAILED_ALLOCATION);
    g_autofree char *crash = g_strndup(start, failed ? (size_t)(failed - start) : strlen(start));
    write_lines(&writer, crash);
    writer.seek_loop = false;
    if (failed)
        write_lines(&writer, failed);
    g_free(writer.place);
    return report_parse(written->str, written->len);
}
