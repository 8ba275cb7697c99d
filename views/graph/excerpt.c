#include "views/graph/excerpt.h"

#include "core/base/text.h"

#include <string.h>

enum {
    MOST_LINES = 8,
    MOST_ROWS_OF_CONDITION = 4,
    WIDEST_CASES = 22
};

static const char *code_at(const GraphData *data, const Block *block, uint32_t line)
{
    const char *text =
        sources_text(data->sources, program_function(data->program, block->function)->file, line);
    return text + strspn(text, " \t");
}

static bool jumps_back(const Block *block)
{
    return block->n_successors == 1 && block->successors[0].to <= block->index;
}

/* Whether a block has a line only because a jump was put there: a closing brace, or the `while`
 * that is jumped to from before the loop or from its end. */
static bool is_only_a_jump(const GraphData *data, const Block *block, uint32_t nth)
{
    uint32_t line = block->lines[nth];
    const char *code = code_at(data, block, line);
    if (*code && !code[strspn(code, "{}; \t")])
        return true;
    const Block *next = NULL;
    if (block->n_successors == 1)
        next = program_block(data->program, block->successors[0].to);
    return next && next->line == line && g_str_has_prefix(code, "while") &&
           (jumps_back(block) || block->line != line);
}

/* The end of a loop stays, since it gathers the ways back into one arrow. */
bool excerpt_is_empty(const GraphData *data, const Block *block)
{
    return block->n_calls == 0 && block->n_successors == 1 && !jumps_back(block) &&
           block->index != program_function(data->program, block->function)->first_block &&
           (block->n_lines == 0 || (block->n_lines == 1 && is_only_a_jump(data, block, 0)));
}

char *excerpt_cases(const GraphData *data, const Edge *edge)
{
    g_autoptr(GString) label = g_string_new("case");
    unsigned shown = 0;
    for (; shown < edge->n_cases; shown++) {
        const char *name = program_case_name(data->program, edge, shown);
        if (shown > 0 && label->len + strlen(name) > WIDEST_CASES)
            break;
        g_string_append_printf(label, "%s %.*s", shown ? "," : "", EXCERPT_WIDTH, name);
    }
    if (shown < edge->n_cases)
        g_string_append_printf(label, " +%u", edge->n_cases - shown);
    return text_escape(label->str);
}

/* The offsets in a line of `if (a && b) statement` or the like. */
typedef struct {
    size_t end;        /* of the code, before any comment */
    size_t condition;  /* after the opening parenthesis; 0 if there is no whole condition */
    size_t statement;  /* after the closing one */
    GArray *operators; /* of size_t: each && and || of the condition */
} ConditionLine;

static Style style_at(const Line *line, size_t offset)
{
    const LineRun *run = (const LineRun *)line->runs->data;
    while (run->end <= offset)
        run++;
    return run->style;
}

static ConditionLine shape_of(const Line *line)
{
    const char *text = line->text->str;
    ConditionLine shape = {line->text->len, .operators = g_array_new(false, false, sizeof(size_t))};
    while (shape.end > 0 &&
           (text[shape.end - 1] == ' ' || style_at(line, shape.end - 1) == ROLE_FAINT))
        shape.end--;
    size_t at = strspn(text, "} ");
    if (g_str_has_prefix(text + at, "else "))
        at += strlen("else ");
    if (!g_str_has_prefix(text + at, "if") && !g_str_has_prefix(text + at, "while"))
        return shape;
    at += strspn(text + at, "ifwhle ");
    for (size_t start = at + 1, depth = 0; at < shape.end && (depth > 0 || text[at] == '('); at++) {
        if (style_at(line, at) != ROLE_TEXT)
            continue;
        if (g_str_has_prefix(text + at, "&&") || g_str_has_prefix(text + at, "||"))
            g_array_append_val(shape.operators, at);
        depth += text[at] == '(';
        if (text[at] == ')' && --depth == 0) {
            shape.condition = start;
            shape.statement = at + 1;
            break;
        }
    }
    return shape;
}

static bool decides_at(const Block *block, uint32_t line)
{
    return block->end == BLOCK_BRANCHES && block->end_line == line;
}

/* How many of the function's branches on this line come before a block. */
static unsigned count_decisions(const GraphData *data, const Block *block, uint32_t line)
{
    unsigned count = 0;
    uint32_t first = program_function(data->program, block->function)->first_block;
    for (uint32_t i = first; i < block->index; i++)
        count += decides_at(program_block(data->program, i), line);
    return count;
}

/* The operands that other blocks test are faint. */
static void add_operand(Line *line, const Line *whole, const ConditionLine *shape, unsigned nth)
{
    const size_t *operators = (const size_t *)shape->operators->data;
    const char *text = whole->text->str;
    size_t from = shape->condition, close = shape->statement - 1;
    if (nth)
        from = operators[nth - 1] + 2;
    size_t to = close;
    if (nth < shape->operators->len)
        to = operators[nth];
    line_append_part(line, whole, 0, shape->condition);
    line_add(line, ROLE_FAINT, "%.*s", (int)(from - shape->condition), text + shape->condition);
    line_append_part(line, whole, from, to);
    line_add(line, ROLE_FAINT, "%.*s", (int)(close - to), text + to);
    line_append_part(line, whole, close, shape->statement);
}

/* Where a macro may hide further branches, the line stays whole. */
static Line *own_part(const GraphData *data, const Block *block, uint32_t number)
{
    g_autoptr(Line) whole = line_new();
    sources_add_line(data->sources, whole, program_function(data->program, block->function)->file,
                     number, true);
    ConditionLine shape = shape_of(whole);
    const char *text = whole->text->str;
    size_t statement = shape.statement + strspn(text + shape.statement, " {");
    unsigned earlier = 0;
    if (shape.condition)
        earlier = count_decisions(data, block, number);
    bool decides = decides_at(block, number), in_condition = earlier <= shape.operators->len;
    Line *line = line_new();
    if (shape.condition && in_condition && (decides || earlier > 0))
        add_operand(line, whole, &shape, earlier);
    else if (shape.condition && !in_condition && !decides && statement < shape.end)
        line_append_part(line, whole, statement, shape.end);
    else if (shape.end > 0)
        line_append_part(line, whole, 0, shape.end);
    else
        line_add(line, ROLE_FAINT, "line %u", number);
    g_array_unref(shape.operators);
    return line;
}

void excerpt_fill(Page *body, const GraphData *data, const Block *block)
{
    for (uint32_t i = 0; i < block->n_lines; i++) {
        if (block->n_lines > MOST_LINES && i == MOST_LINES - 3) {
            page_add(body, ROLE_FAINT, "… %u more lines", block->n_lines - i - 2);
            i = block->n_lines - 2;
        }
        if (is_only_a_jump(data, block, i))
            continue;
        g_autoptr(Line) line = own_part(data, block, block->lines[i]);
        bool matters = decides_at(block, block->lines[i]) || block->n_lines == 1;
        page_add_folded(body, line, EXCERPT_WIDTH, matters ? MOST_ROWS_OF_CONDITION : 1);
    }
    if (body->len == 0 && jumps_back(block))
        page_add(body, ROLE_LOOP, "↺ repeat");
    else if (body->len == 0)
        page_add(body, ROLE_FAINT, "%s", block->end == BLOCK_RETURNS ? "(return)" : "(no code)");
}
