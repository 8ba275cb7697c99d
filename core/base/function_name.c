#include "core/base/function_name.h"

#include "core/base/strings.h"
#include "core/base/syntax.h"

#include <stdlib.h>
#include <string.h>

#define OPERATOR "operator"
#define ANONYMOUS "(anonymous namespace)::"

/* A longer one comes before any that it begins with. */
static const char *const operator_signs[] = {
    "()", "[]", "<=>", "<<=", ">>=", "->*", "->", "<<", ">>", "<=", ">=", "<", ">",
};

static size_t word_length(const char *text)
{
    return strspn(text, SYNTAX_NAME_CHARACTERS);
}

static bool begins_with_word(const char *text, const char *word)
{
    return g_str_has_prefix(text, word) && word_length(text) == strlen(word);
}

/* Of what follows the word "operator": a sign, or else words as in "new[]" or "const char*". */
static size_t operator_length(const char *text)
{
    size_t blanks = strspn(text, " ");
    const char *sign = text + blanks;
    for (size_t i = 0; i < G_N_ELEMENTS(operator_signs); i++) {
        if (!g_str_has_prefix(sign, operator_signs[i]))
            continue;
        size_t length = blanks + strlen(operator_signs[i]);
        return length + g_str_has_prefix(text + length, " <");
    }
    if (word_length(sign) == 0)
        return blanks + strspn(sign, "+-*/%^&|~!=,");
    /* Without its parameters, it may have a place after it: "operator bool a.cc:12". */
    size_t words = strcspn(sign, "(");
    const char *last = memrchr(sign, ' ', words);
    if (last && !sign[words] && strchr(last, '.'))
        words = last - sign;
    return blanks + words;
}

/* Of a word, an operator's name, a pair of brackets with all that it holds, or one character. */
static size_t piece_length(const char *text)
{
    size_t length = 0;
    unsigned depth = 0;
    do {
        const char *at = text + length;
        if (begins_with_word(at, OPERATOR)) {
            length += strlen(OPERATOR) + operator_length(at + strlen(OPERATOR));
            continue;
        }
        if (strchr("(<[{", *at))
            depth++;
        else if (strchr(")>]}", *at) && depth > 0)
            depth--;
        length += MAX(word_length(at), 1);
    } while (depth > 0 && text[length]);
    return length;
}

size_t function_name_length(const char *text)
{
    static const char *const qualifiers[] = {" const", " volatile", " &&", " &"};
    const char *at = text;
    while (*at && *at != ' ') {
        bool is_list = *at == '(';
        at += piece_length(at);
        for (size_t i = 0; is_list && i < G_N_ELEMENTS(qualifiers); i++) {
            size_t length = strlen(qualifiers[i]);
            if (g_str_has_prefix(at, qualifiers[i]) && strchr(" :", at[length]))
                at += length;
        }
    }
    return at - text;
}

static void drop_abi_tags(GString *text)
{
    for (const char *tag; (tag = strstr(text->str, "[abi:")) && strchr(tag, ']');)
        g_string_erase(text, tag - text->str, strchr(tag, ']') + 1 - tag);
}

char *function_name_demangle(const char *symbol)
{
    /* Of the C++ ABI, whose header is not C. */
    extern char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);
    char *plain = NULL;
    if (g_str_has_prefix(symbol, "_Z"))
        plain = __cxa_demangle(symbol, NULL, NULL, NULL);
    if (!plain)
        return g_strdup(symbol);
    g_autoptr(GString) text = g_string_new(plain);
    free(plain);
    g_string_replace(text, ANONYMOUS, "", 0);
    drop_abi_tags(text);
    /* A template's result stands before its name. */
    const char *name = text->str;
    while (name[function_name_length(name)])
        name += function_name_length(name) + 1;
    return g_strdup(*name ? name : text->str);
}

/* The last colon that is not part of "::", or NULL. */
static const char *find_file_end(const char *text)
{
    const char *found = NULL;
    for (const char *at = strchr(text, ':'); at; at = strchr(at + strspn(at, ":"), ':')) {
        if (at[1] != ':')
            found = at;
    }
    return found;
}

