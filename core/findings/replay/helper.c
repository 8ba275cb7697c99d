#include "core/findings/replay/helper.h"

#include <string.h>

#define MAX_BLOCKS 12
#define MAX_LINES 40

/* The function in question, and what is known of its variables. */
typedef struct {
    const FunctionText *text;
    GHashTable *parameters; /* all words before its body */
    GHashTable *data;       /* the variables that hold something read from memory */
} Reading;

static bool is_call_at(const FunctionText *text, guint index)
{
    return text_token(text, index)->kind == C_TOKEN_WORD && text_is_at(text, index + 1, "(") &&
           !text_is_at(text, index, "sizeof") && !text_is_at(text, index, "return");
}

/* A name in capitals is taken for a constant. */
static bool is_variable_at(const FunctionText *text, guint index)
{
    const CToken *token = text_token(text, index);
    if (token->kind != C_TOKEN_WORD || text_is_at(text, index - 1, "->") ||
        text_is_at(text, index - 1, "."))
        return false;
    for (size_t i = 0; i < token->length; i++) {
        if (g_ascii_islower(token->text[i]))
            return !text_is_at(text, index, "sizeof") && !text_is_at(text, index, "nullptr");
    }
    return false;
}

static bool is_variable_in(const FunctionText *text, guint index, GHashTable *names)
{
    g_autofree char *name = c_token_dup(text_token(text, index));
    return is_variable_at(text, index) && g_hash_table_contains(names, name);
}

/* A subscript or a unary star, whose address is not taken, or a variable that holds such data. */
static bool uses_data(const Reading *reading, TokenRange range)
{
    const FunctionText *text = reading->text;
    bool takes_address = false;
    for (guint i = range.first; i < range.end; i++) {
        bool is_unary = text_is_sign_at(text, i - 1, "([,;=!&|^~<>+-?:");
        if (text_is_at(text, i, ",") || (is_unary && text_is_at(text, i, "&")))
            takes_address = text_is_at(text, i, "&") && !text_is_at(text, i - 1, "&");
        if ((text_is_at(text, i, "[") && !takes_address) ||
            (text_is_at(text, i, "*") && is_unary) || is_variable_in(text, i, reading->data))
            return true;
    }
    return false;
}

static bool has_call(const FunctionText *text, TokenRange range)
{
    for (guint i = range.first; i < range.end; i++) {
        if (is_call_at(text, i))
            return true;
    }
    return false;
}

/* A test of the parameters for NULL or for a mode is no check of a bound. */
static bool may_check_bound(const Reading *reading, TokenRange condition)
{
    const FunctionText *text = reading->text;
    for (guint i = condition.first; i < condition.end; i++) {
        bool is_equality = text_is_sign_at(text, i, "=!") && text_is_at(text, i + 1, "=");
        if (text_is_sign_at(text, i, "<>") || (is_equality && is_variable_at(text, i + 2)) ||
            (is_variable_at(text, i) && !is_variable_in(text, i, reading->parameters)))
            return true;
    }
    return false;
}

/* With `<=` a loop chooses its own end, which may be one too far. */
static bool is_counted_loop(const Reading *reading, TokenRange condition)
{
    const FunctionText *text = reading->text;
    for (guint i = condition.first; i < condition.end; i++) {
        if (text_is_at(text, i, "<") && text_is_at(text, i + 1, "="))
            return false;
    }
    return !uses_data(reading, condition) && !has_call(text, condition);
}

static bool is_keyword_of_branch(const FunctionText *text, guint index)
{
    return text_is_at(text, index, "if") || text_is_at(text, index, "switch") ||
           text_is_at(text, index, "while") || text_is_at(text, index, "for");
}

static bool branch_decides(const Reading *reading, guint keyword)
{
    const FunctionText *text = reading->text;
    guint first = keyword + 2;
    if (text_is_at(text, keyword, "for"))
        first = text_range_until(text, first, ";").end + 1;
    TokenRange condition = text_range_until(text, first, ";");
    if (!is_counted_loop(reading, condition))
        return true;
    bool is_loop = text_is_at(text, keyword, "for") || text_is_at(text, keyword, "while");
    return !is_loop && may_check_bound(reading, condition);
}

