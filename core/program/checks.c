#include "core/program/checks.h"

#include "core/program/internal.h"

G_STATIC_ASSERT((int)MODEL_CHECK_COMPARISON == (int)CHECK_COMPARISON);

/* A row of one unit. Those with the same block, kind and place are copies of one check. */
typedef struct {
    uint32_t block;
    uint32_t kind;
    uint32_t place; /* among the block's comparisons */
    uint32_t line;
    uint32_t if_equal;
    CheckSwitch in_unit;
} CheckRow;

static void add_rows(GArray *rows, const LoadedUnit *unit)
{
    const ModelCheck *checks = unit->record->checks;
    uint32_t place = 0;
    for (uint32_t i = 0; i < record_rows(unit->record, MODEL_CHECKS); i++) {
        bool follows =
            i > 0 && checks[i - 1].block == checks[i].block && checks[i - 1].kind == checks[i].kind;
        place = follows ? place + 1 : 0;
        CheckRow row = {unit->blocks[checks[i].block],
                        checks[i].kind,
                        place,
                        checks[i].line,
                        checks[i].if_equal,
                        .in_unit = {unit->unit.id, i}};
        if (row.block != PROGRAM_NONE)
            g_array_append_val(rows, row);
    }
}

static int compare_rows(const void *left, const void *right)
{
    const CheckRow *a = left, *b = right;
    if (a->block != b->block)
        return a->block < b->block ? -1 : 1;
    if (a->kind != b->kind)
        return a->kind == MODEL_CHECK_COMPARISON ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

static EdgeKind side_if_equal(const CheckRow *row)
{
    if (row->if_equal == MODEL_TRUE)
        return EDGE_TRUE;
    return row->if_equal == MODEL_FALSE ? EDGE_FALSE : EDGE_JUMP;
}

void program_list_checks(Program *program)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(CheckRow));
    for (unsigned i = 0; i < program->units->len; i++)
        add_rows(rows, program->units->pdata[i]);
    g_array_sort(rows, compare_rows);
    program->checks = g_new(Check, rows->len + 1);
    program->check_switches = g_new(CheckSwitch, rows->len + 1);
    for (unsigned i = 0; i < rows->len; i++) {
        const CheckRow *row = &g_array_index(rows, CheckRow, i);
        program->check_switches[i] = row->in_unit;
        if (i == 0 || compare_rows(row - 1, row) != 0) {
            program->checks[program->n_checks] = (Check){
                .index = program->n_checks,
                .block = row->block,
                .line = row->line,
                .kind = (CheckKind)row->kind,
                .if_equal = side_if_equal(row),
                .switches = &program->check_switches[i],
            };
            program->n_checks++;
        }
        program->checks[program->n_checks - 1].n_switches++;
    }
}

uint32_t program_n_checks(const Program *program)
{
    return program->n_checks;
}

const Check *program_check(const Program *program, uint32_t index)
{
    return &program->checks[index];
}

const Function *program_check_function(const Program *program, const Check *check)
{
    return &program->functions[program->blocks[check->block].function];
}

static int compare_with_branch(const void *wanted, const void *element)
{
    uint32_t block = *(const uint32_t *)wanted;
    const Check *check = element;
    if (block != check->block)
        return block < check->block ? -1 : 1;
    return check->kind == CHECK_BRANCH ? 0 : 1;
}

bool program_can_force_branch(const Program *program, uint32_t block)
{
    return bsearch(&block, program->checks, program->n_checks, sizeof(Check), compare_with_branch);
}
