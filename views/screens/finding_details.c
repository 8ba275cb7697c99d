#include "views/screens/finding_details.h"

#include "core/args/lang/values.h"
#include "core/findings/export/finding_text.h"
#include "views/draw/widgets.h"
#include "views/screens/describe.h"

#include <stdlib.h>
#include <string.h>

enum {
    INDENT = 2,
    DUMP_ROWS = 32
};

static unsigned last_serial;

unsigned finding_details_latest_edition(void)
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
    details->finding = finding_load(context->store, details->id, error);
    if (!details->finding)
        return false;
    details->analysis =
        analysis_new(context->store, details->finding, details->thorough ? context->target : NULL,
                     context->config, context->task, error);
    if (details->analysis)
        details->sections =
            finding_text_sections(details->finding, details->analysis, context->target);
    return details->analysis != NULL;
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

/* A frame reads "#3  name file:line", and the line after it may hold its source. */
static void add_frame(Line *line, const char *text)
{
    const char *name = text + (*text == '#' ? strcspn(text, " ") : 0);
    name += strspn(name, " ");
    const char *gap = name + strcspn(name, " ");
    const char *file = gap + (g_str_has_prefix(gap, " at ") ? strlen(" at ") : *gap != '\0');
    const char *colon = strchr(file, ':');
    while (colon && !g_ascii_isdigit(colon[1]))
        colon = strchr(colon + 1, ':');
    if (name == text || !colon) {
        line_add_text(line, ROLE_FAINT, text);
        return;
    }
    g_autofree char *function = g_strndup(name, gap - name);
    g_autofree char *path = g_strndup(file, colon - file);
    line_add(line, ROLE_FAINT, "%.*s", (int)(name - text), text);
    line_add_text(line, ROLE_NAME | STYLE_BOLD, function);
    line_add(line, ROLE_PLACE, " %s", file);
    line_link(line, function, path, strtoul(colon + 1, NULL, 10));
}

static void add_frames(Page *page, char *const *lines)
{
    for (; *lines; lines++) {
        SourceLink above = ((Line *)page->pdata[page->len - 1])->link;
        Line *line = page_add(page, ROLE_TEXT, "%*s", INDENT, "");
        if (above.file && (*lines)[strspn(*lines, " ")] == '|')
            line_link(line_add_text(line, ROLE_LITERAL, *lines), above.function, above.file,
                      above.line);
        else
            add_frame(line, *lines);
    }
}

static Style style_of_line(SectionKind kind, const char *text)
{
    if (kind == SECTION_ARGUMENTS)
        return *text == '*' ? ROLE_WARNING : ROLE_FAINT;
    if (kind == SECTION_EVIDENCE && g_str_has_prefix(text, "bug"))
        return ROLE_BAD;
    if (kind == SECTION_EVIDENCE && g_str_has_prefix(text, "misuse"))
        return ROLE_WARNING;
    if (kind == SECTION_SUGGESTIONS) {
        if (g_ascii_isdigit(*text))
            return ROLE_GOOD | STYLE_BOLD;
        if (*text == ' ')
            return ROLE_TEXT;
        return ROLE_FAINT;
    }
    return ROLE_TEXT;
}

static void add_section(Page *page, const Section *section, int width, bool brief)
{
    g_auto(GStrv) lines = g_strsplit(section->body, "\n", -1);
    Line *heading = page_add(page, ROLE_HEADING, "%s", section->title);
    if (section->kind == SECTION_SUGGESTIONS)
        line_add_text(line_add_text(heading, ROLE_KEY, "  a"), ROLE_FAINT, " accepts the first");
    if (section->kind == SECTION_STACK || section->kind == SECTION_HOST) {
        add_frames(page, lines);
        return;
    }
    for (size_t i = 0; lines[i]; i++) {
        int spaces = (int)strspn(lines[i], " ");
        if (brief && section->kind == SECTION_SUGGESTIONS && i > 0 && spaces == 0)
            break;
        page_add_text(page, style_of_line(section->kind, lines[i]), INDENT + spaces,
                      brief && section->kind == SECTION_ARGUMENTS ? 0 : width, lines[i] + spaces);
    }
}

static void add_bytes(Page *page, const Finding *finding, int width)
{
    const ArgValues *values = finding_input_values(finding_best_input(finding));
    for (size_t i = 0; i < arg_values_length(values); i++) {
        ArgValue value = arg_values_at(values, i);
        if (value.fuzzed && value_is_bytes(&value)) {
            page_line(page);
            describe_value(page, &value, width, DUMP_ROWS);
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
    static const SectionKind brief_order[] = {SECTION_EVIDENCE, SECTION_SUGGESTIONS,
                                              SECTION_ARGUMENTS, SECTION_STACK};
    static const SectionKind full_order[] = {
        SECTION_SUMMARY,     SECTION_STACK, SECTION_ARGUMENTS, SECTION_EVIDENCE,
        SECTION_SUGGESTIONS, SECTION_HOST,  SECTION_REPORT,    SECTION_INPUTS};
    const Finding *finding = details->finding;
    Page *page = page_new();
    if (brief && finding->file && session->sources) {
        Line *line = page_add(page, look_of_finding(finding->state), "%u ✗ ", finding->line);
        sources_add_line(session->sources, line, finding->file, finding->line, true);
    }
    size_t count;
    if (brief)
        count = G_N_ELEMENTS(brief_order);
    else
        count = G_N_ELEMENTS(full_order);
    for (size_t i = 0; i < count; i++)
        add_sections(page, details, (brief ? brief_order : full_order)[i], width, brief);
    if (!brief)
        add_bytes(page, finding, width);
    return page;
}
