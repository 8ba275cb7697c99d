#include "tui/cli/output.h"

#include <stdio.h>

#include "core/base/text.h"
#include "tui/cli/progress.h"

struct Table {
    GPtrArray *cells; /* escaped, row after row, the headings first */
    GArray *right;    /* a bool for each column */
    bool headed;
};

void output_line(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_autofree char *safe = text_escape_lines(text);
    progress_clear();
    puts(safe);
    fflush(stdout);
}

void output_json(json_t *value)
{
    progress_clear();
    json_dumpf(value, stdout,
               JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    putchar('\n');
    json_decref(value);
}

json_t *output_json_text(const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    return valid ? json_string(valid) : json_null();
}

json_t *output_json_texts(char *const *texts)
{
    json_t *array = json_array();
    for (; *texts; texts++)
        json_array_append_new(array, output_json_text(*texts));
    return array;
}

Table *table_new(const char *heading, ...)
{
    Table *table = g_new0(Table, 1);
    table->cells = g_ptr_array_new_with_free_func(g_free);
    table->right = g_array_new(false, false, sizeof(bool));
    va_list args;
    va_start(args, heading);
    for (; heading; heading = va_arg(args, const char *)) {
        bool right = *heading == '>';
        g_array_append_val(table->right, right);
        g_ptr_array_add(table->cells, text_escape(heading + right));
        table->headed |= heading[right] != '\0';
    }
    va_end(args);
    return table;
}

void table_free(Table *table)
{
    if (!table)
        return;
    g_ptr_array_unref(table->cells);
    g_array_unref(table->right);
    g_free(table);
}

void table_cell(Table *table, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);
    g_ptr_array_add(table->cells, text_escape(text));
}

void table_end_row(Table *table)
{
    while (table->cells->len % table->right->len != 0)
        g_ptr_array_add(table->cells, g_strdup(""));
}

static void print_row(const Table *table, guint first, const size_t *widths)
{
    g_autoptr(GString) row = g_string_new(NULL);
    for (guint i = 0; i < table->right->len && first + i < table->cells->len; i++) {
        const char *cell = table->cells->pdata[first + i];
        int padding = (int)(widths[i] - text_width(cell));
        int before = g_array_index(table->right, bool, i) ? padding : 0;
        g_string_append_printf(row, "%*s%s%*s  ", before, "", cell, padding - before, "");
    }
    puts(g_strchomp(row->str));
}

void table_print(const Table *table)
{
    guint columns = table->right->len;
    g_autofree size_t *widths = g_new0(size_t, columns);
    for (guint i = 0; i < table->cells->len; i++) {
        size_t width = text_width(table->cells->pdata[i]);
        widths[i % columns] = MAX(widths[i % columns], width);
    }
    progress_clear();
    for (guint first = table->headed ? 0 : columns; first < table->cells->len; first += columns)
        print_row(table, first, widths);
    fflush(stdout);
}
