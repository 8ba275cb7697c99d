#include "core/findings/export/finding_text.h"

#include "core/args/lang/values.h"
#include "core/base/files.h"
#include "core/base/text.h"
#include "core/findings/record/paths.h"
#include "core/store/culprits.h"

#define MAX_FRAMES 24
#define MAX_FOREIGN_FRAMES 3
#define MAX_SOURCE_COLUMNS 160
#define INPUT_ELEMENTS 16

typedef struct {
    const Finding *finding;
    const FindingInput *input;
    const char *tree; /* where the source is, or NULL */
    GPtrArray *sections;
    GPtrArray *lines; /* of the section that is being written */
} Writer;

static void section_line_free(SectionLine *line)
{
    g_free(line->text);
    g_free(line->label);
    g_clear_pointer(&line->frame, frame_free);
    g_free(line);
}

static void section_free(Section *section)
{
    g_free(section->title);
    g_ptr_array_unref(section->lines);
    g_free(section);
}

char *section_text(const Section *section)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < section->lines->len; i++) {
        if (i > 0)
            g_string_append_c(text, '\n');
        g_string_append(text, ((const SectionLine *)section->lines->pdata[i])->text);
    }
    return g_string_free(text, false);
}

/* Text with line breaks, such as a user's note, gives several lines. Returns the last. */
G_GNUC_PRINTF(3, 4)
static SectionLine *add_line(Writer *writer, SectionLineKind kind, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    if (!writer->lines)
        writer->lines = g_ptr_array_new_with_free_func((GDestroyNotify)section_line_free);
    const char *at = text;
    for (;;) {
        size_t length = strcspn(at, "\n");
        SectionLine *line = g_new0(SectionLine, 1);
        line->kind = kind;
        line->text = g_strndup(at, length);
        g_ptr_array_add(writer->lines, line);
        if (!at[length])
            return line;
        at += length + 1;
    }
}

#define add_plain(writer, ...) add_line(writer, SECTION_LINE_PLAIN, __VA_ARGS__)
#define add_aside(writer, ...) add_line(writer, SECTION_LINE_ASIDE, __VA_ARGS__)

static void attach_frame(SectionLine *line, const char *label, const Frame *frame)
{
    line->label = g_strdup(label);
    line->frame = g_memdup2(frame, sizeof *frame);
    line->frame->function = g_strdup(frame->function);
    line->frame->qualified_name = g_strdup(frame->qualified_name);
    line->frame->file = g_strdup(frame->file);
    line->frame->module = g_strdup(frame->module);
}

static void end_section(Writer *writer, SectionKind kind, const char *title)
{
    if (!writer->lines)
        return;
    Section *section = g_new0(Section, 1);
    *section = (Section){kind, g_strdup(title), g_steal_pointer(&writer->lines)};
    g_ptr_array_add(writer->sections, section);
}

static char *format_time(int64_t seconds)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_local(seconds);
    return time ? g_date_time_format(time, "%F %R") : g_strdup("?");
}

static void write_proof(Writer *writer)
{
    const FindingInput *proving = finding_proving_input(writer->finding);
    if (proving) {
        add_plain(writer, "proven by   %s", proving->proof.text ? proving->proof.text : "?");
        return;
    }
    for (guint i = 0; i < writer->finding->inputs->len; i++) {
        const FindingInput *input = writer->finding->inputs->pdata[i];
        if (input->proof.text && !input->gone) {
            add_plain(writer, "not proven  %s", input->proof.text);
            return;
        }
    }
}

static void write_culprit(Writer *writer, const Culprit *culprit)
{
    const char *label = culprit->fix ? "fixed" : "introduced";
    if (g_str_equal(culprit->result, "commit"))
        add_plain(writer, "%-11s by %s", label, culprit->commit);
    else if (g_str_equal(culprit->result, "range"))
        add_plain(writer, "%-11s by one of %u commits, at the latest %s", label,
                  culprit->candidates, culprit->commit);
    else
        add_plain(writer, "%-11s no later than %s", label, culprit->commit);
    add_plain(writer, "            %s (%s, %.10s)", culprit->subject, culprit->author,
              culprit->date);
}

