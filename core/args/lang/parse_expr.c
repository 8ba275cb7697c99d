#include "core/args/lang/parser.h"
#include "core/args/lang/types.h"
#include "core/base/spelling.h"

#include <errno.h>
#include <math.h>

#define MAX_INDEX 65535

static const Expr *parse_sum(TermParser *parser);
static const Expr *parse_unary(TermParser *parser);

static bool is_word_char(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || c == '@';
}

ArgPlace parser_place(TermParser *parser)
{
    while (g_ascii_isspace(*parser->next))
        parser->next++;
    ArgPlace place = parser->place;
    place.column += parser->next - parser->text;
    return place;
}

bool parser_accept(TermParser *parser, const char *token)
{
    parser_place(parser);
    size_t length = strlen(token);
    if (strncmp(parser->next, token, length) != 0 ||
        (is_word_char(token[0]) && is_word_char(parser->next[length])))
        return false;
    parser->next += length;
    return true;
}

bool parser_accept_call(TermParser *parser, const char *name)
{
    const char *start = parser->next;
    if (parser_accept(parser, name) && parser_accept(parser, "("))
        return true;
    parser->next = start;
    return false;
}

bool parser_fail_expected(TermParser *parser, const char *what)
{
    ArgPlace place = parser_place(parser);
    if (!*parser->next)
        return compiler_fail(parser->compiler, place, "expected %s after \"%.200s\"", what,
                             parser->text);
    return compiler_fail(parser->compiler, place, "expected %s at \"%.20s\" in \"%.200s\"", what,
                         parser->next, parser->text);
}

bool parser_expect(TermParser *parser, const char *token, const char *what)
{
    if (parser_accept(parser, token))
        return true;
    return parser_fail_expected(parser, what);
}

bool parser_expect_end(TermParser *parser, const char *what)
{
    parser_place(parser);
    if (!*parser->next)
        return true;
    return parser_fail_expected(parser, what);
}

static char *take_word(TermParser *parser)
{
    parser_place(parser);
    const char *start = parser->next;
    while (is_word_char(*parser->next))
        parser->next++;
    return g_strndup(start, parser->next - start);
}

static const Expr *integer(TermParser *parser, Wide value)
{
    return expr_constant(parser->compiler, (Number){value}, false);
}

static const Expr *parse_literal(TermParser *parser)
{
    ArgPlace place = parser_place(parser);
    const char *start = parser->next;
    char *integer_end, *real_end;
    double real = g_ascii_strtod(start, &real_end);
    errno = 0;
    bool binary = g_ascii_strncasecmp(start, "0b", 2) == 0 && g_ascii_isdigit(start[2]);
    guint64 whole;
    if (binary)
        whole = g_ascii_strtoull(start + 2, &integer_end, 2);
    else
        whole = g_ascii_strtoull(start, &integer_end, 0);
    bool fits = errno != ERANGE;

    bool is_real = strcspn(start, ".eEpP") < (size_t)(real_end - start) && real_end > integer_end;
    if (is_real) {
        parser->next = real_end + strspn(real_end, "fFlL");
        fits = isfinite(real);
    } else {
        parser->next = integer_end + strspn(integer_end, "uUlL");
    }
    if (is_word_char(*parser->next) || *parser->next == '.') {
        compiler_fail(parser->compiler, place, "\"%.*s\" is not a number as C writes them",
                      (int)strcspn(start, " \t,)}"), start);
        return NULL;
    }
    if (!fits) {
        compiler_fail(parser->compiler, place, "%.*s does not fit in 64 bits",
                      (int)(parser->next - start), start);
        return NULL;
    }
    if (is_real)
        return expr_constant(parser->compiler, (Number){.real = real}, true);
    return integer(parser, whole);
}

static const Expr *parse_character(TermParser *parser)
{
    static const char escapes[] = "0nrt\\'\"", meanings[] = "\0\n\r\t\\'\"";
    const char *text = parser->next;
    const char *escape = NULL;
    if (text[0] == '\\' && text[1])
        escape = strchr(escapes, text[1]);
    size_t length = escape ? 2 : 1;
    if (!text[0] || (text[0] == '\\' && !escape) || text[length] != '\'') {
        parser_fail_expected(parser, "one character and a closing quote");
        return NULL;
    }
    parser->next += length + 1;
    return integer(parser, escape ? meanings[escape - escapes] : text[0]);
}