static bool conditional_decides(const Reading *reading, guint question_mark)
{
    const FunctionText *text = reading->text;
    TokenRange condition = {question_mark, question_mark};
    while (condition.first > text->body && !text_is_sign_at(text, condition.first - 1, ";{}") &&
           !text_is_at(text, condition.first - 1, "return"))
        condition.first--;
    return uses_data(reading, condition) || may_check_bound(reading, condition);
}

static void note_assignment(const Reading *reading, guint index)
{
    const FunctionText *text = reading->text;
    if (!is_variable_at(text, index) || !text_is_at(text, index + 1, "=") ||
        text_is_at(text, index + 2, "="))
        return;
    /* `*to = ...` stores through a pointer, and `T *p = ...` makes one. */
    if (text_is_at(text, index - 1, "*"))
        return;
    TokenRange value = text_range_until(text, index + 2, ";,");
    if (uses_data(reading, value) || has_call(text, value))
        g_hash_table_add(reading->data, c_token_dup(text_token(text, index)));
}

/* Whether an index, or an argument that may be a size, comes from the data. */
static bool computes_place(const Reading *reading, guint index)
{
    const FunctionText *text = reading->text;
    if (text_is_at(text, index, "["))
        return uses_data(reading, text_range_until(text, index + 1, ""));
    return is_call_at(text, index) && !text_is_at(text, index, "assert") &&
           uses_data(reading, text_range_until(text, index + 2, ""));
}

static bool has_branches(const Program *program, const Function *function)
{
    for (uint32_t i = 0; i < function->n_blocks; i++) {
        if (program_block(program, function->first_block + i)->end == BLOCK_BRANCHES)
            return true;
    }
    return false;
}

static bool does_as_told(const Reading *reading, bool branches, const char *global)
{
    const FunctionText *text = reading->text;
    bool shows_branch = false;
    for (guint i = text->body; i < text->tokens->len; i++) {
        note_assignment(reading, i);
        if (is_keyword_of_branch(text, i)) {
            if (branch_decides(reading, i))
                return false;
        } else if (computes_place(reading, i) || (global && text_is_at(text, i, global)) ||
                   (text_is_at(text, i, "?") && conditional_decides(reading, i))) {
            return false;
        }
        shows_branch |= is_keyword_of_branch(text, i) || text_is_at(text, i, "?") ||
                        text_is_at(text, i, "assert");
    }
    /* A branch that the text does not show is in a macro, which may well be a check. */
    return shows_branch || !branches;
}

static bool is_stepped_at(const FunctionText *text, guint index)
{
    return text_is_sign_at(text, index + 1, "+-") && text_is_sign_at(text, index + 2, "+-=");
}

static bool is_member_stepped(const FunctionText *text, const CToken *member)
{
    g_autofree char *name = c_token_dup(member);
    for (guint i = text->body; i < text->tokens->len; i++) {
        if (text_is_at(text, i, name) && is_stepped_at(text, i))
            return true;
    }
    return false;
}

static bool is_ever_changed(const FunctionText *text, const CToken *variable)
{
    g_autofree char *name = c_token_dup(variable);
    for (guint i = text->body; i < text->tokens->len; i++) {
        if (!text_is_at(text, i, name) || !is_variable_at(text, i))
            continue;
        bool is_assigned = text_is_at(text, i + 1, "=") && !text_is_at(text, i + 2, "=");
        bool is_stepped = is_stepped_at(text, i) || (text_is_sign_at(text, i - 1, "+-") &&
                                                     text_is_sign_at(text, i - 2, "+-"));
        if (is_assigned || is_stepped)
            return true;
    }
    return false;
}

static bool is_given_by_caller(const Reading *reading, TokenRange argument)
{
    const FunctionText *text = reading->text;
    return argument.end == argument.first + 1 &&
           is_variable_in(text, argument.first, reading->parameters) &&
           !is_ever_changed(text, text_token(text, argument.first));
}