static void write_summary(Writer *writer)
{
    const Finding *finding = writer->finding;
    g_autofree char *remarks = finding_remarks(finding);
    g_autofree char *first = format_time(finding->first_seen);
    g_autofree char *last = format_time(finding->last_seen);
    g_autofree char *require = g_strjoinv(" && ", writer->input->require);
    add_plain(writer, "state       %s%s%s", finding_state_name(finding->state),
              *remarks ? ", " : "", remarks);
    if (finding->untested)
        add_plain(writer, "untested    %s", finding->untested);
    if (finding->needs_bypass)
        add_plain(writer, "bypass      no input is known that passes there and crashes, so real "
                          "callers may be safe");
    if (finding->inexact_call)
        add_plain(writer,
                  "sandbox     it refused or could not imitate the system call %s, which may be "
                  "the cause",
                  finding->inexact_call);
    const Frame *cause = writer->input->report->cause;
    if (cause && cause != report_place(writer->input->report))
        add_plain(writer, "cause       %s (%s:%u), since the functions that it calls do as told",
                  cause->qualified_name, cause->file, cause->line);
    write_proof(writer);
    for (guint i = 0; i < finding->culprits->len; i++)
        write_culprit(writer, finding->culprits->pdata[i]);
    if (finding_note(finding))
        add_plain(writer, "note        %s", finding_note(finding));
    add_plain(writer, "reproduced  %u of %u times in a fresh host", finding->reproduced,
              finding->runs);
    add_plain(writer, "seen        %" G_GUINT64_FORMAT " time%s, first %s, last %s", finding->count,
              text_plural(finding->count), first, last);
    add_plain(writer, "point       %s, fuzzing %s%s", finding->point, writer->input->fuzz,
              writer->input->minimized ? "; the input is minimised" : "");
    if (*require)
        add_plain(writer, "found with  %s", require);
    end_section(writer, SECTION_SUMMARY, "Summary");
}

/* The stacks have sections of their own. */
static void write_report(Writer *writer)
{
    g_auto(GStrv) lines = g_strsplit(writer->input->report->text, "\n", -1);
    for (char **text = lines; *text; text++) {
        g_autoptr(Frame) frame = frame_parse(*text);
        if (!frame && **text && !g_str_has_suffix(*text, " here:") &&
            !g_str_has_prefix(*text, REPORT_CAUSE_NOTE))
            add_plain(writer, "%s", *text);
    }
    if (!writer->input->reproduced)
        add_plain(writer, "There is none: it crashed while fuzzing, but never in a fresh host.");
    end_section(writer, SECTION_REPORT, "Report");
}

static void write_frame(Writer *writer, guint number, const Frame *frame)
{
    g_autofree char *label = g_strdup_printf("#%-2u ", number);
    g_autofree char *text = frame_format(frame);
    if (!frame->file) {
        add_aside(writer, "%s%s", label, text);
        return;
    }
    attach_frame(add_line(writer, SECTION_LINE_FRAME, "%s%s", label, text), label, frame);
    if (!writer->tree)
        return;
    g_autofree char *source = files_read_line(writer->tree, frame->file, frame->line);
    if (source && *source)
        attach_frame(
            add_line(writer, SECTION_LINE_SOURCE, "      | %.*s", MAX_SOURCE_COLUMNS, source), NULL,
            frame);
}

static void write_stack(Writer *writer, const GPtrArray *stack, const char *title)
{
    /* What lies below the program's outermost frame is libc's start-up. */
    guint count = stack->len;
    while (count && ((const Frame *)stack->pdata[count - 1])->owner == FRAME_FOREIGN)
        count--;
    if (count == 0)
        count = stack->len;
    /* Of the sanitizer's and libc's frames on top, only the function that was called tells much. */
    guint first = 0;
    while (first < count && ((const Frame *)stack->pdata[first])->owner == FRAME_FOREIGN)
        first++;
    first = first < count && first > MAX_FOREIGN_FRAMES ? first - 1 : 0;
    for (guint i = first; i < MIN(count, MAX_FRAMES); i++)
        write_frame(writer, i, stack->pdata[i]);
    if (count > MAX_FRAMES)
        add_aside(writer, "... and %u more", count - MAX_FRAMES);
    end_section(writer, SECTION_STACK, title);
}

static void write_failed_allocation(Writer *writer)
{
    const FailedAllocation *failed = &writer->input->report->failed;
    g_autofree char *title = g_strdup_printf(
        "Allocation %u, of %" G_GUINT64_FORMAT " bytes, failed at", failed->number, failed->size);
    write_stack(writer, failed->stack, title);
}

static void write_host(Writer *writer)
{
    add_aside(writer, "host %s", writer->input->host);
    if (writer->input->input_path)
        add_aside(writer, "reading %s", input_path_name(writer->input->input_path));
    g_autoptr(GPtrArray) frames = finding_input_host_frames(writer->input);
    for (guint i = 0; i < frames->len; i++) {
        const Frame *frame = frames->pdata[i];
        SectionLine *line = add_line(writer, SECTION_LINE_FRAME, "  %s %s:%u",
                                     frame->qualified_name, frame->file, frame->line);
        attach_frame(line, "  ", frame);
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
        SectionLineKind kind =
            argument->differs ? SECTION_LINE_CHANGED_ARGUMENT : SECTION_LINE_ASIDE;
        add_line(writer, kind, "%c %s: %s = %s%s", argument->differs ? '*' : ' ', argument->path,
                 argument->type, argument->value, remarks[argument->blame]);
        if (argument->differs)
            add_aside(writer, "      host: %s", argument->host_value);
        if (argument->difference)
            add_aside(writer, "      %s", argument->difference);
    }
    end_section(writer, SECTION_ARGUMENTS, "Arguments (* differs from the host's)");
}