static void fail_unknown_name(TermParser *parser, const char *word, ArgPlace place)
{
    const Signature *signature = parser->compiler->signature;
    g_autoptr(GPtrArray) enumerators = signature_enumerators(signature);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) params = g_string_new(NULL);
    for (unsigned i = 0; i < signature->n_params; i++) {
        g_ptr_array_add(names, path_of_param(signature, i));
        g_string_append_printf(params, "%s%s", i ? ", " : "", (char *)names->pdata[i]);
    }
    for (guint i = 0; i < enumerators->len; i++)
        g_ptr_array_add(names, g_strdup(((const Enumerator *)enumerators->pdata[i])->name));
    g_ptr_array_add(names, NULL);

    g_autofree char *hint = spelling_hint(word, (const char *const *)names->pdata);
    bool macro = !hint[0] && g_ascii_isupper(word[0]);
    compiler_fail(parser->compiler, place, "no parameter \"%s\" in %s(%s)%s", word, signature->name,
                  params->str, macro ? "; for a macro, write its value" : hint);
}

static void fail_unknown_function(TermParser *parser, const char *word, ArgPlace place)
{
    static const char *const functions[] = {"count",    "orig",   "string", "range", "is_file",
                                            "nullable", "stream", "sizeof", NULL};
    if (g_strv_contains(functions, word)) {
        compiler_fail(parser->compiler, place, "%s() is a constraint of its own, not a number",
                      word);
        return;
    }
    g_autofree char *hint = spelling_hint(word, functions);
    const char *advice = hint;
    if (!*hint)
        advice = "; there are count, orig, string, range, is_file, nullable and stream";
    compiler_fail(parser->compiler, place, "no function \"%s\" in constraints%s", word, advice);
}

static const Enumerator *find_enumerator(Compiler *compiler, const char *name)
{
    if (!compiler->enumerators) {
        compiler->enumerators = g_hash_table_new(g_str_hash, g_str_equal);
        g_autoptr(GPtrArray) all = signature_enumerators(compiler->signature);
        for (guint i = all->len; i-- > 0;)
            g_hash_table_insert(compiler->enumerators, (char *)((Enumerator *)all->pdata[i])->name,
                                all->pdata[i]);
    }
    return g_hash_table_lookup(compiler->enumerators, name);
}

static const Expr *parse_name(TermParser *parser)
{
    Compiler *compiler = parser->compiler;
    ArgPlace place = parser_place(parser);
    g_autofree char *word = take_word(parser);
    if (parser_accept(parser, "(")) {
        fail_unknown_function(parser, word, place);
        return NULL;
    }
    for (unsigned i = 0; i < compiler->signature->n_params; i++) {
        g_autofree char *name = path_of_param(compiler->signature, i);
        if (g_str_equal(name, word))
            return expr_operand(compiler, EXPR_VALUE, node_param(compiler, i, place), false);
    }
    const Enumerator *enumerator = find_enumerator(compiler, word);
    if (enumerator)
        return integer(parser, enumerator->value);
    if (g_str_equal(word, "true") || g_str_equal(word, "false"))
        return integer(parser, word[0] == 't');
    fail_unknown_name(parser, word, place);
    return NULL;
}

bool parser_need_elements(TermParser *parser, const PathNode *node, ArgPlace place,
                          const char *user)
{
    const Type *type = node->type;
    if (type->kind != TYPE_POINTER && type->kind != TYPE_ARRAY)
        return compiler_fail(parser->compiler, place,
                             "%s needs a pointer or an array, but %s is %s", user, node->name,
                             type->spelling);
    if (type->kind == TYPE_ARRAY && !type->length)
        return compiler_fail(parser->compiler, place,
                             "%s is an array of unknown length, which cannot be fuzzed",
                             node->name);
    if (!type_is_stream(type) && !type_has_layout(type->target))
        return compiler_fail(parser->compiler, place,
                             "%s is %s, and what that points at has no layout that can be used",
                             node->name, type->spelling);
    return true;
}

static const Expr *parse_count(TermParser *parser)
{
    ArgPlace place = parser_place(parser);
    const Expr *path = parse_unary(parser);
    if (path && path->kind != EXPR_VALUE)
        compiler_fail(parser->compiler, place, "count() needs the name of a pointer or an array");
    if (!path || path->kind != EXPR_VALUE ||
        !parser_need_elements(parser, path->node, place, "count()") ||
        !parser_expect(parser, ")", "\")\""))
        return NULL;
    return expr_operand(parser->compiler, EXPR_COUNT, path->node, path->orig);
}

