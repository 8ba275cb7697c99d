#include "core/host/log.h"

#include "core/base/files.h"
#include "core/program/cover.h"
#include <string.h>

LogCursor log_cursor(GBytes *log)
{
    return (LogCursor){g_bytes_get_data(log, NULL), g_bytes_get_size(log)};
}

const void *log_take(LogCursor *cursor, size_t size)
{
    if (size > cursor->left || !cursor->at)
        return NULL;
    const uint8_t *taken = cursor->at;
    size_t padded = MIN(LOG_ALIGN(size), cursor->left);
    cursor->at += padded;
    cursor->left -= padded;
    return taken;
}

bool log_next(LogCursor *cursor, LogRecord *record)
{
    const LogHeader *header = log_take(cursor, sizeof *header);
    const uint8_t *body = header ? log_take(cursor, header->size) : NULL;
    if (body)
        *record = (LogRecord){(LogKind)header->kind, header->process, {body, header->size}};
    return body != NULL;
}

GArray *log_blocks_of_hits(const Program *program, const VivoHit *hits, size_t count)
{
    g_autoptr(GArray) covered = program_cover(program, hits, count);
    GArray *blocks = g_array_sized_new(false, false, sizeof(uint32_t), covered->len);
    for (unsigned i = 0; i < covered->len; i++)
        g_array_append_val(blocks, g_array_index(covered, BlockCount, i).index);
    return blocks;
}

GArray *log_blocks(const Program *program, GBytes *log)
{
    g_autoptr(GArray) hits = g_array_new(false, false, sizeof(VivoHit));
    LogCursor cursor = log_cursor(log);
    for (LogRecord record; log_next(&cursor, &record);) {
        if (record.kind == LOG_HITS)
            g_array_append_vals(hits, record.body.at, record.body.left / sizeof(VivoHit));
    }
    return log_blocks_of_hits(program, (const VivoHit *)hits->data, hits->len);
}

void log_add_comparison(GArray *comparisons, const CheckComparison *logged)
{
    g_array_append_vals(comparisons, logged, 1);
    CheckComparison *added = &g_array_index(comparisons, CheckComparison, comparisons->len - 1);
    for (size_t side = 0; side < G_N_ELEMENTS(added->sizes); side++)
        added->sizes[side] = MIN(added->sizes[side], CHECK_OPERAND_MAX);
}

const char *log_module(const char *root, const char *module)
{
    const char *relative = files_relative(root, module);
    return relative ? relative : module;
}

void log_add_indirect(GArray *calls, const Program *program, Symbolizer *symbolizer,
                      const char *root, const LogIndirect *record)
{
    const CallSite *site = program_find_call(program, record->unit, record->call);
    g_autofree char *module = g_strndup(record->module, sizeof record->module);
    /* Opening a system library, only to find no function of the program's, is slow. */
    if (!site || (g_path_is_absolute(module) && !files_relative(root, module) &&
                  !files_relative(program_root(program), module)))
        return;
    IndirectCall call = {site->block,
                         symbolizer_function(symbolizer, log_module(root, module), record->offset)};
    if (call.function != PROGRAM_NONE)
        g_array_append_val(calls, call);
}
