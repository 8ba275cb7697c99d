#include "views/draw/widgets.h"

#include "core/base/function_name.h"
#include "core/base/quantity.h"
#include "core/base/text.h"
#include "core/coverage/cases.h"

#include <math.h>
#include <string.h>

static const char *const levels[] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};

enum {
    EIGHTHS = 8
};

/* Anything is more than nothing, and only everything fills the width. */
static int share_of(int width, uint32_t part, uint32_t total)
{
    if (part == 0 || total == 0)
        return 0;
    if (part >= total)
        return width;
    return CLAMP((int)lround((double)width * part / total), 1, MAX(width - 1, 1));
}

void widget_percent(Line *line, Style style, double fraction)
{
    int percent = 100;
    if (fraction < 1)
        percent = MIN((int)lround(100 * fraction), 99);
    line_add(line, style, "%3d%%", percent);
}

void widget_reach(Line *line, int width, uint32_t host, uint32_t gained, uint32_t reachable,
                  uint32_t total)
{
    width -= (int)strlen(" 100%");
    uint32_t covered = host + gained;
    int filled = share_of(width, covered, total);
    int by_host = MIN(share_of(width, host, total), filled - (gained > 0 && filled > 1));
    int within_reach = share_of(width, covered + reachable, total);
    line_repeat(line, ROLE_HOST, "▓", by_host);
    line_repeat(line, ROLE_GAINED, "█", filled - by_host);
    line_repeat(line, ROLE_FAINT, "░", within_reach - filled);
    line_repeat(line, ROLE_FAINT, "×", width - within_reach);
    line_add_text(line, ROLE_TEXT, " ");
    widget_percent(line, covered ? ROLE_TEXT : ROLE_FAINT, (double)covered / MAX(total, 1));
}

void widget_coverage(Line *line, int width, uint32_t host, uint32_t covered, uint32_t total)
{
    host = MIN(host, covered);
    widget_reach(line, width, host, covered - host, total - MIN(covered, total), total);
}

void widget_gauge(Line *line, int width, double fraction)
{
    int filled = (int)ceil(CLAMP(fraction, 0, 1) * width);
    line_repeat(line, ROLE_FRONTIER, "■", filled);
    line_repeat(line, ROLE_FAINT, "·", width - filled);
}

void widget_spinner(Line *line, int64_t frame)
{
    static const char frames[] = "|/-\\";
    line_add(line, ROLE_KEY, " %c ", frames[(uint64_t)frame % strlen(frames)]);
}

void widget_count(Line *line, Style style, double count)
{
    g_autofree char *text = quantity_format_count(count);
    line_add_text(line, style, text);
}

void widget_weight(Line *line, Style style, double weight)
{
    if (weight >= 9999)
        line_add(line, style, "%.0fk", weight / 1000);
    else if (weight > 0 && weight < 0.005)
        line_add_text(line, style, "<.01");
    else if (weight < 9.995)
        line_add(line, style, "%.2f", weight);
    else if (weight < 99.95)
        line_add(line, style, "%.1f", weight);
    else
        line_add(line, style, "%.0f", weight);
}

static uint32_t blocks_at(Growth growth, double seconds)
{
    unsigned low = 0, high = growth.progress ? growth.progress->len : 0;
    while (low < high) {
        unsigned middle = (low + high) / 2;
        if (g_array_index(growth.progress, Progress, middle).seconds <= seconds)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == 0)
        return growth.host;
    return MAX(g_array_index(growth.progress, Progress, low - 1).blocks, growth.host);
}

static uint32_t blocks_in_column(Growth growth, int column, int width)
{
    if (column + 1 >= width)
        return blocks_at(growth, INFINITY);
    return blocks_at(growth, growth.seconds * (column + 1) / width);
}

void widget_sparkline(Line *line, int width, Growth growth)
{
    uint32_t gained = blocks_at(growth, INFINITY) - growth.host;
    for (int x = 0; x < width && growth.seconds > 0; x++) {
        uint32_t so_far = blocks_in_column(growth, x, width) - growth.host;
        line_add_text(line, so_far ? ROLE_GAINED : ROLE_FAINT,
                      levels[1 + share_of(EIGHTHS - 1, so_far, gained)]);
    }
}

