#include "core/driver_build/plan.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/spelling.h"
#include "core/base/syntax.h"

#define TOKEN_PATTERN                                                            \
    "\"(?:[ !#-\\[\\]-~]|\\\\[ "                                                 \
    "-~])*+\"|[\\w./-]+:\\w+|-?[0-9][\\w.]*|[A-Za-z_]\\w*(?:\\.[A-Za-z_]\\w*)*|" \
    "[=!<>]=|\\S"

#define DEPTH_MAX 64 /* of blocks within each other */

/* By TermKind, from TERM_ANY on. */
static const char *const term_words[] = {"any",   "range",  "oneof", "text", "bytes",
                                         "frame", "length", "past",  "file", "room",
                                         "sink",  "stub",   "lazy",  NULL};

/* By StepKind, from STEP_BREAK on. */
static const char *const step_words[] = {"break",  "end", "if",    "while", "repeat",
                                         "choose", "for", "split", NULL};

typedef struct {
    char **next; /* the last token is empty */
    PlanStep *step;
    GError **error;
} PlanReader;

bool plan_error(GError **error, const PlanStep *step, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *message = g_strdup_vprintf(format, args);
    va_end(args);
    return error_set(error, VIVO_ERROR_USAGE, CONFIG_FILE_NAME ":%u: %s", step->line, message);
}

bool plan_is_keyword(const char *text)
{
    return g_strv_contains(step_words, text);
}

static GStrv split_tokens(const char *text)
{
    g_autoptr(GRegex) token = g_regex_new(TOKEN_PATTERN, G_REGEX_RAW, 0, NULL);
    g_autoptr(GStrvBuilder) tokens = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(token, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0);
        g_strv_builder_add(tokens, word);
    }
    g_strv_builder_add(tokens, "");
    return g_strv_builder_end(tokens);
}

static bool take(PlanReader *reader, const char *token)
{
    if (!g_str_equal(*reader->next, token))
        return false;
    if (*token)
        reader->next++;
    return true;
}

static bool refuse(const PlanReader *reader, const char *wanted)
{
    if (!**reader->next)
        return plan_error(reader->error, reader->step, "expected %s at the end of the line",
                          wanted);
    return plan_error(reader->error, reader->step, "expected %s, not \"%.40s\"", wanted,
                      *reader->next);
}

static bool expect(PlanReader *reader, const char *token, const char *wanted)
{
    if (take(reader, token))
        return true;
    return refuse(reader, wanted);
}

static bool is_name(const char *token)
{
    return g_ascii_isalpha(*token) || *token == '_';
}

/* A static function whose name is not unique is file.c:name. */
static bool is_function(const char *token)
{
    return syntax_is_identifier(token) || (*token != '"' && strchr(token, ':') && token[1]);
}

static bool is_value(const char *token)
{
    return g_ascii_isalnum(*token) || *token == '_' ||
           (*token && strchr("\"-", *token) && token[1]);
}

static bool read_word(PlanReader *reader, bool (*fits)(const char *), const char *wanted,
                      char **word)
{
    if (!fits(*reader->next))
        return refuse(reader, wanted);
    *word = g_strdup(*reader->next++);
    return true;
}

static int find_word(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++) {
        if (g_str_equal(words[i], word))
            return i;
    }
    return -1;
}

static void term_free(void *data)
{
    Term *term = data;
    g_free(term->name);
    g_free(term->seed);
    g_ptr_array_unref(term->values);
    g_free(term);
}

/* What stands between the parentheses of `range(name = seed, 0, 9)`. */
static bool read_operands(PlanReader *reader, Term *term)
{
    if (term->kind == TERM_SINK || term->kind == TERM_LAZY)
        return expect(reader, ")", "\")\"");
    if (!read_word(reader, syntax_is_identifier, "a name", &term->name) ||
        (take(reader, "=") && !read_word(reader, is_value, "a value", &term->seed)))
        return false;
    for (char *value = NULL; take(reader, ",");) {
        if (!read_word(reader, is_value, "a value", &value))
            return false;
        g_ptr_array_add(term->values, value);
    }
    return expect(reader, ")", "\",\" or \")\"");
}

static bool read_term(PlanReader *reader)
{
    Term *term = g_new0(Term, 1);
    term->values = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(reader->step->terms, term);
    term->by_address = take(reader, "&");
    term->callee_owns = take(reader, "+");
    g_autofree char *word = NULL;
    if (!read_word(reader, is_value, "an argument", &word))
        return false;
    if (!take(reader, "(")) {
        term->kind = is_name(word) ? TERM_NAME : TERM_LITERAL;
        term->name = g_steal_pointer(&word);
        return true;
    }
    int known = find_word(term_words, word);
    g_autofree char *hint = spelling_hint(word, term_words);
    if (known < 0)
        return plan_error(reader->error, reader->step, "no kind of argument \"%s\"%s", word, hint);
    term->kind = TERM_ANY + known;
    return read_operands(reader, term);
}

