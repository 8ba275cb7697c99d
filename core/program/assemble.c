/* Chooses one copy of each function, lays those out under dense indices, and maps every unit's
 * rows onto them. */
#include "core/program/internal.h"

G_STATIC_ASSERT((int)MODEL_UNREACHABLE == (int)BLOCK_UNREACHABLE);
G_STATIC_ASSERT((int)MODEL_EXCEPTION == (int)EDGE_EXCEPTION);
G_STATIC_ASSERT(MODEL_NONE == PROGRAM_NONE);

static bool is_better_copy(const ModelFunction *copy, const ModelFunction *best)
{
    if (!copy->exempt != !best->exempt)
        return !copy->exempt;
    return copy->blocks.count > best->blocks.count;
}

static int compare_copies(const void *left, const void *right)
{
    const FunctionCopy *a = left, *b = right;
    int order = strcmp(a->unit->record->text + a->row->file, b->unit->record->text + b->row->file);
    if (order == 0)
        order = (a->row->line > b->row->line) - (a->row->line < b->row->line);
    if (order)
        return order;
    return strcmp(a->symbol, b->symbol);
}

static void choose_copies(Program *program)
{
    GArray *copies = g_array_new(FALSE, FALSE, sizeof(FunctionCopy));
    g_autoptr(GHashTable) positions = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (unsigned i = 0; i < program->units->len; i++) {
        const LoadedUnit *unit = program->units->pdata[i];
        for (uint32_t j = 0; j < record_rows(unit->record, MODEL_FUNCTIONS); j++) {
            const ModelFunction *row = &unit->record->functions[j];
            FunctionCopy chosen = {unit, row, unit->record->text + row->symbol, NULL};
            unsigned position = GPOINTER_TO_UINT(g_hash_table_lookup(positions, &row->id));
            if (position == 0) {
                g_array_append_val(copies, chosen);
                g_hash_table_insert(positions, (void *)&row->id, GUINT_TO_POINTER(copies->len));
            } else if (is_better_copy(row, g_array_index(copies, FunctionCopy, position - 1).row)) {
                g_array_index(copies, FunctionCopy, position - 1) = chosen;
            }
        }
    }
    g_array_sort(copies, compare_copies);
    program->n_functions = copies->len;
    program->copies = (FunctionCopy *)g_array_free(copies, FALSE);
}

static void allocate(Program *program)
{
    size_t n_blocks = 0, n_edges = 0, n_calls = 0, n_constants = 0;
    for (uint32_t i = 0; i < program->n_functions; i++) {
        const ModelFunction *row = program->copies[i].row;
        const ModelBlock *first = &program->copies[i].unit->record->blocks[row->blocks.first];
        const ModelBlock *last = first + row->blocks.count - 1;
        n_blocks += row->blocks.count;
        n_edges += last->edges.first + last->edges.count - first->edges.first;
        n_calls += last->calls.first + last->calls.count - first->calls.first;
        n_constants += row->constants.count;
    }
    /* One more of each, so that an empty span has an address. */
    program->functions = g_new0(Function, program->n_functions + 1);
    program->blocks = g_new(Block, n_blocks + 1);
    program->edges = g_new(Edge, n_edges + 1);
    program->calls = g_new(CallSite, n_calls + 1);
    program->constants = g_new(Constant, n_constants + 1);
}

static void add_constant(Program *program, const ModelRecord *record, const ModelConstant *row)
{
    Constant constant = {.bytes = (const uint8_t *)record->text + row->bytes.first,
                         .size = row->bytes.count,
                         .is_integer = model_constant_is_integer(row->kind),
                         .is_in_table = row->kind == MODEL_CONSTANT_WORD,
                         .is_bound = row->kind == MODEL_CONSTANT_BOUND,
                         .is_default = row->kind == MODEL_CONSTANT_DEFAULT,
                         .is_bit = row->kind == MODEL_CONSTANT_BIT,
                         .param = row->param};
    if (constant.is_integer) {
        bool is_negative = constant.bytes[constant.size - 1] & 0x80;
        constant.value = is_negative ? -1 : 0;
        memcpy(&constant.value, constant.bytes, constant.size);
    }
    program->constants[program->n_constants++] = constant;
}