static void chart_columns(Area plot, Growth growth)
{
    uint32_t gained = blocks_at(growth, INFINITY) - growth.host;
    for (int x = 0; x < plot.width; x++) {
        uint32_t so_far = blocks_in_column(growth, x, plot.width) - growth.host;
        int height = share_of(plot.height * EIGHTHS, so_far, gained);
        for (int y = 0; y < plot.height; y++)
            area_text(plot, x, plot.height - 1 - y, ROLE_GAINED,
                      levels[CLAMP(height - y * EIGHTHS, 0, EIGHTHS)]);
    }
}

static void chart_label(Area axis, int y, Style style, const char *prefix, uint32_t blocks)
{
    g_autoptr(Line) label = line_add(line_new(), style, "%s%u", prefix, blocks);
    line_add_text(label, ROLE_FAINT, " ┤");
    area_line(axis, axis.width - line_width(label), y, label);
}

/* The scale begins at the host's own coverage, which is the bottom row: gains are often a small
 * part of the whole. */
void widget_chart(Area area, Growth growth)
{
    enum {
        AXIS = 12
    };
    uint32_t most = blocks_at(growth, INFINITY);
    int rows = 0;
    if (most > growth.host)
        rows = area.height - 2;
    if (area.height < 4 || area.width < AXIS + 8)
        return;
    Area axis = area_part(area, 0, 0, AXIS, rows + 1);
    Area plot = area_part(area, AXIS, 0, area.width - AXIS, rows);
    chart_columns(plot, growth);
    area_fill(area_part(area, AXIS, rows, plot.width, 1), ROLE_HOST, U'▓');
    area_fill(area_part(axis, AXIS - 1, 0, 1, rows), ROLE_FAINT, U'│');
    if (rows > 0)
        chart_label(axis, 0, ROLE_GAINED, "", most);
    chart_label(axis, rows, ROLE_HOST, "host ", growth.host);

    Area base = area_part(area, AXIS - 1, rows + 1, plot.width + 1, 1);
    g_autofree char *time = quantity_format_duration((int64_t)(growth.seconds * G_USEC_PER_SEC));
    g_autoptr(Line) end = line_add(line_new(), ROLE_FAINT, " %s", time);
    area_fill(base, ROLE_FAINT, U'─');
    area_text(base, 0, 0, ROLE_FAINT, "└ blocks over time ");
    area_line(base, base.width - line_width(end), 0, end);
}

void widget_rule(Area area, const Line *title, const char *place)
{
    Area row = area_row(area, 0);
    area_fill(row, ROLE_FAINT, U'─');
    int room = row.width - 4;
    if (place && (int)text_width(place) < room / 2) {
        g_autoptr(Line) right = line_add(line_new(), ROLE_PLACE, " %s ", place);
        room -= line_width(right) + 1;
        area_line(row, row.width - line_width(right) - 1, 0, right);
    }
    int width = MIN(line_width(title), room);
    if (width <= 0)
        return;
    area_fill(area_part(row, 1, 0, width + 2, 1), ROLE_TEXT, ' ');
    area_line(area_part(row, 2, 0, width, 1), 0, 0, title);
}

static void add_hex_row(Line *line, size_t per_row, const uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < per_row; i++) {
        const char *gap = i % 8 ? " " : "  ";
        if (i < count)
            line_add(line, bytes[i] ? ROLE_TEXT : ROLE_FAINT, "%s%02x", gap, bytes[i]);
        else
            line_add(line, ROLE_TEXT, "%s  ", gap);
    }
    line_add_text(line, ROLE_TEXT, "  ");
    for (size_t i = 0; i < count; i++) {
        if (g_ascii_isprint((char)bytes[i]))
            line_add(line, ROLE_LITERAL, "%c", bytes[i]);
        else
            line_add_text(line, ROLE_FAINT, ".");
    }
}

void widget_hex_dump(Page *page, int width, unsigned rows, const uint8_t *bytes, size_t size)
{
    size_t per_row = width >= 76 ? 16 : 8;
    for (size_t at = 0, row = 1; at < size; at += per_row, row++) {
        if (row == rows && size - at > per_row) {
            page_add(page, ROLE_FAINT, "  … %zu more bytes", size - at);
            return;
        }
        add_hex_row(page_add(page, ROLE_FAINT, "  %05zx", at), per_row, bytes + at,
                    MIN(per_row, size - at));
    }
}