static bool read_call(PlanReader *reader)
{
    if (!read_word(reader, is_function, "a function", &reader->step->function) ||
        !expect(reader, "(", "\"(\""))
        return false;
    if (take(reader, ")"))
        return true;
    while (read_term(reader)) {
        if (!take(reader, ","))
            return expect(reader, ")", "\",\" or \")\"");
    }
    return false;
}

static bool comes_second(const PlanReader *reader, const char *token)
{
    return **reader->next && g_str_equal(reader->next[1], token);
}

/* A call, an assignment, or in a condition a variable. */
static bool read_action(PlanReader *reader)
{
    PlanStep *step = reader->step;
    if (!comes_second(reader, "(")) {
        if (!read_word(reader, is_name, "a call or a variable", &step->target))
            return false;
        if (step->kind != STEP_CALL && !g_str_equal(*reader->next, "="))
            return true;
        if (!expect(reader, "=", "\"=\" or \"(\""))
            return false;
    }
    bool is_term = !comes_second(reader, "(") || find_word(term_words, *reader->next) >= 0;
    if (step->kind != STEP_CALL || !step->target || !is_term)
        return read_call(reader);
    step->kind = STEP_ASSIGN;
    return read_term(reader);
}

static bool read_test(PlanReader *reader)
{
    static const char *const comparisons[] = {"==", "!=", "<", "<=", ">", ">=", NULL};
    if (!g_strv_contains(comparisons, *reader->next))
        return true;
    const char *comparison = *reader->next++;
    g_autofree char *value = NULL;
    if (!read_word(reader, is_value, "a value", &value))
        return false;
    reader->step->test = g_strjoin(" ", comparison, value, NULL);
    return true;
}

static bool read_step(PlanReader *reader)
{
    PlanStep *step = reader->step;
    int known = find_word(step_words, *reader->next);
    /* A library may have a function of that name, and a plan a variable. */
    if (STEP_BREAK + known == STEP_SPLIT &&
        (comes_second(reader, "(") || comes_second(reader, "=")))
        known = -1;
    step->kind = STEP_CALL;
    if (known >= 0) {
        step->kind = STEP_BREAK + known;
        reader->next++;
    }
    switch (step->kind) {
    case STEP_END:
        return true;
    case STEP_REPEAT:
        return read_word(reader, is_value, "a number", &step->target);
    case STEP_CHOOSE:
    case STEP_SPLIT:
        return read_word(reader, syntax_is_identifier, "a name", &step->target);
    case STEP_FOR:
        return read_word(reader, syntax_is_identifier, "a name", &step->target) &&
               expect(reader, "in", "\"in\"") && read_term(reader);
    case STEP_BREAK:
        return expect(reader, "unless", "\"unless\"") && read_action(reader) && read_test(reader);
    default:
        return read_action(reader) && (known < 0 || read_test(reader));
    }
}

static void step_free(void *data)
{
    PlanStep *step = data;
    g_free(step->target);
    g_free(step->function);
    g_free(step->test);
    g_ptr_array_unref(step->terms);
    g_free(step);
}

static PlanStep *add_step(GPtrArray *steps, unsigned line)
{
    PlanStep *step = g_new(PlanStep, 1);
    *step = (PlanStep){
        .kind = STEP_END, .line = line, .terms = g_ptr_array_new_with_free_func(term_free)};
    g_ptr_array_add(steps, step);
    return step;
}

GPtrArray *plan_parse(const ConfigList *lines, GError **error)
{
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func(step_free);
    int depth = 0;
    for (size_t i = 0; i < lines->count; i++) {
        g_auto(GStrv) tokens = split_tokens(lines->items[i].text);
        PlanReader reader = {tokens, add_step(steps, lines->items[i].line), error};
        if (!read_step(&reader) || !expect(&reader, "", "the end of the line"))
            return NULL;
        if (reader.step->kind >= STEP_IF)
            depth++;
        else if (reader.step->kind == STEP_END)
            depth--;
        if (depth < 0) {
            plan_error(error, reader.step, "this `end` closes nothing; take it out");
            return NULL;
        }
        if (depth > DEPTH_MAX) {
            plan_error(error, reader.step, "more than %d blocks are open; close some with `end`",
                       DEPTH_MAX);
            return NULL;
        }
    }
    for (; depth > 0; depth--)
        add_step(steps, 0);
    return g_steal_pointer(&steps);
}