static const Expr *as_passed(Compiler *compiler, const Expr *operand, const void *data)
{
    (void)data;
    return expr_operand(compiler, operand->kind, operand->node, true);
}

static const Expr *parse_primary(TermParser *parser)
{
    if (parser_accept_call(parser, "count") || parser_accept_call(parser, "sizeof"))
        return parse_count(parser);
    bool orig = parser_accept_call(parser, "orig");
    if (orig || parser_accept(parser, "(")) {
        const Expr *inner = parse_sum(parser);
        if (!inner || !parser_expect(parser, ")", "\")\""))
            return NULL;
        if (orig)
            return expr_map(parser->compiler, inner, as_passed, NULL);
        return inner;
    }
    if (parser_accept(parser, "'"))
        return parse_character(parser);
    if (g_ascii_isdigit(parser->next[parser->next[0] == '.']))
        return parse_literal(parser);
    if (is_word_char(*parser->next))
        return parse_name(parser);
    parser_fail_expected(parser, "a name or a number");
    return NULL;
}

static PathNode *step_to_element(TermParser *parser, PathNode *node, PathStep step, uint32_t index,
                                 const char *user)
{
    ArgPlace place = parser_place(parser);
    if (!parser_need_elements(parser, node, place, user))
        return NULL;
    const Type *type = node->type;
    bool exists;
    if (type->kind == TYPE_ARRAY)
        exists = index < type->length;
    else
        exists = (uint64_t)index * type->target->size <= MAX_DATA;
    if (!exists) {
        compiler_fail(parser->compiler, place, "%s has no element %u", node->name, index);
        return NULL;
    }
    return node_element(parser->compiler, node, step, index, place);
}

static PathNode *parse_subscript(TermParser *parser, PathNode *node)
{
    if (parser_accept(parser, "*")) {
        if (!parser_expect(parser, "]", "\"]\""))
            return NULL;
        return step_to_element(parser, node, STEP_EVERY, 0, "[*]");
    }
    ArgPlace place = parser_place(parser);
    const Expr *index = parse_sum(parser);
    if (!index || !parser_expect(parser, "]", "\"]\""))
        return NULL;
    if (index->kind != EXPR_CONSTANT || index->real || index->constant.integer < 0 ||
        index->constant.integer > MAX_INDEX) {
        compiler_fail(parser->compiler, place, "an index is * or a number from 0 to %d", MAX_INDEX);
        return NULL;
    }
    return step_to_element(parser, node, STEP_INDEX, index->constant.integer, "an index");
}

static PathNode *parse_member(TermParser *parser, PathNode *node)
{
    ArgPlace place = parser_place(parser);
    g_autofree char *word = take_word(parser);
    if (!word[0]) {
        parser_fail_expected(parser, "the name of a member");
        return NULL;
    }
    if (!type_is_record(node->type)) {
        compiler_fail(parser->compiler, place, "%s is %s, which has no members%s", node->name,
                      node->type->spelling,
                      node->type->kind == TYPE_POINTER ? "; write \"->\"" : "");
        return NULL;
    }
    g_autoptr(GArray) members = type_members(node->type);
    g_autofree const char **names = g_new0(const char *, members->len + 1);
    for (guint i = 0; i < members->len; i++) {
        names[i] = g_array_index(members, Field, i).name;
        if (g_str_equal(names[i], word))
            return node_member(parser->compiler, node, &g_array_index(members, Field, i), place);
    }
    g_autofree char *hint = spelling_hint(word, names);
    compiler_fail(parser->compiler, place, "no member \"%s\" in %s%s", word, node->type->spelling,
                  hint);
    return NULL;
}

static const Expr *path_continued(TermParser *parser, const Expr *path, PathNode *node)
{
    if (node && node->depth >= MAX_PATH_DEPTH - 2) {
        compiler_fail(parser->compiler, parser_place(parser), "the path %s is too long",
                      node->name);
        return NULL;
    }
    if (!node)
        return NULL;
    return expr_operand(parser->compiler, EXPR_VALUE, node, path->orig);
}

static const Expr *parse_postfix(TermParser *parser)
{
    const Expr *expr = parse_primary(parser);
    while (expr && expr->kind == EXPR_VALUE) {
        PathNode *node = expr->node;
        if (parser_accept(parser, "[")) {
            node = parse_subscript(parser, node);
        } else if (parser_accept(parser, ".")) {
            node = parse_member(parser, node);
        } else if (parser_accept(parser, "->")) {
            node = step_to_element(parser, node, STEP_INDEX, 0, "\"->\"");
            if (node)
                node = parse_member(parser, node);
        } else {
            break;
        }
        expr = path_continued(parser, expr, node);
    }
    return expr;
}