/* Of a copy, only the side that faulted and the size count. */
static bool hands_parameters_on(const Reading *reading, const FaultInFunction *fault)
{
    const FunctionText *text = reading->text;
    for (guint i = text->body; i < text->tokens->len; i++) {
        const CToken *name = text_token(text, i);
        if (name->line != fault->line || !is_call_at(text, i) ||
            !(c_token_has_prefix(name, "mem") || c_token_has_prefix(name, "str")))
            continue;
        bool copies = text_is_at(text, i, "memcpy") || text_is_at(text, i, "memmove");
        guint unharmed = fault->is_read ? 0 : 1;
        TokenRange argument = {0, i + 1};
        for (guint position = 0; position == 0 || text_is_at(text, argument.end, ","); position++) {
            argument = text_range_until(text, argument.end + 1, ",");
            if (!(copies && position == unharmed) && !is_given_by_caller(reading, argument))
                return false;
        }
        return true;
    }
    return false;
}

/* Whether some line of the file, be it a macro's, has the member and a `<` or `>`. */
static bool is_member_compared(const FunctionText *text, const CToken *member)
{
    g_autofree char *name = c_token_dup(member);
    CTokenizer tokenizer = c_tokenizer_start(text->source, strlen(text->source));
    CToken token, previous = {.text = ""};
    uint32_t named_at = 0, compared_at = 0;
    for (; c_tokenizer_next_code(&tokenizer, &token); previous = token) {
        bool is_shift = token.text[0] == token.text[1] || token.text[0] == previous.text[0];
        if ((c_token_is(&token, "<") || c_token_is(&token, ">")) && !is_shift)
            compared_at = token.line;
        if (c_token_is(&token, name) && (c_token_is(&previous, "->") || c_token_is(&previous, ".")))
            named_at = token.line;
        if (named_at && named_at == compared_at)
            return true;
    }
    return false;
}

/* The members in `*s->at++`, `s->data[s->at]` or `memcpy(to, s->at, n)`, if one begins at `index`.
 */
static TokenRange find_access(const FunctionText *text, guint index)
{
    if (text_is_at(text, index, "*") &&
        (text_is_sign_at(text, index - 1, "()[,;=|{}") || text_is_at(text, index - 1, "return")))
        return text_range_until(text, index + 1, ";,=<>|&*");
    if (text_is_at(text, index, "["))
        return (TokenRange){index - 1, text_range_until(text, index + 1, "").end};
    if (is_call_at(text, index))
        return text_range_until(text, index + 2, "");
    return (TokenRange){0};
}

/* A function that takes the next byte from a struct is told nothing by its callers. They answer for
 * it only in a library where it is their task to check that there is one. */
static bool follows_unchecked_cursor(const FunctionText *text, uint32_t line)
{
    bool has_cursor = false;
    for (guint i = text->body; i < text->tokens->len; i++) {
        TokenRange access =
            text_token(text, i)->line == line ? find_access(text, i) : (TokenRange){0};
        for (guint j = access.first; j < access.end; j++) {
            if (!text_is_at(text, j - 1, "->") || !is_member_stepped(text, text_token(text, j)))
                continue;
            if (is_member_compared(text, text_token(text, j)))
                return false;
            has_cursor = true;
        }
    }
    return has_cursor;
}

/* As in `*s->at` or `s->data[s->at]`. */
static bool is_peek_at(const FunctionText *text, guint index)
{
    if (text_is_at(text, index, "*"))
        return find_access(text, index).end && text_is_at(text, index + 2, "->");
    return text_is_at(text, index, "[") && text_is_at(text, index - 2, "->") &&
           text_is_at(text, index + 2, "->");
}

/* A function that only looks at the next byte in a struct takes no amount that its callers could
 * get wrong, and one check in it would mend them all. */
static bool only_peeks(const FunctionText *text, uint32_t line)
{
    bool peeks = false;
    for (guint i = text->body; i < text->tokens->len; i++) {
        if (is_stepped_at(text, i))
            return false;
        peeks |= text_token(text, i)->line == line && is_peek_at(text, i);
    }
    return peeks;
}

bool function_is_helper(const Program *program, const Function *function, const FunctionText *text,
                        const FaultInFunction *fault)
{
    if (function->last_line - function->line > MAX_LINES ||
        follows_unchecked_cursor(text, fault->line) || only_peeks(text, fault->line))
        return false;
    g_autoptr(GHashTable) parameters = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) data = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < text->body; i++)
        g_hash_table_add(parameters, c_token_dup(text_token(text, i)));
    Reading reading = {text, parameters, data};
    if (hands_parameters_on(&reading, fault))
        return true;
    return function->n_blocks <= MAX_BLOCKS &&
           does_as_told(&reading, has_branches(program, function), fault->global);
}