static void split(FunctionName *name, const char *text)
{
    GPtrArray *parts = g_ptr_array_new();
    const char *start = text;
    const char *params = NULL;
    for (const char *at = text; *at;) {
        if (g_str_has_prefix(at, "::")) {
            if (at > start)
                g_ptr_array_add(parts, g_strndup(start, at - start));
            at += strlen("::");
            start = at;
            params = NULL;
            continue;
        }
        if (*at == '(' && !params)
            params = at;
        at += piece_length(at);
    }
    if (!params)
        params = start + strlen(start);
    g_ptr_array_add(parts, g_strchomp(g_strndup(start, params - start)));
    name->parts = strings_end(parts);
    name->params = g_strdup(params);
}

FunctionName *function_name_parse(const char *text)
{
    FunctionName *name = g_new0(FunctionName, 1);
    const char *colon = find_file_end(text);
    if (colon) {
        name->file = g_strndup(text, colon - text);
        text = colon + 1;
    }
    g_autofree char *plain = function_name_demangle(text);
    split(name, plain);
    return name;
}

void function_name_free(FunctionName *name)
{
    if (!name)
        return;
    g_free(name->file);
    g_strfreev(name->parts);
    g_free(name->params);
    g_free(name);
}

/* Without its template arguments, its "[deleting]", or the parameters of a function that is a
 * scope. */
static char *bare_part(const char *part)
{
    const char *at = part;
    while (*at && (at == part || !strchr("<([", *at)))
        at += piece_length(at);
    return g_strchomp(g_strndup(part, at - part));
}

char *function_name_base(const char *text)
{
    g_autoptr(FunctionName) name = function_name_parse(text);
    return bare_part(name->parts[g_strv_length(name->parts) - 1]);
}

static void replace_all(char **text, const GRegex *pattern, const char *replacement)
{
    char *replaced = g_regex_replace(pattern, *text, -1, 0, replacement, 0, NULL);
    if (!replaced)
        return;
    g_free(*text);
    *text = replaced;
}

char *function_name_tidy_types(const char *types, bool unscoped)
{
    static GRegex *string, *late_const, *scope;
    if (g_once_init_enter(&scope)) {
        const GRegexCompileFlags flags = G_REGEX_RAW;
        string = g_regex_new("std::(\\w+::)?basic_string<char, std::(\\w+::)?char_traits<char>, "
                             "std::(\\w+::)?allocator<char> ?>",
                             flags, 0, NULL);
        late_const =
            g_regex_new("([(<]|, ?)(\\w[\\w: ]*(<(?:[^<>]++|(?3))*>)?) const\\b", flags, 0, NULL);
        g_once_init_leave(&scope, g_regex_new("\\b\\w+::(?=\\w)", flags, 0, NULL));
    }
    char *text = g_strdup(types);
    if (!strpbrk(text, "(<"))
        return text;
    replace_all(&text, string, "std::string");
    replace_all(&text, late_const, "\\1const \\2");
    if (unscoped)
        replace_all(&text, scope, "");
    return text;
}

char *function_name_types_key(const char *types)
{
    g_autofree char *tidy = function_name_tidy_types(types, true);
    GString *key = g_string_new(tidy);
    g_string_replace(key, " ", "", 0);
    g_string_replace(key, "(void)", "()", 0);
    return g_string_free(key, false);
}

static bool part_matches(const char *part, const char *typed)
{
    g_autofree char *bare = bare_part(part);
    g_autofree char *wanted = function_name_types_key(typed);
    g_autofree char *short_key = function_name_types_key(bare);
    g_autofree char *long_key = function_name_types_key(part);
    return g_str_equal(wanted, short_key) || g_str_equal(wanted, long_key);
}

bool function_name_ends_with(const FunctionName *name, const FunctionName *typed)
{
    unsigned all = g_strv_length(name->parts);
    unsigned count = g_strv_length(typed->parts);
    if (count > all)
        return false;
    for (unsigned i = 0; i < count; i++) {
        if (!part_matches(name->parts[all - count + i], typed->parts[i]))
            return false;
    }
    return true;
}
