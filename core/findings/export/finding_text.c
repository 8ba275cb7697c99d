#include "core/findings/export/finding_text.h"

#include "core/args/lang/values.h"
#include "core/base/files.h"

#define MAX_FRAMES 24
#define MAX_SOURCE_COLUMNS 160
#define INPUT_ELEMENTS 16

typedef struct {
    const Finding *finding;
    const FindingInput *input;
    const char *tree; /* where the source is, or NULL */
    GPtrArray *sections;
    GString *body;
} Writer;

static void section_free(Section *section)
{
    g_free(section->title);
    g_free(section->body);
    g_free(section);
}

G_GNUC_PRINTF(2, 3) static void line(Writer *writer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (writer->body->len)
        g_string_append_c(writer->body, '\n');
    g_string_append_vprintf(writer->body, format, args);
    va_end(args);
}

static void end_section(Writer *writer, SectionKind kind, const char *title)
{
    if (!writer->body->len)
        return;
    Section *section = g_new0(Section, 1);
    *section = (Section){kind, g_strdup(title), g_strdup(writer->body->str)};
    g_ptr_array_add(writer->sections, section);
    g_string_truncate(writer->body, 0);
}

static char *format_time(int64_t seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(seconds);
    return time ? g_date_time_format(time, "%F %R") : g_strdup("?");
}

static void write_summary(Writer *writer)
{
    const Finding *finding = writer->finding;
    g_autofree char *remarks = finding_remarks(finding);
    g_autofree char *first = format_time(finding->first_seen);
    g_autofree char *last = format_time(finding->last_seen);
    g_autofree char *require = g_strjoinv(" && ", writer->input->require);
    line(writer, "state       %s%s%s", finding_state_name(finding->state), *remarks ? ", " : "",
         remarks);
    if (finding->untested)
        line(writer, "untested    %s", finding->untested);
    if (finding->note)
        line(writer, "note        %s", finding->note);
    line(writer, "reproduced  %u of %u times in a fresh host", finding->reproduced, finding->runs);
    line(writer, "seen        %" G_GUINT64_FORMAT " time%s, first %s, last %s", finding->count,
         finding->count == 1 ? "" : "s", first, last);
    line(writer, "point       %s, fuzzing %s", finding->point, writer->input->fuzz);
    if (*require)
        line(writer, "found with  %s", require);
    end_section(writer, SECTION_SUMMARY, "Summary");
}

/* The stacks have sections of their own. */
static void write_report(Writer *writer)
{
    g_auto(GStrv) lines = g_strsplit(writer->input->report->text, "\n", -1);
    for (char **text = lines; *text; text++) {
        g_autoptr(Frame) frame = frame_parse(*text);
        if (!frame && **text && !g_str_has_suffix(*text, " here:"))
            line(writer, "%s", *text);
    }
    if (!writer->input->reproduced)
        line(writer, "There is none: it crashed while fuzzing, but never in a fresh host.");
    end_section(writer, SECTION_REPORT, "Report");
}

static char *source_line(const char *tree, const Frame *frame)
{
    g_autofree char *path = g_canonicalize_filename(frame->file, tree);
    g_autofree char *text = files_read(path, NULL, NULL);
    const char *at = text;
    for (uint32_t i = 1; at && i < frame->line; i++) {
        at = strchr(at, '\n');
        at = at ? at + 1 : NULL;
    }
    if (!at || !frame->line)
        return NULL;
    at += strspn(at, " \t");
    return g_strndup(at, MIN(strcspn(at, "\r\n"), MAX_SOURCE_COLUMNS));
}

static void write_stack(Writer *writer, const GPtrArray *stack, const char *title)
{
    /* What lies below the program's outermost frame is libc's start-up. */
    guint count = stack->len;
    while (count && ((const Frame *)stack->pdata[count - 1])->owner == FRAME_FOREIGN)
        count--;
    count = count ? count : stack->len;
    for (guint i = 0; i < MIN(count, MAX_FRAMES); i++) {
        const Frame *frame = stack->pdata[i];
        g_autofree char *text = frame_format(frame);
        g_autofree char *source =
            writer->tree && frame->file ? source_line(writer->tree, frame) : NULL;
        line(writer, "#%-2u %s", i, text);
        if (source && *source)
            line(writer, "      | %s", source);
    }
    if (count > MAX_FRAMES)
        line(writer, "... and %u more", count - MAX_FRAMES);
    end_section(writer, SECTION_STACK, title);
}

static void write_host(Writer *writer)
{
    line(writer, "host %s", writer->input->host);
    g_auto(GStrv) frames = g_strsplit(writer->input->host_stack, "\n", -1);
    for (char **frame = frames; *frame; frame++) {
        if (**frame)
            line(writer, "  %s", *frame);
    }
    end_section(writer, SECTION_HOST, "How the host reached the point");
}