static void add_block(Program *program, const Function *function, const FunctionCopy *chosen,
                      const ModelBlock *row)
{
    const ModelRecord *record = chosen->unit->record;
    uint32_t index = program->n_blocks++;
    program->blocks[index] = (Block){
        .index = index,
        .function = function->index,
        .end = row->end,
        .line = row->line,
        .end_line = row->end_line,
        .lines = record->numbers + row->lines.first,
        .n_lines = row->lines.count,
        .successors = program->edges + program->n_edges,
        .n_successors = row->edges.count,
        .calls = program->calls + program->n_calls,
        .n_calls = row->calls.count,
    };
    for (uint32_t i = 0; i < row->edges.count; i++, program->n_edges++) {
        const ModelEdge *edge = &record->edges[row->edges.first + i];
        program->edges[program->n_edges] = (Edge){
            .index = program->n_edges,
            .from = index,
            .to = function->first_block + edge->to - chosen->row->blocks.first,
            .kind = edge->kind,
            .cases = record->cases + edge->cases.first,
            .n_cases = edge->cases.count,
        };
    }
    for (uint32_t i = 0; i < row->calls.count; i++, program->n_calls++) {
        const ModelCall *call = &record->calls[row->calls.first + i];
        program->calls[program->n_calls] = (CallSite){
            .index = program->n_calls,
            .block = index,
            .callee = PROGRAM_NONE,
            .line = call->line,
        };
        CallSite *site = &program->calls[program->n_calls];
        if (call->callee != MODEL_NONE)
            site->callee = chosen->unit->functions[call->callee];
        if (call->symbol)
            site->name = record->text + call->symbol;
    }
}

static void add_function(Program *program, uint32_t index)
{
    const FunctionCopy *chosen = &program->copies[index];
    const ModelRecord *record = chosen->unit->record;
    const ModelFunction *row = chosen->row;
    Function *function = &program->functions[index];
    *function = (Function){
        .index = index,
        .id = row->id,
        .name = record->text + row->name,
        .symbol = chosen->symbol,
        .file = record->text + row->file,
        .line = row->line,
        .last_line = row->last_line,
        .exempt = row->exempt ? record->text + row->exempt : NULL,
        .unit = chosen->unit->unit.id,
        .is_static = true,
        .is_hidden = row->flags & MODEL_HIDDEN,
        .n_dereferences = row->n_dereferences,
        .n_memory_calls = row->n_memory_calls,
    };
    g_hash_table_insert(program->functions_by_id, &function->id, function);
}

static void add_body(Program *program, Function *function)
{
    const FunctionCopy *chosen = &program->copies[function->index];
    const ModelRecord *record = chosen->unit->record;
    const ModelFunction *row = chosen->row;
    function->first_block = program->n_blocks;
    function->n_blocks = row->blocks.count;
    function->constants = program->constants + program->n_constants;
    function->n_constants = row->constants.count;
    for (uint32_t i = 0; i < row->blocks.count; i++)
        add_block(program, function, chosen, &record->blocks[row->blocks.first + i]);
    for (uint32_t i = 0; i < row->constants.count; i++)
        add_constant(program, record, &record->constants[row->constants.first + i]);
}

static uint32_t *new_map(const LoadedUnit *unit, ModelTable table)
{
    size_t size = (record_rows(unit->record, table) + (size_t)1) * sizeof(uint32_t);
    return memset(g_malloc(size), 0xff, size);
}

static void map_functions(Program *program, LoadedUnit *unit)
{
    unit->functions = new_map(unit, MODEL_FUNCTIONS);
    for (uint32_t i = 0; i < record_rows(unit->record, MODEL_FUNCTIONS); i++) {
        const ModelFunction *row = &unit->record->functions[i];
        Function *function = g_hash_table_lookup(program->functions_by_id, &row->id);
        unit->functions[i] = function->index;
        function->is_static &= (row->flags & MODEL_STATIC) != 0;
        function->is_hidden &= (row->flags & (MODEL_HIDDEN | MODEL_STATIC)) != 0;
        function->is_address_taken |= (row->flags & MODEL_ADDRESS_TAKEN) != 0;
    }
}

static void map_block(LoadedUnit *unit, uint32_t local, const Block *block)
{
    const ModelBlock *row = &unit->record->blocks[local];
    unit->blocks[local] = block->index;

    for (uint32_t i = 0; row->calls.count == block->n_calls && i < row->calls.count; i++)
        unit->calls[row->calls.first + i] = block->calls[i].index;
}

/* For each line, the function's first block on it; and for each block, the next on its line. The
 * entry is left out. */
typedef struct {
    GHashTable *first;
    const Block **next;
} BlocksByLine;

static void blocks_by_line_free(void *data)
{
    BlocksByLine *lines = data;
    g_hash_table_unref(lines->first);
    g_free(lines->next);
    g_free(lines);
}