void widget_name(Line *line, Style style, const char *name, int width)
{
    long length = g_utf8_validate(name, -1, NULL) ? g_utf8_strlen(name, -1) : 0;
    if (length <= width || width < 3) {
        line_add_text(line, style, name);
        return;
    }
    g_autofree char *start = g_utf8_substring(name, 0, (width - 1) / 2);
    line_add(line, style, "%s…%s", start, g_utf8_offset_to_pointer(name, length - width / 2));
}

/* "(…, int)" for as many of the last parameters as fit, or else "(…)" with the qualifiers. */
static char *shorten_params(const char *params, int width)
{
    if ((int)text_width(params) <= width || !strrchr(params, ')'))
        return g_strdup(params);
    int room = width - (int)text_width("(…");
    for (const char *comma = strchr(params, ','); comma; comma = strchr(comma + 1, ',')) {
        if ((int)text_width(comma) <= room)
            return g_strconcat("(…", comma, NULL);
    }
    for (const char *space = strchr(params, ' '); space; space = strchr(space + 1, ' ')) {
        if (space < strrchr(params, ')') && (int)text_width(space + 1) <= room)
            return g_strconcat("(…", space + 1, NULL);
    }
    return g_strconcat("(…", strrchr(params, ')'), NULL);
}

/* "XMLDoc…::" for as much of the class as fits, or else "…". */
static char *shorten_scope(const char *scope, int width)
{
    enum {
        FEWEST_LETTERS = 4
    };
    if ((int)text_width(scope) + (int)strlen("::") <= width)
        return g_strconcat(scope, "::", NULL);
    int letters = width - (int)text_width("…::");
    if (letters < FEWEST_LETTERS || !g_str_is_ascii(scope))
        return g_strdup("…");
    return g_strdup_printf("%.*s…::", letters, scope);
}

/* The class and the parameters share the room that the method leaves. */
static char *shorten_method(const FunctionName *name, int width)
{
    unsigned n_parts = g_strv_length(name->parts);
    const char *method = name->parts[n_parts - 1];
    int room = width - (int)text_width(method);
    if (n_parts == 1) {
        g_autofree char *params = shorten_params(name->params, room);
        return g_strconcat(method, params, NULL);
    }
    const char *class = name->parts[n_parts - 2];
    int beside_class = room - (int)(text_width(class) + strlen("::"));
    g_autofree char *params = shorten_params(name->params, MAX(beside_class, room / 2));
    g_autofree char *scope = shorten_scope(class, room - (int)text_width(params));
    /* Of overloads, some parameters tell more than the class does. */
    g_autofree char *more_params = shorten_params(name->params, room - 1);
    if (g_str_equal(scope, "…") ||
        (g_str_has_prefix(params, "(…)") && !g_str_has_prefix(more_params, "(…)")))
        return g_strconcat("…", method, more_params, NULL);
    return g_strconcat(scope, method, params, NULL);
}

void widget_function_name(Line *line, Style style, const char *name, int width)
{
    g_autoptr(FunctionName) parsed = NULL;
    if ((int)text_width(name) > width)
        parsed = function_name_parse(name);
    if (parsed && parsed->file)
        name += strlen(parsed->file) + strlen(":");
    if (!parsed || (int)text_width(name) <= width) {
        line_add_text(line, style, name);
        return;
    }
    g_autofree char *shorter = shorten_method(parsed, width);
    widget_name(line, style, shorter, width);
}

void widget_cases(Line *line, const Overlay *overlay, const Block *block)
{
    unsigned counts[STATE_COUNT] = {0}, total = 0;
    for (uint32_t i = 0; i < block->n_successors; i++) {
        const Edge *edge = &block->successors[i];
        counts[cases_edge_view(overlay, edge).state] += cases_count(edge);
        total += cases_count(edge);
    }
    line_add(line, ROLE_TEXT, "%u case%s:", total, text_plural(total));
    for (int state = STATE_COUNT; state-- > 0;) {
        const StateLook *look = look_of_state(state);
        if (counts[state])
            line_add(line, look->style, " %s %u", look->glyph, counts[state]);
    }
}

