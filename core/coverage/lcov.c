#include "core/coverage/lcov.h"

#include "core/base/files.h"
#include "core/coverage/lines.h"

#include <string.h>

static uint32_t block_count(const Overlay *overlay, uint32_t block)
{
    const BlockView *view = overlay_block(overlay, block);
    if (view->state < STATE_GAINED || view->is_bypassed)
        return 0;
    return view->seeds + (view->state == STATE_HOST);
}

/* NULL if there is no such file, or the format cannot hold its name. */
static char *locate_source(const Program *program, const char *file, const char *source_root)
{
    g_autofree char *built = g_canonicalize_filename(file, program_root(program));
    g_autofree char *own = g_canonicalize_filename(file, source_root);
    const char *path = files_equal(built, own) ? own : built;
    if (strpbrk(path, "\r\n") || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return NULL;
    return g_strdup(path);
}

/* A comma would end the name. */
static char *function_label(const Function *function)
{
    return g_strdelimit(g_strdup(function->qualified_name), ",\r\n", '_');
}

static void write_functions(GString *text, const Overlay *overlay, uint32_t first)
{
    const Program *program = overlay_program(overlay);
    const char *file = program_function(program, first)->file;
    g_autoptr(GString) counts = g_string_new(NULL);
    unsigned found = 0, hit = 0;
    for (uint32_t i = first; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        if (strcmp(function->file, file) != 0)
            break;
        g_autofree char *label = function_label(function);
        uint32_t count = block_count(overlay, function->first_block);
        g_string_append_printf(text, "FN:%u,%s\n", function->line, label);
        g_string_append_printf(counts, "FNDA:%u,%s\n", count, label);
        found++;
        hit += count > 0;
    }
    g_string_append_printf(text, "%sFNF:%u\nFNH:%u\n", counts->str, found, hit);
}

static void write_lines(GString *text, const Overlay *overlay, const GArray *lines, unsigned first,
                        unsigned end)
{
    unsigned found = 0, hit = 0;
    while (first < end) {
        uint32_t line = g_array_index(lines, SourceLine, first).line, count = 0;
        for (unsigned next = source_lines_next(lines, first); first < next; first++)
            count = MAX(count, block_count(overlay, g_array_index(lines, SourceLine, first).block));
        g_string_append_printf(text, "DA:%u,%u\n", line, count);
        found++;
        hit += count > 0;
    }
    g_string_append_printf(text, "LF:%u\nLH:%u\n", found, hit);
}

char *lcov_format(const Overlay *overlay, const char *source_root)
{
    const Program *program = overlay_program(overlay);
    g_autoptr(GArray) lines = source_lines_list(program, NULL);
    GString *text = g_string_new(NULL);
    for (unsigned first = 0, end; first < lines->len; first = end) {
        uint32_t file = g_array_index(lines, SourceLine, first).file;
        for (end = first; end < lines->len; end++)
            if (g_array_index(lines, SourceLine, end).file != file)
                break;
        g_autofree char *path =
            locate_source(program, program_function(program, file)->file, source_root);
        if (!path)
            continue;
        g_string_append_printf(text, "TN:\nSF:%s\n", path);
        write_functions(text, overlay, file);
        write_lines(text, overlay, lines, first, end);
        g_string_append(text, "end_of_record\n");
    }
    return g_string_free(text, FALSE);
}
