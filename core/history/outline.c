#include "core/history/outline.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    const char *start;
    size_t length;
} Word;

typedef struct {
    const char *at, *end;
    uint32_t line;
    GArray *outline;
    GArray *depths; /* of braces, at each open #if */
    unsigned braces, parentheses;
    bool in_function;

    /* Of the declaration that is being read at the top level. */
    char previous; /* the last token: its character, or 'a' for a word */
    Word word;     /* the last one */
    Word name;     /* the one before the last parameter list */
    uint32_t first_line;
    uint32_t name_first_line; /* `first_line` as it was at the name */
    bool holds_definitions;   /* a namespace */
} Scanner;

static bool is_word_character(char c)
{
    return g_ascii_isalnum(c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static bool word_is(Word word, const char *text)
{
    return word.length == strlen(text) && memcmp(word.start, text, word.length) == 0;
}

static bool looking_at(const Scanner *scanner, const char *text)
{
    return word_is((Word){scanner->at, MIN(strlen(text), (size_t)(scanner->end - scanner->at))},
                   text);
}

static void step(Scanner *scanner)
{
    if (scanner->at < scanner->end)
        scanner->line += *scanner->at++ == '\n';
}

/* Up to `closer` or the end of the line, unless a backslash hides them. */
static void skip_until(Scanner *scanner, char closer)
{
    while (scanner->at < scanner->end && *scanner->at != closer && *scanner->at != '\n') {
        if (looking_at(scanner, "\\\r"))
            scanner->at += 2;
        else if (*scanner->at == '\\')
            scanner->at++;
        step(scanner);
    }
}

static bool skip_comment_or_literal(Scanner *scanner)
{
    char first = *scanner->at;
    if (looking_at(scanner, "//")) {
        skip_until(scanner, '\n');
    } else if (looking_at(scanner, "/*")) {
        for (scanner->at += 2; scanner->at < scanner->end && !looking_at(scanner, "*/");)
            step(scanner);
        step(scanner);
        step(scanner);
    } else if (first == '"' || first == '\'') {
        step(scanner);
        skip_until(scanner, first);
        if (!looking_at(scanner, "\n"))
            step(scanner);
    } else {
        return false;
    }
    return true;
}

static Word read_word(Scanner *scanner)
{
    const char *start = scanner->at;
    while (scanner->at < scanner->end && is_word_character(*scanner->at))
        scanner->at++;
    return (Word){start, (size_t)(scanner->at - start)};
}

/* The branches of an #if may each open the same brace. */
static void read_directive(Scanner *scanner)
{
    do
        step(scanner);
    while (looking_at(scanner, " ") || looking_at(scanner, "\t"));
    GArray *depths = scanner->depths;
    if (looking_at(scanner, "if"))
        g_array_append_val(depths, scanner->braces);
    else if (depths->len && looking_at(scanner, "el"))
        scanner->braces = g_array_index(depths, unsigned, depths->len - 1);
    else if (depths->len && looking_at(scanner, "endif"))
        g_array_set_size(depths, depths->len - 1);
    while (scanner->at < scanner->end && *scanner->at != '\n') {
        if (looking_at(scanner, "\\"))
            scanner->at += looking_at(scanner, "\\\r") ? 2 : 1;
        else if (skip_comment_or_literal(scanner))
            continue;
        step(scanner);
    }
}

static void forget_declaration(Scanner *scanner)
{
    scanner->name = (Word){0};
    scanner->first_line = 0;
    scanner->parentheses = 0;
    scanner->holds_definitions = false;
}

/* A body follows the parameters, or old-style declarations of them, or C++'s `const`. */
static void open_brace(Scanner *scanner)
{
    if (scanner->holds_definitions || word_is(scanner->word, "extern")) {
        forget_declaration(scanner);
        return;
    }
    bool qualified = word_is(scanner->word, "const") || word_is(scanner->word, "noexcept");
    scanner->braces = 1;
    scanner->in_function = scanner->name.length && !word_is(scanner->name, "__attribute__") &&
                           (scanner->previous == ')' || scanner->previous == ';' || qualified);
    if (scanner->in_function) {
        Definition definition = {g_strndup(scanner->name.start, scanner->name.length),
                                 scanner->name_first_line, scanner->line};
        g_array_append_val(scanner->outline, definition);
    }
    forget_declaration(scanner);
}

static void read_in_body(Scanner *scanner, char token)
{
    if (token == '{')
        scanner->braces++;
    else if (token == '}')
        scanner->braces--;
    if (scanner->in_function)
        g_array_index(scanner->outline, Definition, scanner->outline->len - 1).last_line =
            scanner->line;
}

/* The last word before a parameter list is the name, also in `API(name)(int)` and `(name)(int)`. */
static void read_at_top(Scanner *scanner, char token, Word word)
{
    if (!scanner->first_line)
        scanner->first_line = scanner->line;
    if (token == 'a') {
        scanner->word = word;
        scanner->holds_definitions |= word_is(word, "namespace");
    } else if (token == '(' && scanner->parentheses++ == 0) {
        scanner->name = scanner->word;
        scanner->name_first_line = scanner->first_line;
    } else if (token == ')' && scanner->parentheses) {
        scanner->parentheses--;
    } else if (token == ';' || token == '}') {
        scanner->first_line = 0;
        scanner->holds_definitions = false;
    } else if (token == '{') {
        open_brace(scanner);
    }
    scanner->previous = token;
}

static void clear_definition(void *definition)
{
    g_free(((Definition *)definition)->name);
}

GArray *outline_new(const char *text, size_t size)
{
    g_autoptr(GArray) depths = g_array_new(false, false, sizeof(unsigned));
    Scanner scanner = {text, text + size, 1, g_array_new(false, false, sizeof(Definition)),
                       .depths = depths};
    g_array_set_clear_func(scanner.outline, clear_definition);
    while (scanner.at < scanner.end) {
        char token = is_word_character(*scanner.at) ? 'a' : *scanner.at;
        if (token == '#') {
            read_directive(&scanner);
        } else if (!skip_comment_or_literal(&scanner)) {
            Word word = read_word(&scanner);
            if (scanner.braces)
                read_in_body(&scanner, token);
            else if (!g_ascii_isspace(token))
                read_at_top(&scanner, token, word);
            if (token != 'a')
                step(&scanner);
        }
    }
    return scanner.outline;
}

const char *outline_function_at(const GArray *outline, uint32_t line)
{
    guint low = 0, high = outline->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        const Definition *definition = &g_array_index(outline, Definition, middle);
        if (line < definition->first_line)
            high = middle;
        else if (line > definition->last_line)
            low = middle + 1;
        else
            return definition->name;
    }
    return NULL;
}
