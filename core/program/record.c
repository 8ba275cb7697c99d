#include "core/program/record.h"

#include "core/base/error.h"

/* The rows that the spans seen so far have taken. No table gives more than it has, which keeps the
 * work on a record in proportion to its size. */
typedef struct {
    const ModelRecord *record;
    uint64_t taken[MODEL_N_TABLES];
    bool name_too_long;
} RecordCheck;

static bool damaged(GError **error, const char *part)
{
    return error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "its program model is damaged (%s); delete the file and build again", part);
}

/* What an older one lacks is zero. */
static ModelHeader read_header(const void *start, size_t size)
{
    ModelHeader header = {0};
    memcpy(&header, start, MIN(sizeof header, size));
    size_t used = model_header_size(header.version);
    memset((char *)&header + used, 0, sizeof header - used);
    return header;
}

bool record_next(GBytes *section, size_t *offset, const void **start, size_t *size, uint64_t *id,
                 GError **error)
{
    gsize end;
    const uint8_t *data = g_bytes_get_data(section, &end);
    while (*offset < end && data[*offset] == 0)
        ++*offset;
    if (*offset == end)
        return false;

    ModelHeader header = read_header(data + *offset, end - *offset);
    if (header.magic != MODEL_MAGIC)
        return damaged(error, "not a record");
    if (header.version < MODEL_OLDEST_VERSION || header.version > MODEL_VERSION)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "its program model has version %u, and this vivo reads version %u; build "
                         "it again with this vivo",
                         header.version, MODEL_VERSION);
    *size = model_header_size(header.version);
    for (ModelTable table = 0; table < MODEL_N_TABLES; table++)
        *size += model_padded(header.rows[table] * model_row_size(table));
    if (*size > end - *offset)
        return damaged(error, "cut short");
    if (*size > RECORD_MAX_SIZE)
        return error_set(error, VIVO_ERROR_ENVIRONMENT,
                         "the program model of one of its sources is past the limit of %zu MiB; "
                         "split that source",
                         RECORD_MAX_SIZE >> 20);
    *start = data + *offset;
    *id = header.id;
    *offset += *size;
    return true;
}

static bool is_row(const RecordCheck *check, ModelTable table, uint32_t row)
{
    return row < record_rows(check->record, table);
}

static bool is_row_or_none(const RecordCheck *check, ModelTable table, uint32_t row)
{
    return row == MODEL_NONE || is_row(check, table, row);
}

static bool take(RecordCheck *check, ModelTable table, ModelSpan span)
{
    check->taken[table] += span.count;
    return MAX((uint64_t)span.first + span.count, check->taken[table]) <=
           record_rows(check->record, table);
}

/* For the tables that their spans tile. */
static bool take_next(RecordCheck *check, ModelTable table, ModelSpan span)
{
    return span.first == check->taken[table] && take(check, table, span);
}

static bool is_text(RecordCheck *check, uint32_t offset)
{
    if (!is_row(check, MODEL_TEXT, offset))
        return false;
    size_t left = record_rows(check->record, MODEL_TEXT) - offset;
    bool ends = memchr(check->record->text + offset, 0, MIN(left, RECORD_MAX_NAME + 1));
    check->name_too_long = !ends && left > RECORD_MAX_NAME;
    return ends;
}

static bool take_texts(RecordCheck *check, ModelSpan span)
{
    bool valid = take(check, MODEL_NUMBERS, span);
    for (uint32_t i = 0; valid && i < span.count; i++)
        valid = is_text(check, check->record->numbers[span.first + i]);
    return valid;
}

static bool take_lines(RecordCheck *check, ModelSpan span)
{
    bool valid = take(check, MODEL_NUMBERS, span);
    for (uint32_t i = 1; valid && i < span.count; i++)
        valid = check->record->numbers[span.first + i - 1] < check->record->numbers[span.first + i];
    return valid;
}

static bool header_is_valid(RecordCheck *check)
{
    const ModelHeader *header = check->record->header;
    return is_text(check, header->file) && is_text(check, header->root) &&
           take_texts(check, header->headers) && take_texts(check, header->taken);
}

static bool block_is_valid(RecordCheck *check, const ModelBlock *block, ModelSpan siblings)
{
    bool valid = block->end <= MODEL_UNREACHABLE && take_lines(check, block->lines) &&
                 take_next(check, MODEL_EDGES, block->edges) &&
                 take_next(check, MODEL_CALLS, block->calls) &&
                 (block->end != MODEL_JUMPS || block->edges.count > 0);
    for (uint32_t i = 0; valid && i < block->edges.count; i++) {
        const ModelEdge *edge = &check->record->edges[block->edges.first + i];
        valid = edge->to - siblings.first < siblings.count && edge->kind <= MODEL_EXCEPTION &&
                take(check, MODEL_CASES, edge->cases);
    }
    for (uint32_t i = 0; valid && i < block->calls.count; i++) {
        const ModelCall *call = &check->record->calls[block->calls.first + i];
        valid =
            is_text(check, call->symbol) && is_row_or_none(check, MODEL_FUNCTIONS, call->callee);
    }
    return valid;
}

static bool constant_is_valid(RecordCheck *check, const ModelConstant *constant, uint32_t n_params)
{
    return take(check, MODEL_TEXT, constant->bytes) && constant->bytes.count > 0 &&
           (constant->param == MODEL_NONE || constant->param < n_params) &&
           (!model_constant_is_integer(constant->kind) || constant->bytes.count <= sizeof(int64_t));
}