static void write_evidence(Writer *writer, const Analysis *analysis)
{
    static const char *const sides[] = {
        [LEANING_UNCLEAR] = "", [LEANING_BUG] = "bug", [LEANING_MISUSE] = "misuse"};
    static const SectionLineKind kinds[] = {
        [LEANING_UNCLEAR] = SECTION_LINE_PLAIN,
        [LEANING_BUG] = SECTION_LINE_FOR_BUG,
        [LEANING_MISUSE] = SECTION_LINE_FOR_MISUSE,
    };
    for (guint i = 0; i < analysis->evidence->len; i++) {
        const EvidenceItem *evidence = analysis->evidence->pdata[i];
        add_line(writer, kinds[evidence->leaning], "%-7s %s", sides[evidence->leaning],
                 evidence->text);
    }
    if (analysis->limitation)
        add_plain(writer, "The arguments were not tested: %s", analysis->limitation);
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
                    text_plural(effect->excluded->len));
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
        add_line(writer, SECTION_LINE_SUGGESTION, "%u. %s", i + 1, suggestion->constraint);
        add_plain(writer, "      %s; excludes %s and changes %u of %u seeds", suggestion->reason,
                  excluded, effect->seeds_changed, effect->seeds);
    }
    if (analysis->suggestions->len) {
        const SuggestedConstraint *best = analysis->suggestions->pdata[0];
        g_autofree char *point = g_shell_quote(writer->finding->point);
        g_autofree char *constraint = g_shell_quote(best->constraint);
        add_aside(writer, "If no real caller breaks it: vivo tag %s --require %s", point,
                  constraint);
    }
    end_section(writer, SECTION_SUGGESTIONS, "Constraints that would exclude it");
}

static void write_next_steps(Writer *writer, const Analysis *analysis)
{
    const char *id = writer->finding->id;
    bool is_dismissed = finding_is_dismissed(writer->finding);
    if (writer->finding->state > FINDING_FLAKY && !is_dismissed)
        return;
    if (is_dismissed) {
        add_plain(writer, "vivo mark %s open   if a real program may do this", id);
    } else if (analysis->leaning == LEANING_BUG) {
        if (!writer->input->minimized)
            add_plain(writer, "vivo minimize %s     shrinks its input", id);
        add_plain(writer, "vivo bisect %s       finds the commit that introduced it", id);
        add_plain(writer, "vivo export %s DIR   writes a report and a reproducer", id);
    } else if (analysis->leaning == LEANING_MISUSE && analysis->suggestions->len == 0) {
        add_plain(writer, "vivo mark %s false-positive   if no real program does this", id);
    }
    end_section(writer, SECTION_NEXT_STEPS, "Next steps");
}

static void write_paths(Writer *writer)
{
    g_autoptr(GPtrArray) paths = finding_paths(writer->finding);
    for (guint i = 0; paths->len > 1 && i < paths->len; i++) {
        const FindingInput *input = paths->pdata[i];
        g_autofree char *path = path_describe(input->report);
        bool has_other_kind = !g_str_equal(input->report->kind, writer->finding->kind);
        add_plain(writer, "%u. %s%s%s%s", i + 1, path, has_other_kind ? "  as " : "",
                  has_other_kind ? input->report->kind : "",
                  input->gone ? "  no longer crashes" : "");
    }
    end_section(writer, SECTION_PATHS, "Paths that lead to it");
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
            add_plain(writer, "%s", text);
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
    Writer writer = {
        .finding = finding,
        .input = input,
        .tree = current ? target_tree(target) : NULL,
        .sections = g_ptr_array_new_with_free_func((GDestroyNotify)section_free),
    };
    write_summary(&writer);
    write_report(&writer);
    write_stack(&writer, input->report->stack, "Stack");
    write_stack(&writer, input->report->freed, "Freed at");
    write_stack(&writer, input->report->allocated, "Allocated at");
    write_failed_allocation(&writer);
    write_paths(&writer);
    write_host(&writer);
    write_arguments(&writer, analysis);
    write_evidence(&writer, analysis);
    write_suggestions(&writer, analysis);
    write_next_steps(&writer, analysis);
    write_inputs(&writer);
    return writer.sections;
}
