/* Private to core/program. The labels of a switch, read from the text of its source. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char *text; /* between `case` and the colon, with single spaces */
    /* Labels that follow each other have one run. Its statements end on `last_line`. A label from
     * the body of a macro has none: all three are 0. */
    uint32_t run;
    uint32_t line, last_line;
    bool is_conditional; /* within an #if, so perhaps not compiled */
} CaseLabel;

/* Of CaseLabel, in the order of the source: those of the `nth` switch on a line, counted from 0,
 * without those of switches within it. `text` begins at line `first_line`, outside any comment.
 * Macros are looked up in `scope`: see source_constants.h. The caller frees the array. */
GArray *case_labels_read(const GPtrArray *scope, const char *text, uint32_t first_line,
                         uint32_t line, unsigned nth);