/* Made once for a function, which may be large and have many small copies. */
static const BlocksByLine *blocks_by_line(GHashTable *made, const Block *blocks, uint32_t n_blocks)
{
    BlocksByLine *lines = g_hash_table_lookup(made, blocks);
    if (lines)
        return lines;
    lines = g_new(BlocksByLine, 1);
    *lines = (BlocksByLine){g_hash_table_new(NULL, NULL), g_new0(const Block *, n_blocks)};
    for (uint32_t i = n_blocks - 1; i > 0; i--) {
        lines->next[i] = g_hash_table_lookup(lines->first, GUINT_TO_POINTER(blocks[i].line));
        g_hash_table_insert(lines->first, GUINT_TO_POINTER(blocks[i].line), (void *)&blocks[i]);
    }
    g_hash_table_insert(made, (void *)blocks, lines);
    return lines;
}

/* Macros can give copies of a function different bodies. Blocks that start on the same line are
 * then paired off in order. */
static void map_by_line(LoadedUnit *unit, const ModelFunction *row, const Block *blocks,
                        const BlocksByLine *lines)
{
    g_autoptr(GHashTable) last_on_line = g_hash_table_new(NULL, NULL);
    map_block(unit, row->blocks.first, blocks);
    for (uint32_t local = row->blocks.first + 1; local < row->blocks.first + row->blocks.count;
         local++) {
        void *line = GUINT_TO_POINTER(unit->record->blocks[local].line);
        const Block *last = g_hash_table_lookup(last_on_line, line);
        const Block *match;
        if (last)
            match = lines->next[last - blocks];
        else
            match = g_hash_table_lookup(lines->first, line);
        if (match) {
            map_block(unit, local, match);
            g_hash_table_insert(last_on_line, line, (void *)match);
        }
    }
}

static void map_bodies(const Program *program, LoadedUnit *unit, GHashTable *by_line)
{
    unit->blocks = new_map(unit, MODEL_BLOCKS);

    unit->calls = new_map(unit, MODEL_CALLS);
    for (uint32_t i = 0; i < record_rows(unit->record, MODEL_FUNCTIONS); i++) {
        const ModelFunction *row = &unit->record->functions[i];
        const Function *function = &program->functions[unit->functions[i]];
        const Block *blocks = &program->blocks[function->first_block];
        bool same = row->blocks.count == function->n_blocks;
        for (uint32_t j = 0; same && j < row->blocks.count; j++)
            same = unit->record->blocks[row->blocks.first + j].line == blocks[j].line;
        for (uint32_t j = 0; same && j < row->blocks.count; j++)
            map_block(unit, row->blocks.first + j, &blocks[j]);
        if (!same)
            map_by_line(unit, row, blocks, blocks_by_line(by_line, blocks, function->n_blocks));
    }
}

/* A block that jumps passes its count on. An endless loop has no counter, so each cycle is cut. */
static void find_jump_targets(LoadedUnit *unit)
{
    const ModelRecord *record = unit->record;
    unit->jump_targets = new_map(unit, MODEL_BLOCKS);
    g_autofree uint32_t *reached_from = new_map(unit, MODEL_BLOCKS);
    for (uint32_t start = 0; start < record_rows(record, MODEL_BLOCKS); start++) {
        for (uint32_t at = start; reached_from[at] == PROGRAM_NONE;) {
            const ModelBlock *block = &record->blocks[at];
            reached_from[at] = start;
            uint32_t next = at;
            if (block->end == MODEL_JUMPS)
                next = record->edges[block->edges.first].to;
            if (reached_from[next] != start && !record->blocks[next].counted) {
                unit->jump_targets[at] = next;
                at = next;
            }
        }
    }
}

void program_assemble(Program *program)
{
    choose_copies(program);
    allocate(program);
    for (uint32_t i = 0; i < program->n_functions; i++)
        add_function(program, i);
    for (unsigned i = 0; i < program->units->len; i++)
        map_functions(program, program->units->pdata[i]);
    for (uint32_t i = 0; i < program->n_functions; i++)
        add_body(program, &program->functions[i]);
    g_autoptr(GHashTable) by_line = g_hash_table_new_full(NULL, NULL, NULL, blocks_by_line_free);
    for (unsigned i = 0; i < program->units->len; i++) {
        map_bodies(program, program->units->pdata[i], by_line);
        find_jump_targets(program->units->pdata[i]);
    }
}
