#include "core/program/conditions.h"

#include "core/program/internal.h"

/* A block, as a row of the unit that the program has taken its function from. */
typedef struct {
    const LoadedUnit *unit;
    uint32_t row;
} BlockRow;

static BlockRow row_of(const Program *program, uint32_t block)
{
    const Function *function = &program->functions[program->blocks[block].function];
    const FunctionCopy *copy = &program->copies[function->index];
    return (BlockRow){copy->unit, copy->row->blocks.first + block - function->first_block};
}

/* The first of a table's rows whose block is not before this one. Each row begins with that. */
static uint32_t first_row_from(const void *rows, ModelTable table, BlockRow block)
{
    uint32_t low = 0, high = record_rows(block.unit->record, table);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (*(const uint32_t *)((const char *)rows + middle * model_row_size(table)) < block.row)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const ModelCondition *program_condition(const Program *program, uint32_t block)
{
    BlockRow own = row_of(program, block);
    const ModelRecord *record = own.unit->record;
    uint32_t row = first_row_from(record->conditions, MODEL_CONDITIONS, own);
    if (row == record_rows(record, MODEL_CONDITIONS) || record->conditions[row].block != own.row)
        return NULL;
    return &record->conditions[row];
}

static Origin origin_of_row(const Program *program, const LoadedUnit *unit, const ModelOrigin *row)
{
    Origin origin = {.use = row->use,
                     .kind = row->kind,
                     .is_changed = row->is_changed,
                     .name = unit->record->text + row->name,
                     .number = row->number,
                     .argument = row->argument};
    if (row->kind != FROM_CALL && row->use != USE_PASSED)
        return origin;
    uint32_t call = unit->calls[row->kind == FROM_CALL ? row->number : row->call];
    if (call == PROGRAM_NONE)
        origin.kind = FROM_ELSEWHERE;
    else
        origin.call = &program->calls[call];
    return origin;
}

GArray *program_origins(const Program *program, uint32_t block, OriginUse use)
{
    BlockRow own = row_of(program, block);
    const ModelRecord *record = own.unit->record;
    GArray *origins = g_array_new(false, false, sizeof(Origin));
    for (uint32_t i = first_row_from(record->origins, MODEL_ORIGINS, own);
         i < record_rows(record, MODEL_ORIGINS) && record->origins[i].block == own.row; i++) {
        Origin origin = origin_of_row(program, own.unit, &record->origins[i]);
        if (origin.use == use)
            g_array_append_val(origins, origin);
    }
    return origins;
}

GArray *program_writes(const Program *program, const char *name, uint32_t offset)
{
    GArray *writes = g_array_new(false, false, sizeof(Write));
    for (unsigned i = 0; i < program->units->len; i++) {
        const LoadedUnit *unit = program->units->pdata[i];
        for (uint32_t j = 0; j < record_rows(unit->record, MODEL_WRITES); j++) {
            const ModelWrite *row = &unit->record->writes[j];
            if (row->offset != offset || !g_str_equal(unit->record->text + row->name, name))
                continue;
            Write write = {unit->blocks[row->block], row->kind, row->value};
            if (write.block != PROGRAM_NONE)
                g_array_append_val(writes, write);
        }
    }
    return writes;
}

EdgeKind condition_side_for(const ModelCondition *condition, uint64_t value)
{
    uint64_t left = value & condition->mask, right = condition->constant;
    if (condition->type != OPERANDS_ARE_SIGNED && condition->bits > 0 && condition->bits < 64)
        left &= UINT64_MAX >> (64 - condition->bits);
    int order = (left > right) - (left < right);
    if (condition->type == OPERANDS_ARE_SIGNED)
        order = ((int64_t)left > (int64_t)right) - ((int64_t)left < (int64_t)right);
    const bool holds[RELATION_COUNT] = {
        [RELATION_EQUAL] = (order == 0),  [RELATION_UNEQUAL] = (order != 0),
        [RELATION_LESS] = (order < 0),    [RELATION_AT_LEAST] = (order >= 0),
        [RELATION_GREATER] = (order > 0), [RELATION_AT_MOST] = (order <= 0),
    };
    return holds[condition->relation] ? EDGE_TRUE : EDGE_FALSE;
}
