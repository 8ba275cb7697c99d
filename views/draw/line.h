/* Styled text that is not yet on a grid: lines, and pages of them. All text is escaped as it is
 * added, so a line's width is what it will fill. */
#pragma once

#include "views/draw/style.h"

#include <glib.h>
#include <stdbool.h>

typedef struct {
    unsigned end; /* offset in the text */
    Style style;
} LineRun;

/* A place in the source that a line leads to. */
typedef struct {
    char *function; /* or NULL */
    char *file;     /* NULL if the line leads nowhere */
    unsigned line;
} SourceLink;

typedef struct {
    GString *text;
    GArray *runs; /* of LineRun */
    SourceLink link;
} Line;

Line *line_new(void);
void line_free(Line *line);

/* Each returns `line`. */
Line *line_add(Line *line, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);
Line *line_add_text(Line *line, Style style, const char *text);
Line *line_repeat(Line *line, Style style, const char *text, int count);
Line *line_append(Line *line, const Line *more);

/* Adds the text of `whole` between two byte offsets. */
void line_append_part(Line *line, const Line *whole, size_t from, size_t to);

/* Adds spaces until the line is `width` columns wide. */
Line *line_pad(Line *line, int width);

/* Pads it likewise, or cuts it to that width with an ellipsis: for a column within a line. */
Line *line_fit(Line *line, int width);

void line_link(Line *line, const char *function, const char *file, unsigned number);
int line_width(const Line *line);

/* An array of Line. */
typedef GPtrArray Page;

Page *page_new(void);

/* Each appends a line and lends it. */
Line *page_line(Page *page);
Line *page_add(Page *page, Style style, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Appends text of any number of lines, each after `indent` spaces, with tabs expanded. With a
 * positive `width`, longer lines are broken between words. */
void page_add_text(Page *page, Style style, int indent, int width, const char *text);

/* Appends a copy of a line, broken between words to fit `width` but into at most `rows` lines. */
void page_add_folded(Page *page, const Line *line, int width, int rows);

/* A new string in which tabs have become spaces, up to the next multiple of four. */
char *line_expand_tabs(const char *text);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Line, line_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Page, g_ptr_array_unref)