static void write_arguments(Writer *writer, const Analysis *analysis)
{
    static const char *const remarks[] = {
        [BLAME_UNKNOWN] = "",
        [BLAME_UNCHANGED] = "  (the host's)",
        [BLAME_INCIDENTAL] = "  (not needed for the crash)",
        [BLAME_NEEDED] = "  (the crash needs this)",
        [BLAME_DERIVED] = "  (follows from the constraints)",
    };
    for (guint i = 0; i < analysis->arguments->len; i++) {
        const AnalyzedArgument *argument = analysis->arguments->pdata[i];
        line(writer, "%c %s: %s = %s%s", argument->differs ? '*' : ' ', argument->path,
             argument->type, argument->value, remarks[argument->blame]);
        if (argument->differs)
            line(writer, "      host: %s", argument->host_value);
        if (argument->difference)
            line(writer, "      %s", argument->difference);
    }
    end_section(writer, SECTION_ARGUMENTS, "Arguments (* differs from the host's)");
}

static void write_evidence(Writer *writer, const Analysis *analysis)
{
    static const char *const sides[] = {
        [LEANING_UNCLEAR] = "", [LEANING_BUG] = "bug", [LEANING_MISUSE] = "misuse"};
    for (guint i = 0; i < analysis->evidence->len; i++) {
        const EvidenceItem *evidence = analysis->evidence->pdata[i];
        line(writer, "%-7s %s", sides[evidence->leaning], evidence->text);
    }
    if (analysis->limitation)
        line(writer, "The arguments were not tested: %s", analysis->limitation);
    g_autofree char *title = g_strconcat("Evidence: ", leaning_name(analysis->leaning), NULL);
    end_section(writer, SECTION_EVIDENCE, title);
}

static char *describe_excluded(const ConstraintEffect *effect, const char *id)
{
    if (!effect->excluded->len)
        return g_strdup("this input, but no whole finding");
    if (effect->excluded->len == 1 && g_str_equal(effect->excluded->pdata[0], id))
        return g_strdup("1 finding (this one)");
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u finding%s (", effect->excluded->len,
                    effect->excluded->len == 1 ? "" : "s");
    for (guint i = 0; i < effect->excluded->len; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", (char *)effect->excluded->pdata[i]);
    return g_string_free(g_string_append_c(text, ')'), false);
}

static void write_suggestions(Writer *writer, const Analysis *analysis)
{
    for (guint i = 0; i < analysis->suggestions->len; i++) {
        const SuggestedConstraint *suggestion = analysis->suggestions->pdata[i];
        const ConstraintEffect *effect = suggestion->effect;
        g_autofree char *excluded = describe_excluded(effect, writer->finding->id);
        line(writer, "%u. %s", i + 1, suggestion->constraint);
        line(writer, "      %s; excludes %s and changes %u of %u seeds", suggestion->reason,
             excluded, effect->seeds_changed, effect->seeds);
    }
    if (analysis->suggestions->len) {
        const SuggestedConstraint *best = analysis->suggestions->pdata[0];
        g_autofree char *point = g_shell_quote(writer->finding->point);
        g_autofree char *constraint = g_shell_quote(best->constraint);
        line(writer, "If no real caller breaks it: vivo tag %s --require %s", point, constraint);
    }
    end_section(writer, SECTION_SUGGESTIONS, "Constraints that would exclude it");
}

static char *describe_input(const Finding *finding, const FindingInput *input)
{
    const Frame *place = report_place(input->report);
    g_autofree char *values = arg_values_format(finding_input_values(input), INPUT_ELEMENTS);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s(%s)", input->point, values);
    if (input->gone)
        g_string_append(text, "  no longer crashes");
    else if (input->excluded_by)
        g_string_append_printf(text, "  excluded by %s", input->excluded_by);
    else if (place && place->line != finding->line)
        g_string_append_printf(text, "  at %s:%u", place->file, place->line);
    return g_string_free(text, false);
}

/* Inputs that differ only in their call, or past what is shown, get one line. */
static void write_inputs(Writer *writer)
{
    g_autoptr(GHashTable) shown = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < writer->finding->inputs->len; i++) {
        char *text = describe_input(writer->finding, writer->finding->inputs->pdata[i]);
        if (i > 0 && !g_hash_table_contains(shown, text))
            line(writer, "%s", text);
        g_hash_table_add(shown, text);
    }
    end_section(writer, SECTION_INPUTS, "Other kept inputs");
}

GPtrArray *finding_text_sections(const Finding *finding, const Analysis *analysis,
                                 const Target *target)
{
    const FindingInput *input = finding_best_input(finding);
    bool current =
        target && !input->gone && input->build == workspace_stamp(target_workspace(target));
    g_autoptr(GString) body = g_string_new(NULL);
    Writer writer = {finding, input, current ? target_tree(target) : NULL,
                     g_ptr_array_new_with_free_func((GDestroyNotify)section_free), body};
    write_summary(&writer);
    write_report(&writer);
    write_stack(&writer, input->report->stack, "Stack");
    write_stack(&writer, input->report->freed, "Freed at");
    write_stack(&writer, input->report->allocated, "Allocated at");
    write_host(&writer);
    write_arguments(&writer, analysis);
    write_evidence(&writer, analysis);
    write_suggestions(&writer, analysis);
    write_inputs(&writer);
    return writer.sections;
}
