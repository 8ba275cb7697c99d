/* Reads a `fuzz` list and constraints, and notes on each node what they say of it. */
#include "core/args/lang/parser.h"
#include "core/args/lang/split.h"
#include "core/args/lang/types.h"

#define MAX_SET 128

typedef bool ParseTerm(TermParser *parser);

static bool parse_listed(TermParser *parser)
{
    PathNode *node = parse_path(parser);
    if (!node || !parser_expect_end(parser, "a comma"))
        return false;
    node->listed = true;
    /* No type says how long an input is. */
    node->counted |= parser->compiler->is_input;
    node->sized |= parser->compiler->is_input;
    return true;
}

static bool parse_relation(TermParser *parser, Relation *relation)
{
    static const struct {
        const char *token;
        Relation relation;
    } tokens[] = {
        {"==", RELATION_EQ}, {"!=", RELATION_NE}, {"<=", RELATION_LE}, {">=", RELATION_GE},
        {"<", RELATION_LT},  {">", RELATION_GT},  {"=", RELATION_EQ},  {"in", RELATION_IN},
        {"≠", RELATION_NE},  {"≤", RELATION_LE},  {"≥", RELATION_GE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tokens); i++) {
        *relation = tokens[i].relation;
        if (parser_accept(parser, tokens[i].token))
            return true;
    }
    return parser_fail_expected(parser, "==, !=, <, <=, >, >= or in");
}

/* As in C, `size != -1` speaks of an unsigned type's largest value. */
static const Expr *as_type_of(TermParser *parser, const Expr *value, const Expr *variable)
{
    if (variable->kind != EXPR_VALUE || value->kind != EXPR_CONSTANT || value->real ||
        value->constant.integer >= 0)
        return value;
    const Type *type = variable->node->type;
    if (type_number(type) != ARG_UNSIGNED || (type->size != 4 && type->size != 8) ||
        variable->node->field.bit_size)
        return value;
    Wide wrapped = value->constant.integer + ((Wide)1 << (8 * type->size));
    return expr_constant(parser->compiler, (Number){wrapped}, false);
}

static const Expr *parse_mask(TermParser *parser, const Expr *variable)
{
    ArgPlace place = parser_place(parser);
    const Expr *mask = parse_number(parser);
    if (!mask || !parser_expect(parser, ")", "\")\""))
        return NULL;
    if (mask->kind != EXPR_CONSTANT || mask->real || mask->constant.integer < 0 || variable->real) {
        compiler_fail(parser->compiler, place,
                      "bits() is for integers, and takes a whole number that is not negative");
        return NULL;
    }
    return expr_mask(parser->compiler, mask);
}

static const Expr *parse_set(TermParser *parser, const Expr *variable)
{
    if (parser_accept_call(parser, "bits"))
        return parse_mask(parser, variable);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    if (!parser_expect(parser, "{", "a set such as {0, 1}"))
        return NULL;
    do {
        ArgPlace place = parser_place(parser);
        const Expr *member = parse_number(parser);
        if (!member)
            return NULL;
        if ((member->kind != EXPR_CONSTANT && !member->orig) || members->len == MAX_SET) {
            compiler_fail(parser->compiler, place,
                          "a set holds up to %d numbers, enumerators and orig() values", MAX_SET);
            return NULL;
        }
        g_ptr_array_add(members, (void *)as_type_of(parser, member, variable));
    } while (parser_accept(parser, ","));
    if (!parser_expect(parser, "}", "a comma or \"}\""))
        return NULL;

    const Expr *set = NULL;
    for (guint i = members->len; i-- > 0;)
        set = expr_set(parser->compiler, members->pdata[i], set);
    return set;
}

static bool has_variable(const Expr *expr, const Expr *but)
{
    g_autoptr(GPtrArray) operands = expr_operands(expr);
    for (guint i = 0; i < operands->len; i++) {
        if (((const Expr *)operands->pdata[i])->node != but->node)
            return true;
    }
    return false;
}

