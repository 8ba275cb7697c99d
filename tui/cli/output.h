/* Results on standard output. Everything here escapes foreign text and first clears the progress
 * line, so commands print through it rather than with printf(). */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Prints the text and a newline. Newlines and tabs in it are kept. */
void output_line(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Prints the value and releases it. */
void output_json(json_t *value);

/* A JSON string from any bytes (those that are not UTF-8 are replaced); null for NULL. */
json_t *output_json_text(const char *text);

/* An array of such strings, from a list that ends in NULL. */
json_t *output_json_texts(char *const *texts);

/* Rows in aligned columns. */
typedef struct Table Table;

/* One heading a column, then NULL. A heading that begins with '>' aligns its column right. If all
 * headings are empty, no heading line is printed. */
Table *table_new(const char *heading, ...) G_GNUC_NULL_TERMINATED;
void table_free(Table *table);

/* Fills the next cell. A row ends when it has as many cells as there are columns. */
void table_cell(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Leaves the rest of a row that has been begun empty. */
void table_end_row(Table *table);

void table_print(const Table *table);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)
