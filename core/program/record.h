/* Reads the records of a model section (plugins/wire/model.h), trusting nothing in them. */
#pragma once

#include "plugins/wire/model.h"

#include <stdbool.h>

#define RECORD_MAX_SIZE ((size_t)256 << 20)
#define RECORD_MAX_NAME ((size_t)64 << 10) /* of a function, a symbol or a file */

/* A record in which every index, span and text is within its bounds. */
typedef struct {
    const ModelHeader *header;
    const ModelFunction *functions;
    const ModelBlock *blocks;
    const ModelEdge *edges;
    const ModelCall *calls;
    const ModelCounter *counters;
    const ModelConstant *constants;
    const ModelCheck *checks;
    const int64_t *cases;
    const uint32_t *numbers;
    const char *text;
    const ModelCondition *conditions;
    const ModelOrigin *origins;
    const ModelWrite *writes;
} ModelRecord;

/* Finds the record at or after `*offset`, and moves the offset past it. It returns false at the
 * section's end, and then sets `error` if that came too early or was no record. */
bool record_next(GBytes *section, size_t *offset, const void **start, size_t *size, uint64_t *id,
                 GError **error);

/* Checks a copy of what record_next() found. */
ModelRecord *record_new(const void *start, size_t size, GError **error);
void record_free(ModelRecord *record);

static inline uint32_t record_rows(const ModelRecord *record, ModelTable table)
{
    return record->header->rows[table];
}

/* The string that an entry of MODEL_NUMBERS names, in a span of texts. */
static inline const char *record_listed_text(const ModelRecord *record, ModelSpan span,
                                             uint32_t index)
{
    return record->text + record->numbers[span.first + index];
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ModelRecord, record_free)