static void note_count(const Comparison *side, const Expr *count)
{
    PathNode *node = count->node;
    const Expr *other = side->right;
    bool equal = side->relation == RELATION_EQ;
    bool at_least = side->relation == RELATION_GE || side->relation == RELATION_GT;
    bool linked = has_variable(other, count) || has_variable(side->left, count);
    node->counted = true;
    node->linked |= linked;
    node->sized |= equal || (at_least && linked);
    node->unit |= equal && side->left == count && other->kind == EXPR_CONSTANT && !other->real &&
                  other->constant.integer == 1;
}

static void note_left_side(Comparison side)
{
    g_autoptr(GPtrArray) operands = expr_operands(side.left);
    for (guint i = 0; i < operands->len; i++) {
        const Expr *operand = operands->pdata[i];
        if (operand->kind == EXPR_VALUE)
            operand->node->used = true;
        else if (operand->orig)
            operand->node->measured = true;
        else
            note_count(&side, operand);
    }
    if (side.left->kind == EXPR_VALUE && !side.left->orig &&
        (side.relation == RELATION_EQ || side.relation == RELATION_IN))
        side.left->node->widened = true;
}

static bool parse_comparison(TermParser *parser, Constraint *constraint)
{
    Comparison *written = &constraint->written;
    if (!(written->left = parse_number(parser)) || !parse_relation(parser, &written->relation))
        return false;
    if (written->relation == RELATION_IN)
        written->right = parse_set(parser, written->left);
    else
        written->right = parse_number(parser);
    if (!written->right)
        return false;
    if (written->relation == RELATION_EQ || written->relation == RELATION_NE)
        written->right = as_type_of(parser, written->right, written->left);
    note_left_side(*written);
    note_left_side(comparison_mirror(*written));
    return true;
}

static bool fail_type(TermParser *parser, const PathNode *node, const char *needed)
{
    return compiler_fail(parser->compiler, parser->place, "%s needs %s, but %s is %s", parser->text,
                         needed, node->name, node->type->spelling);
}

static bool has_text_elements(const Type *type, unsigned widest)
{
    return (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY) &&
           (type->target->kind == TYPE_VOID ||
            (type->target->kind == TYPE_INT && type->target->size <= widest));
}

static bool note_string(TermParser *parser, PathNode *node)
{
    node->is_string = true;
    if (!has_text_elements(node->type, 4))
        return fail_type(parser, node, "a pointer to characters");
    return parser_need_elements(parser, node, parser->place, "string()");
}

static bool note_file(TermParser *parser, PathNode *node)
{
    const Type *type = node->type;
    node->is_file = true;
    if ((type->kind == TYPE_POINTER && has_text_elements(type, 1)) || type_is_stream(type) ||
        (type->kind == TYPE_INT && type->size == sizeof(int)))
        return true;
    return fail_type(parser, node, "a file's name, a FILE * or a descriptor");
}

static bool note_nullable(TermParser *parser, PathNode *node)
{
    node->nullable = true;
    if (node->type->kind == TYPE_POINTER)
        return true;
    return fail_type(parser, node, "a pointer");
}

static bool note_range(TermParser *parser, PathNode *first)
{
    if (!parser_expect(parser, ",", "a comma"))
        return false;
    PathNode *last = parse_path(parser);
    if (!last)
        return false;
    if (first->type->kind != TYPE_POINTER || last->type->kind != TYPE_POINTER)
        return fail_type(parser, first->type->kind != TYPE_POINTER ? first : last, "two pointers");
    if (first->range_last == last)
        return true;
    if (first == last || first->range_first || first->range_last || last->range_first ||
        last->range_last)
        return compiler_fail(parser->compiler, parser->place,
                             "in %s, a pointer is the end of more than one range", parser->text);
    if (MAX(first->type->target->size, 1) != MAX(last->type->target->size, 1))
        return fail_type(parser, last, "two pointers of one type");
    first->range_last = last;
    last->range_first = first;
    return parser_need_elements(parser, first, parser->place, "range()");
}

