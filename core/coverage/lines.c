#include "core/coverage/lines.h"

#include <string.h>

static int compare_lines(const void *left, const void *right)
{
    const SourceLine *a = left, *b = right;
    if (a->file != b->file)
        return a->file < b->file ? -1 : 1;
    if (a->line != b->line)
        return a->line < b->line ? -1 : 1;
    return (a->block > b->block) - (a->block < b->block);
}

static void add_line(GArray *lines, SourceLine line)
{
    if (line.line)
        g_array_append_val(lines, line);
}

static void add_function(GArray *lines, const Program *program, const Function *function,
                         uint32_t file)
{
    add_line(lines, (SourceLine){file, function->line, function->first_block});
    for (uint32_t b = 0; b < function->n_blocks; b++) {
        const Block *block = program_block(program, function->first_block + b);
        for (uint32_t i = 0; i < block->n_lines; i++)
            add_line(lines, (SourceLine){file, block->lines[i], block->index});
    }
}

GArray *source_lines_list(const Program *program, const char *file)
{
    GArray *lines = g_array_new(FALSE, FALSE, sizeof(SourceLine));
    const Function *first = NULL;
    bool wanted = false;
    for (uint32_t i = 0; i < program_n_functions(program); i++) {
        const Function *function = program_function(program, i);
        if (!first || strcmp(first->file, function->file) != 0) {
            first = function;
            wanted = !file || strcmp(file, function->file) == 0;
        }
        if (wanted)
            add_function(lines, program, function, first->index);
    }
    g_array_sort(lines, compare_lines);
    return lines;
}

unsigned source_lines_next(const GArray *lines, unsigned first)
{
    const SourceLine *all = &g_array_index(lines, SourceLine, 0);
    unsigned end = first + 1;
    while (end < lines->len && all[end].file == all[first].file && all[end].line == all[first].line)
        end++;
    return end;
}
