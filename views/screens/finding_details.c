#include "views/screens/finding_details.h"

#include "core/actions/findings.h"
#include "core/args/lang/values.h"
#include "core/findings/export/finding_text.h"
#include "views/draw/widgets.h"
#include "views/screens/describe.h"

#include <string.h>

enum {
    INDENT = 2,
    DUMP_ROWS = 32
};

static unsigned last_serial;

unsigned finding_details_last_serial(void)
{
    return last_serial;
}

FindingDetails *finding_details_new(const char *id, bool thorough)
{
    FindingDetails *details = g_new0(FindingDetails, 1);
    *details = (FindingDetails){.id = g_strdup(id), .thorough = thorough, .serial = ++last_serial};
    return details;
}

bool finding_details_read(const JobContext *context, void *data, GError **error)
{
    FindingDetails *details = data;
    ActionContext action = job_action_context(context);
    g_autoptr(Explanation) explanation =
        explanation_new(&action, details->id, context->target, details->thorough, error);
    if (!explanation)
        return false;
    details->finding = g_steal_pointer(&explanation->finding);
    details->analysis = g_steal_pointer(&explanation->analysis);
    details->sections = g_steal_pointer(&explanation->sections);
    return true;
}

void finding_details_free(void *data)
{
    FindingDetails *details = data;
    g_clear_pointer(&details->sections, g_ptr_array_unref);
    g_clear_pointer(&details->analysis, analysis_free);
    g_clear_pointer(&details->finding, finding_free);
    g_free(details->id);
    g_free(details);
}

Line *finding_details_title(const Finding *finding)
{
    g_autofree char *title = finding_title(finding);
    Line *line = line_add(line_new(), look_of_finding(finding->state), "%s ", finding->id);
    return line_add(line, ROLE_TEXT | STYLE_BOLD, " %s", title);
}

static const Style line_styles[] = {
    [SECTION_LINE_PLAIN] = ROLE_TEXT,
    [SECTION_LINE_ASIDE] = ROLE_FAINT,
    [SECTION_LINE_FRAME] = ROLE_FAINT,
    [SECTION_LINE_SOURCE] = ROLE_LITERAL,
    [SECTION_LINE_CHANGED_ARGUMENT] = ROLE_WARNING,
    [SECTION_LINE_FOR_BUG] = ROLE_BAD,
    [SECTION_LINE_FOR_MISUSE] = ROLE_WARNING,
    [SECTION_LINE_SUGGESTION] = ROLE_GOOD | STYLE_BOLD,
};

/* A line of a stack is not wrapped, and leads to its source. */
static void add_stack_line(Page *page, const SectionLine *source, bool marks_host)
{
    const Frame *frame = source->frame;
    Line *line = page_add(page, ROLE_TEXT, "%*s", INDENT, "");
    if (source->kind == SECTION_LINE_FRAME) {
        line_add_text(line, line_styles[source->kind], source->label);
        line_add_text(line, ROLE_NAME | STYLE_BOLD, frame->qualified_name);
        line_add(line, ROLE_PLACE, " %s:%u", frame->file, frame->line);
        if (frame->column)
            line_add(line, ROLE_PLACE, ":%u", frame->column);
        if (marks_host && frame->owner == FRAME_HOST)
            line_add_text(line, ROLE_PLACE, " [host]");
    } else {
        line_add_text(line, line_styles[source->kind], source->text);
    }
    if (frame)
        line_link(line, frame->qualified_name, frame->file, frame->line);
}

/* Keys take the place of the commands. */
static void add_next_keys(Line *line)
{
    static const char *const keys[][2] = {{"m", "minimize"}, {"b", "bisect"}, {"x", "export"}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        line_add(line_add(line, ROLE_KEY, "  %s", keys[i][0]), ROLE_FAINT, " %s", keys[i][1]);
}

static void add_section(Page *page, const Section *section, int width, bool brief)
{
    Line *heading = page_add(page, ROLE_HEADING, "%s", section->title);
    if (section->kind == SECTION_NEXT_STEPS) {
        add_next_keys(heading);
        return;
    }
    if (section->kind == SECTION_SUGGESTIONS)
        line_add_text(line_add_text(heading, ROLE_KEY, "  a"), ROLE_FAINT, " accepts the first");
    bool first_only = brief && section->kind == SECTION_SUGGESTIONS;
    int wrap_at = brief && section->kind == SECTION_ARGUMENTS ? 0 : width;
    for (unsigned i = 0; i < section->lines->len; i++) {
        const SectionLine *line = section->lines->pdata[i];
        if (first_only && i > 0 && line->kind != SECTION_LINE_PLAIN)
            break;
        if (section->kind == SECTION_STACK || section->kind == SECTION_HOST) {
            add_stack_line(page, line, section->kind == SECTION_STACK);
            continue;
        }
        int spaces = (int)strspn(line->text, " ");
        page_add_text(page, line_styles[line->kind], INDENT + spaces, wrap_at, line->text + spaces);
    }
}

static void add_bytes(Page *page, const Finding *finding, int width)
{
    const ArgValues *values = finding_input_values(finding_best_input(finding));
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.fuzzed && value_is_bytes(&value)) {
            page_line(page);
            describe_value(page, values, &value, width, DUMP_ROWS);
        }
    }
}

static void add_sections(Page *page, const FindingDetails *details, SectionKind kind, int width,
                         bool brief)
{
    for (unsigned i = 0; i < details->sections->len; i++) {
        const Section *section = details->sections->pdata[i];
        if (section->kind != kind)
            continue;
        if (!brief && page->len > 0)
            page_line(page);
        add_section(page, section, width, brief);
    }
}

Page *finding_details_page(const FindingDetails *details, const Session *session, int width,
                           bool brief)
{
    static const SectionKind brief_order[] = {SECTION_EVIDENCE,   SECTION_SUGGESTIONS,
                                              SECTION_NEXT_STEPS, SECTION_PATHS,
                                              SECTION_ARGUMENTS,  SECTION_STACK};
    static const SectionKind full_order[] = {
        SECTION_SUMMARY,     SECTION_STACK,      SECTION_PATHS, SECTION_ARGUMENTS, SECTION_EVIDENCE,
        SECTION_SUGGESTIONS, SECTION_NEXT_STEPS, SECTION_HOST,  SECTION_REPORT,    SECTION_INPUTS};
    const Finding *finding = details->finding;
    Page *page = page_new();
    if (brief && finding->file && session->sources) {
        Line *line = page_add(page, look_of_finding(finding->state), "%u ✗ ", finding->line);
        sources_add_line(session->sources, line, finding->file, finding->line, true);
    }
    if (brief) {
        for (size_t i = 0; i < G_N_ELEMENTS(brief_order); i++)
            add_sections(page, details, brief_order[i], width, brief);
        return page;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(full_order); i++)
        add_sections(page, details, full_order[i], width, brief);
    add_bytes(page, finding, width);
    return page;
}
