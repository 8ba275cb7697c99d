/* Small pictures of numbers, and the look of things that several views show. */
#pragma once

#include "core/coverage/overlay.h"
#include "core/findings/record/finding.h"
#include "core/store/corpus.h"
#include "views/draw/grid.h"

/* A bar of what the host covers, what was gained and the rest of `total`, then a percentage. */
void widget_coverage(Line *line, int width, uint32_t host, uint32_t covered, uint32_t total);

/* The same with a fourth part, for what is out of reach. */
void widget_reach(Line *line, int width, uint32_t host, uint32_t gained, uint32_t reachable,
                  uint32_t total);

/* A fraction from 0 to 1. */
void widget_gauge(Line *line, int width, double fraction);
void widget_percent(Line *line, Style style, double fraction);

/* A sign of work between two spaces, which turns as `frame` grows. */
enum {
    SPINNER_FRAME_US = 125000
};
void widget_spinner(Line *line, int64_t frame);

/* "783" or "48.2k". */
void widget_count(Line *line, Style style, double count);

/* A weight, in at most four columns. */
void widget_weight(Line *line, Style style, double weight);

/* Coverage over `seconds` of fuzzing, from an array of Progress and the host's own blocks. */
typedef struct {
    const GArray *progress; /* may be NULL */
    double seconds;
    uint32_t host;
} Growth;

void widget_sparkline(Line *line, int width, Growth growth);
void widget_chart(Area area, Growth growth);

/* A line across the top row, with a title on the left and a place, or NULL, on the right. */
void widget_rule(Area area, const Line *title, const char *place);

/* Offset, hexadecimal and text, for as many bytes as fit in `rows` lines (0: all). */
void widget_hex_dump(Page *page, int width, unsigned rows, const uint8_t *bytes, size_t size);

/* A name, cut in the middle if it is wider than `width`: related names differ at either end. */
void widget_name(Line *line, Style style, const char *name, int width);

/* The same for a function's name, but it first does without the file and the outer scopes, and then
 * without the first parameters and the end of the class. */
void widget_function_name(Line *line, Style style, const char *name, int width);

/* How many cases a switch has, and how many of them are in each state. */
void widget_cases(Line *line, const Overlay *overlay, const Block *block);

/* "name(type parameter, ...)". */
void widget_signature(Line *line, const Program *program, const Function *function);

/* A rule with the function's signature and place. `function` may be NULL. */
void widget_function_rule(Area area, const Program *program, const Function *function);

/* Adds a line that tells what a key does. */
void widget_key_line(Page *page, const char *key, const char *effect);

typedef struct {
    const char *word;
    const char *glyph;
    Style style;
    Border border;
} StateLook;

const StateLook *look_of_state(BlockState state);

/* The same, but code that runs only while a check is forced has a look of its own. */
const StateLook *look_of_code(BlockState state, bool is_bypassed);

/* For any but CHECK_MARK_NONE. */
const StateLook *look_of_check(CheckMark mark);

Style look_of_finding(FindingState state);

/* Each state's glyph and word. */
void widget_state_legend(Line *line);
