#include "core/program/fuzzing_mode.h"

#include <string.h>

#include "core/program/internal.h"

/* Sorted, and borrowed from the program. */
static GList *list_library_files(const Program *program)
{
    g_autoptr(GHashTable) files = g_hash_table_new(g_str_hash, g_str_equal);
    for (unsigned i = 0; i < program->units->len; i++) {
        const LoadedUnit *unit = program->units->pdata[i];
        if (!unit->unit.is_library)
            continue;
        g_hash_table_add(files, (char *)unit->unit.file);
        ModelSpan headers = unit->record->header->headers;
        for (uint32_t j = 0; j < headers.count; j++)
            g_hash_table_add(files, (char *)record_listed_text(unit->record, headers, j));
    }
    return g_list_sort(g_hash_table_get_keys(files), (GCompareFunc)strcmp);
}

static unsigned line_at(const char *text, int offset)
{
    unsigned line = 1;
    for (int i = 0; i < offset; i++)
        line += text[i] == '\n';
    return line;
}

char *fuzzing_mode_find(const Program *program, unsigned *count)
{
    g_autoptr(GRegex) directive =
        g_regex_new("#[ \\t]*(?:el)?if(?:[^\\n]|\\\\\\r?\\n)*?\\b" FUZZING_MODE_MACRO "\\b",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GList) files = list_library_files(program);
    char *first = NULL;
    *count = 0;
    for (const GList *file = files; file; file = file->next) {
        g_autofree char *text = program_read_source(program, file->data);
        if (!strstr(text, FUZZING_MODE_MACRO))
            continue;
        g_autoptr(GMatchInfo) match = NULL;
        int start;
        for (g_regex_match(directive, text, 0, &match);
             g_match_info_matches(match) && g_match_info_fetch_pos(match, 0, &start, NULL);
             g_match_info_next(match, NULL)) {
            if (++*count == 1)
                first = g_strdup_printf("%s:%u", (const char *)file->data, line_at(text, start));
        }
    }
    return first;
}