static bool need_number(TermParser *parser, const Expr *expr, ArgPlace place)
{
    if (expr->kind != EXPR_VALUE || type_is_scalar(expr->node->type))
        return true;
    const PathNode *node = expr->node;
    if (type_is_record(node->type))
        return compiler_fail(parser->compiler, place,
                             "%s is %s, not a number; name one of its members", node->name,
                             node->type->spelling);
    return compiler_fail(parser->compiler, place,
                         "%s is %s, not a number; write count(%s) for its length, or %s[*] for its "
                         "elements (only nullable() lets a fuzzed pointer be NULL)",
                         node->name, node->type->spelling, node->name, node->name);
}

static const Expr *parse_prefixed(TermParser *parser)
{
    ArgPlace place = parser_place(parser);
    if (parser_accept(parser, "-")) {
        const Expr *inner = parse_unary(parser);
        if (!inner || !need_number(parser, inner, place))
            return NULL;
        return expr_binary(parser->compiler, OP_SUBTRACT, integer(parser, 0), inner);
    }
    if (!parser_accept(parser, "*"))
        return parse_postfix(parser);

    const Expr *pointer = parse_unary(parser);
    if (pointer && pointer->kind != EXPR_VALUE)
        compiler_fail(parser->compiler, place, "\"*\" needs the name of a pointer");
    if (!pointer || pointer->kind != EXPR_VALUE)
        return NULL;
    pointer->node->starred = true;
    return path_continued(parser, pointer,
                          step_to_element(parser, pointer->node, STEP_INDEX, 0, "\"*\""));
}

static const Expr *parse_unary(TermParser *parser)
{
    if (parser->nesting >= MAX_NESTING) {
        compiler_fail(parser->compiler, parser_place(parser), "nested more than %d deep",
                      MAX_NESTING);
        return NULL;
    }
    parser->nesting++;
    const Expr *expr = parse_prefixed(parser);
    parser->nesting--;
    return expr;
}

typedef const Expr *ParseFunction(TermParser *parser);

/* `tokens` has the sign of `first`, then that of the op after it. */
static const Expr *parse_chain(TermParser *parser, ParseFunction *part, const char *const tokens[2],
                               OpCode first)
{
    ArgPlace place = parser_place(parser);
    const Expr *left = part(parser);
    while (left) {
        bool second = parser_accept(parser, tokens[1]);
        if (!second && !parser_accept(parser, tokens[0]))
            break;
        ArgPlace right_place = parser_place(parser);
        const Expr *right = part(parser);
        if (!right || !need_number(parser, left, place) || !need_number(parser, right, right_place))
            return NULL;
        if (first + second == OP_DIVIDE && right->kind == EXPR_CONSTANT &&
            number_convert(right->constant, right->real, true).real == 0) {
            compiler_fail(parser->compiler, right_place, "division by zero");
            return NULL;
        }
        left = expr_binary(parser->compiler, first + second, left, right);
    }
    return left;
}

static const Expr *parse_product(TermParser *parser)
{
    return parse_chain(parser, parse_unary, (const char *const[]){"*", "/"}, OP_MULTIPLY);
}

static const Expr *parse_sum(TermParser *parser)
{
    return parse_chain(parser, parse_product, (const char *const[]){"+", "-"}, OP_ADD);
}

const Expr *parse_number(TermParser *parser)
{
    ArgPlace place = parser_place(parser);
    const Expr *expr = parse_sum(parser);
    if (expr && expr->size > MAX_EXPR_SIZE) {
        compiler_fail(parser->compiler, place,
                      "\"%.60s\" has more than %d operands and operators on one side; simplify it",
                      parser->text, MAX_EXPR_SIZE);
        return NULL;
    }
    if (!expr || !need_number(parser, expr, place))
        return NULL;
    return expr;
}

PathNode *parse_path(TermParser *parser)
{
    ArgPlace place = parser_place(parser);
    const Expr *expr = parse_unary(parser);
    if (expr && expr->kind == EXPR_VALUE && !expr->orig)
        return expr->node;
    if (expr)
        compiler_fail(parser->compiler, place, "expected a parameter or a path from one in \"%s\"",
                      parser->text);
    return NULL;
}