static bool function_is_valid(RecordCheck *check, const ModelFunction *function)
{
    const ModelRecord *record = check->record;
    bool valid = is_text(check, function->name) && is_text(check, function->symbol) &&
                 is_text(check, function->file) && is_text(check, function->exempt) &&
                 take(check, MODEL_NUMBERS, function->params) && function->blocks.count > 0 &&
                 take_next(check, MODEL_BLOCKS, function->blocks) &&
                 take_next(check, MODEL_CONSTANTS, function->constants);
    for (uint32_t i = 0; valid && i < function->blocks.count; i++)
        valid =
            block_is_valid(check, &record->blocks[function->blocks.first + i], function->blocks);
    for (uint32_t i = 0; valid && i < function->constants.count; i++)
        valid = constant_is_valid(check, &record->constants[function->constants.first + i],
                                  function->params.count);
    return valid;
}

static bool origin_is_valid(RecordCheck *check, const ModelOrigin *origin)
{
    return origin->use < USE_COUNT && origin->kind < FROM_COUNT && is_text(check, origin->name) &&
           (origin->use != USE_PASSED || is_row(check, MODEL_CALLS, origin->call)) &&
           (origin->kind != FROM_CALL ||
            (uint64_t)origin->number < record_rows(check->record, MODEL_CALLS));
}

static bool conditions_are_valid(RecordCheck *check)
{
    const ModelRecord *record = check->record;
    bool valid = true;
    for (uint32_t i = 0; valid && i < record_rows(record, MODEL_CONDITIONS); i++) {
        const ModelCondition *condition = &record->conditions[i];
        valid = condition->relation < RELATION_COUNT && condition->type < OPERANDS_TYPE_COUNT;
    }
    for (uint32_t i = 0; valid && i < record_rows(record, MODEL_ORIGINS); i++)
        valid = origin_is_valid(check, &record->origins[i]);
    for (uint32_t i = 0; valid && i < record_rows(record, MODEL_WRITES); i++) {
        const ModelWrite *write = &record->writes[i];
        valid = is_row(check, MODEL_BLOCKS, write->block) && write->kind < WRITE_KIND_COUNT &&
                is_text(check, write->name);
    }
    return valid;
}

static bool refuse(const RecordCheck *check, const char *part, GError **error)
{
    if (!check->name_too_long)
        return damaged(error, part);
    return error_set(error, VIVO_ERROR_ENVIRONMENT,
                     "a name in its program model is past the limit of %zu KiB; shorten it, or "
                     "leave its source out of the build",
                     RECORD_MAX_NAME >> 10);
}

static bool check_record(const ModelRecord *record, GError **error)
{
    static const ModelTable tiled[] = {MODEL_BLOCKS, MODEL_EDGES, MODEL_CALLS, MODEL_CONSTANTS};
    RecordCheck check = {.record = record};
    if (!header_is_valid(&check))
        return refuse(&check, "a header", error);
    for (uint32_t i = 0; i < record_rows(record, MODEL_FUNCTIONS); i++) {
        if (!function_is_valid(&check, &record->functions[i]))
            return refuse(&check, "a function", error);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(tiled); i++) {
        if (check.taken[tiled[i]] != record_rows(record, tiled[i]))
            return damaged(error, "rows without an owner");
    }
    for (uint32_t i = 0; i < record_rows(record, MODEL_COUNTERS); i++) {
        if (!is_row_or_none(&check, MODEL_BLOCKS, record->counters[i].block) ||
            !is_row_or_none(&check, MODEL_EDGES, record->counters[i].edge))
            return damaged(error, "a counter");
    }
    for (uint32_t i = 0; i < record_rows(record, MODEL_CHECKS); i++) {
        if (!is_row(&check, MODEL_BLOCKS, record->checks[i].block) ||
            record->checks[i].kind > MODEL_CHECK_COMPARISON)
            return damaged(error, "a check");
    }
    return conditions_are_valid(&check) || refuse(&check, "a condition", error);
}

ModelRecord *record_new(const void *start, size_t size, GError **error)
{
    ModelHeader stored = read_header(start, size);
    size_t header_size = model_header_size(stored.version);
    ModelHeader *header = g_malloc(sizeof stored + size - header_size);
    *header = stored;
    memcpy(header + 1, (const char *)start + header_size, size - header_size);
    const void *tables[MODEL_N_TABLES];
    const char *at = (const char *)(header + 1);
    for (ModelTable table = 0; table < MODEL_N_TABLES; table++) {
        tables[table] = at;
        at += model_padded(header->rows[table] * model_row_size(table));
    }
    g_autoptr(ModelRecord) record = g_new(ModelRecord, 1);
    *record = (ModelRecord){header,
                            tables[MODEL_FUNCTIONS],
                            tables[MODEL_BLOCKS],
                            tables[MODEL_EDGES],
                            tables[MODEL_CALLS],
                            tables[MODEL_COUNTERS],
                            tables[MODEL_CONSTANTS],
                            tables[MODEL_CHECKS],
                            tables[MODEL_CASES],
                            tables[MODEL_NUMBERS],
                            tables[MODEL_TEXT],
                            tables[MODEL_CONDITIONS],
                            tables[MODEL_ORIGINS],
                            tables[MODEL_WRITES]};
    if (!check_record(record, error))
        return NULL;
    return g_steal_pointer(&record);
}

void record_free(ModelRecord *record)
{
    g_free((void *)record->header);
    g_free(record);
}