void widget_signature(Line *line, const Program *program, const Function *function)
{
    const Signature *signature = program_signature(program, function);
    if (!signature) {
        line_add_text(line, ROLE_NAME | STYLE_BOLD, function->display_name);
        return;
    }
    /* An overload's name has the types of its parameters already. */
    g_autoptr(FunctionName) name = function_name_parse(function->display_name);
    int length = (int)(strlen(function->display_name) - strlen(name->params));
    line_add(line, ROLE_NAME | STYLE_BOLD, "%.*s", MAX(length, 0), function->display_name);
    line_add_text(line, ROLE_TEXT, "(");
    size_t first = signature->n_params > 0 && !g_str_equal(function->symbol, function->name) &&
                   g_str_equal(signature->params[0].name, "this");
    for (size_t i = first; i < signature->n_params; i++) {
        const Field *param = &signature->params[i];
        const char *type = param->type->spelling;
        line_add(line, ROLE_FAINT, "%s%s%s", i > first ? ", " : "", type,
                 g_str_has_suffix(type, "*") ? "" : " ");
        line_add_text(line, ROLE_TEXT, param->name);
    }
    const char *qualifiers = strrchr(name->params, ')');
    line_add_text(line, ROLE_TEXT, qualifiers ? qualifiers : ")");
}

void widget_function_rule(Area area, const Program *program, const Function *function)
{
    g_autoptr(Line) title = line_new();
    g_autofree char *place = NULL;
    if (function) {
        g_autofree char *name = g_path_get_basename(function->file);
        widget_signature(title, program, function);
        bool roomy = line_width(title) + (int)strlen(function->file) + 16 < area.width;
        place = g_strdup_printf("%s:%u", roomy ? function->file : name, function->line);
    }
    widget_rule(area, title, place);
}

void widget_key_line(Page *page, const char *key, const char *effect)
{
    line_add(page_add(page, ROLE_KEY, "%s", key), ROLE_TEXT, " %s", effect);
}

const StateLook *look_of_state(BlockState state)
{
    static const StateLook looks[STATE_COUNT] = {
        [STATE_OUT_OF_REACH] = {"out of reach", "×", ROLE_FAINT, BORDER_DASHED},
        [STATE_REACHABLE] = {"reachable", "░", ROLE_REACHABLE, BORDER_ROUND},
        [STATE_FRONTIER] = {"frontier", "►", ROLE_FRONTIER, BORDER_DOUBLE},
        [STATE_GAINED] = {"gained", "█", ROLE_GAINED, BORDER_PLAIN},
        [STATE_HOST] = {"host", "▓", ROLE_HOST, BORDER_PLAIN},
    };
    return &looks[state];
}

const StateLook *look_of_code(BlockState state, bool is_bypassed)
{
    static const StateLook bypassed = {"by bypass only", "▒", ROLE_WARNING, BORDER_DASHED};
    return is_bypassed ? &bypassed : look_of_state(state);
}

const StateLook *look_of_check(CheckMark mark)
{
    static const StateLook looks[] = {
        [CHECK_MARK_CHECKSUM] = {"checksum", "Σ", ROLE_WARNING, BORDER_PLAIN},
        [CHECK_MARK_BYPASSED_CHECKSUM] = {"checksum, bypassed", "»", ROLE_WARNING, BORDER_PLAIN},
        [CHECK_MARK_BYPASS] = {"bypassed", "»", ROLE_WARNING, BORDER_PLAIN},
    };
    return &looks[mark];
}

Style look_of_finding(FindingState state)
{
    if (state == FINDING_OPEN)
        return ROLE_BAD | STYLE_BOLD;
    if (state == FINDING_FLAKY)
        return ROLE_WARNING;
    if (state == FINDING_FIXED)
        return ROLE_GOOD;
    return ROLE_FAINT;
}

void widget_state_legend(Line *line)
{
    for (int state = STATE_COUNT - 1; state >= 0; state--) {
        const StateLook *look = look_of_state(state);
        line_add_text(line, look->style, look->glyph);
        line_add(line, ROLE_FAINT, " %s%s", look->word, state ? "  " : "");
    }
}