static bool note_stream(TermParser *parser, PathNode *node)
{
    parser->compiler->is_stream = true;
    return (node->type->kind == TYPE_POINTER && has_text_elements(node->type, 1)) ||
           fail_type(parser, node, "a pointer to bytes");
}

static bool parse_body(TermParser *parser, Constraint *constraint)
{
    static const struct {
        const char *name;
        ConstraintKind kind;
        bool (*note)(TermParser *parser, PathNode *node);
    } predicates[] = {
        {"string", CONSTRAINT_STRING, note_string},       {"is_file", CONSTRAINT_FILE, note_file},
        {"nullable", CONSTRAINT_NULLABLE, note_nullable}, {"range", CONSTRAINT_RANGE, note_range},
        {"stream", CONSTRAINT_STREAM, note_stream},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(predicates); i++) {
        if (!parser_accept_call(parser, predicates[i].name))
            continue;
        if (parser->compiler->is_input)
            return compiler_fail(parser->compiler, parser->place,
                                 "%s() does not apply to " ARG_INPUT_NAME
                                 "; constrain its count() or its bytes",
                                 predicates[i].name);
        constraint->kind = predicates[i].kind;
        constraint->subject = parse_path(parser);
        return constraint->subject && predicates[i].note(parser, constraint->subject) &&
               parser_expect(parser, ")", "\")\"");
    }
    return parse_comparison(parser, constraint);
}

static bool parse_constraint(TermParser *parser)
{
    Compiler *compiler = parser->compiler;
    if (compiler->constraints->len == MAX_CONSTRAINTS)
        return compiler_fail(compiler, parser->place, "a point can have at most %d constraints",
                             MAX_CONSTRAINTS);
    Constraint *constraint = compiler_new0(compiler, Constraint);
    constraint->text = parser->text;
    constraint->place = parser->place;
    g_ptr_array_add(compiler->constraints, constraint);
    if (!parse_body(parser, constraint))
        return false;
    if (parser_accept(parser, "||"))
        return compiler_fail(compiler, parser->place,
                             "constraints have no \"||\"; list the choices, as in x in {1, 2}");
    return parser_expect_end(parser, "\"&&\" before another constraint");
}

static bool parse_line(Compiler *compiler, ArgLine line, int require)
{
    const char *text = line.text ? line.text : "";
    ArgPlace place = {require, line.line, 1};
    if (strlen(text) > MAX_TEXT)
        return compiler_fail(compiler, place, "the line is longer than %d bytes; split it",
                             MAX_TEXT);
    g_autoptr(GArray) terms = NULL;
    if (require < 0)
        terms = split_paths(text);
    else
        terms = split_constraints(text);
    if (require < 0 && !terms->len)
        return compiler_fail(compiler, place,
                             "nothing of %s is fuzzed; list parameters, as in \"fuzz = buf, len\"",
                             compiler->signature->name);

    if (require < 0 && compiler->is_input && terms->len > 1)
        return compiler_fail(compiler, place,
                             "a point fuzzes either " ARG_INPUT_NAME
                             " or parameters; tag another function for the rest");

    ParseTerm *parse = require < 0 ? parse_listed : parse_constraint;
    for (guint i = 0; i < terms->len; i++) {
        TextRange range = g_array_index(terms, TextRange, i);
        place.column = range.start + 1;
        if (range.start == range.end)
            return compiler_fail(compiler, place, "%s is missing in \"%.200s\"",
                                 require < 0 ? "a name" : "a constraint", text);
        char *term =
            compiler_keep(compiler, g_strndup(text + range.start, range.end - range.start));
        if (!parse(&(TermParser){compiler, term, term, place, 0}))
            return false;
    }
    return true;
}

bool parse_source(Compiler *compiler)
{
    const ArgSource *source = compiler->source;
    if (!parse_line(compiler, source->fuzz, -1))
        return false;
    for (size_t i = 0; i < source->n_require; i++) {
        if (!parse_line(compiler, source->require[i], i))
            return false;
    }
    return true;
}
