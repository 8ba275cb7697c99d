#include "core/findings/replay/stretch.h"

#include "core/base/hash.h"

/* Shorter lines, such as `} else {` and `break;`, are alike everywhere. */
#define MIN_LINE_TOKENS 4
/* How many lines a repair may put between a line and its neighbour. */
#define NEIGHBOUR_LINES 3

/* A line with enough code to be known by it. */
typedef struct {
    uint32_t number;
    uint32_t hash;
    TokenRange tokens;
} CodeLine;

static uint32_t column_of(const FunctionText *text, const CToken *token)
{
    const char *start = token->text;
    while (start > text->source && start[-1] != '\n')
        start--;
    return (uint32_t)(token->text - start) + 1;
}

/* The first token at or after the frame's place. */
static guint find_token(const FunctionText *text, const Frame *frame)
{
    guint index = text->body;
    for (; index < text->tokens->len; index++) {
        const CToken *token = text_token(text, index);
        if (token->line > frame->line ||
            (token->line == frame->line && column_of(text, token) >= frame->column))
            break;
    }
    return index;
}

/* A `<` or `>` that is no shift, and does not sort characters. */
static bool checks_bound(const FunctionText *text, TokenRange condition)
{
    for (guint i = condition.first; i < condition.end; i++) {
        if (!text_is_sign_at(text, i, "<>") || text_is_sign_at(text, i - 1, "<>") ||
            text_is_sign_at(text, i + 1, "<>"))
            continue;
        guint right = text_is_at(text, i + 1, "=") ? i + 2 : i + 1;
        if (text_token(text, i - 1)->kind != C_TOKEN_CHARACTER &&
            text_token(text, right)->kind != C_TOKEN_CHARACTER)
            return true;
    }
    return false;
}

/* Where a walk through a function has got to. Stretches are named by their first lines. */
typedef struct {
    GArray *outer;  /* of uint32_t: the stretches of the blocks around this one */
    uint32_t block; /* that of this block */
    uint32_t body;  /* that of the statement which follows a condition; otherwise 0 */
} Walk;

static void enter_block(Walk *walk)
{
    g_array_append_val(walk->outer, walk->block);
    if (walk->body)
        walk->block = walk->body;
    walk->body = 0;
}

static void leave_block(Walk *walk)
{
    if (walk->outer->len > 0) {
        walk->block = g_array_index(walk->outer, uint32_t, walk->outer->len - 1);
        g_array_set_size(walk->outer, walk->outer->len - 1);
    }
    walk->body = 0;
}

/* Returns the index of the last token that it has passed. A loop's condition is part of the loop.
 */
static guint pass_token(Walk *walk, const FunctionText *text, guint index, guint goal)
{
    uint32_t line = text_token(text, index)->line;
    if (text_is_at(text, index, "for") || text_is_at(text, index, "while")) {
        walk->body = line;
        return text_range_until(text, index + 2, "").end;
    }
    if (text_is_at(text, index, "if")) {
        TokenRange condition = text_range_until(text, index + 2, "");
        if (checks_bound(text, condition))
            walk->block = line;
        if (goal > condition.end)
            walk->body = text_token(text, condition.end + 1)->line;
        return condition.end;
    }
    if (text_is_at(text, index, "else") && !text_is_at(text, index + 1, "if"))
        walk->body = line;
    else if (text_is_at(text, index, "case") || text_is_at(text, index, "default"))
        walk->block = line;
    else if (text_is_at(text, index, "{"))
        enter_block(walk);
    else if (text_is_at(text, index, "}"))
        leave_block(walk);
    else if (text_is_at(text, index, ";"))
        walk->body = 0;
    return index;
}

static uint32_t find_stretch(const FunctionText *text, guint goal)
{
    g_autoptr(GArray) outer = g_array_new(false, false, sizeof(uint32_t));
    Walk walk = {.outer = outer, .block = text_token(text, 0)->line};
    for (guint i = text->body; i < goal; i++)
        i = pass_token(&walk, text, i, goal);
    return walk.body ? walk.body : walk.block;
}

static GArray *list_lines(const FunctionText *text)
{
    GArray *lines = g_array_new(false, false, sizeof(CodeLine));
    for (guint i = 0; i < text->tokens->len;) {
        CodeLine line = {.number = text_token(text, i)->line, .tokens.first = i};
        uint64_t hash = 0;
        for (; text_token(text, i)->line == line.number; i++)
            hash = hash_bytes(hash, text_token(text, i)->text, text_token(text, i)->length);
        line.hash = (uint32_t)(hash ^ hash >> 32);
        line.tokens.end = i;
        if (i - line.tokens.first >= MIN_LINE_TOKENS)
            g_array_append_val(lines, line);
    }
    return lines;
}

CauseSite stretch_find_site(const FunctionText *text, const Frame *frame)
{
    CauseSite site = {.stretch = find_stretch(text, find_token(text, frame))};
    g_autoptr(GArray) lines = list_lines(text);
    for (guint i = 0; i < lines->len && !site.next; i++) {
        const CodeLine *line = &g_array_index(lines, CodeLine, i);
        if (line->number < frame->line)
            site.previous = line->hash;
        else if (line->number == frame->line)
            site.own = line->hash;
        else
            site.next = line->hash;
    }
    return site;
}

/* 0 stands for the start or the end of the function. */
static bool has_neighbour(const GArray *lines, guint index, int step, uint32_t hash)
{
    for (int i = 1; i <= NEIGHBOUR_LINES; i++) {
        index += (guint)step;
        if (index >= lines->len)
            return hash == 0;
        if (g_array_index(lines, CodeLine, index).hash == hash)
            return true;
    }
    return false;
}

/* A line is known by its code, or if that was edited, by both its neighbours. */
static int rate_line(const GArray *lines, guint index, const CauseSite *known)
{
    int neighbours = has_neighbour(lines, index, -1, known->previous) +
                     has_neighbour(lines, index, 1, known->next);
    if (g_array_index(lines, CodeLine, index).hash == known->own)
        return 3 + neighbours;
    return neighbours == 2 ? 2 : 0;
}

static bool touches_stretch(const FunctionText *text, const CodeLine *line, uint32_t stretch)
{
    for (guint i = line->tokens.first; i < line->tokens.end; i++) {
        if (find_stretch(text, i) == stretch)
            return true;
    }
    return false;
}

bool stretch_lies_elsewhere(const FunctionText *text, const CauseSite *known, const CauseSite *seen)
{
    g_autoptr(GArray) lines = list_lines(text);
    int best = 0;
    for (guint i = 0; i < lines->len; i++)
        best = MAX(best, rate_line(lines, i, known));
    for (guint i = 0; best > 0 && i < lines->len; i++) {
        if (rate_line(lines, i, known) == best &&
            touches_stretch(text, &g_array_index(lines, CodeLine, i), seen->stretch))
            return false;
    }
    return best > 0;
}
