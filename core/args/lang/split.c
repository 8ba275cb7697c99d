#include "core/args/lang/split.h"

#include "core/args/lang/spec.h"

#include <string.h>

#define MAX_WRAPPING 8

static const char *const conjunctions[] = {"&&", "∧", NULL};
static const char *const commas[] = {",", NULL};

static TextRange trim(const char *text, TextRange range)
{
    while (range.start < range.end && g_ascii_isspace(text[range.start]))
        range.start++;
    while (range.end > range.start && g_ascii_isspace(text[range.end - 1]))
        range.end--;
    return range;
}

/* Steps over one byte, or over a character constant, and keeps count of brackets. */
static size_t step(const char *text, size_t at, size_t end, int *depth)
{
    size_t quoted = 0;
    if (text[at] == '\'' && at + 2 < end)
        quoted = 2 + (text[at + 1] == '\\');
    if (quoted && at + quoted < end && text[at + quoted] == '\'')
        return at + quoted + 1;
    if (strchr("([{", text[at]))
        ++*depth;
    if (strchr(")]}", text[at]))
        --*depth;
    return at + 1;
}

static bool is_wrapped(const char *text, TextRange range)
{
    if (range.start == range.end || text[range.start] != '(')
        return false;
    int depth = 0;
    size_t at = range.start;
    do
        at = step(text, at, range.end, &depth);
    while (at < range.end && depth > 0);
    return at == range.end && depth == 0 && text[at - 1] == ')';
}

static size_t separator_at(const char *text, const char *const *separators)
{
    for (; *separators; separators++) {
        if (strncmp(text, *separators, strlen(*separators)) == 0)
            return strlen(*separators);
    }
    return 0;
}

static void split(GArray *terms, const char *text, TextRange range, const char *const *separators,
                  unsigned wrapping)
{
    int depth = 0;
    for (size_t at = range.start, start = at;;) {
        size_t length = 0;
        if (at < range.end && depth <= 0)
            length = separator_at(text + at, separators);
        if (at < range.end && !length) {
            at = step(text, at, range.end, &depth);
            continue;
        }
        TextRange term = trim(text, (TextRange){start, at});
        if (wrapping < MAX_WRAPPING && is_wrapped(text, term))
            split(terms, text, (TextRange){term.start + 1, term.end - 1}, separators, wrapping + 1);
        else
            g_array_append_val(terms, term);
        if (!length)
            return;
        at += length;
        start = at;
    }
}

static GArray *split_line(const char *text, const char *const *separators)
{
    GArray *terms = g_array_new(FALSE, FALSE, sizeof(TextRange));
    TextRange all = trim(text, (TextRange){0, strlen(text)});
    if (all.start < all.end)
        split(terms, text, all, separators, 0);
    return terms;
}

GArray *split_constraints(const char *text)
{
    return split_line(text, conjunctions);
}

GArray *split_paths(const char *text)
{
    return split_line(text, commas);
}

static char **split_to_strings(const char *text, const char *const *separators)
{
    g_autoptr(GArray) terms = split_line(text ? text : "", separators);
    char **strings = g_new0(char *, terms->len + 1);
    for (guint i = 0, n = 0; i < terms->len; i++) {
        TextRange term = g_array_index(terms, TextRange, i);
        if (term.start < term.end)
            strings[n++] = g_strndup(text + term.start, term.end - term.start);
    }
    return strings;
}

char **arg_split_constraints(const char *text)
{
    return split_to_strings(text, conjunctions);
}

char **arg_split_paths(const char *text)
{
    return split_to_strings(text, commas);
}
