/* The tokens of any text follow each other without a gap. Its first line is an expression, which
 * has the same value in brackets. */
#include "core/base/c_tokens.h"
#include "core/program/source_constants.h"
#include "tests/fuzz/probes.h"

static void assert_tokens_cover(const char *data, size_t size)
{
    CTokenizer tokenizer = c_tokenizer_start(data, size);
    const char *next = data;
    CToken token;
    while (c_tokenizer_next(&tokenizer, &token)) {
        g_assert_true(token.text == next && token.length > 0);
        next += token.length;
    }
    g_assert_true(next == data + size);
}

void probe_source(const char *data, size_t size)
{
    assert_tokens_cover(data, size);
    char *text = g_strndup(data, size);
    g_autofree char *expression = g_strndup(text, strcspn(text, "\n"));
    SourceConstants *constants = source_constants_new(text);
    g_autoptr(GPtrArray) scope = g_ptr_array_new();
    g_ptr_array_add(scope, constants);
    g_autofree char *bracketed = g_strdup_printf("(%s\n)", expression);
    int64_t value, again;
    if (source_constants_evaluate(scope, expression, &value)) {
        /* The brackets may be one step too many. */
        g_assert_true(!source_constants_evaluate(scope, bracketed, &again) || again == value);
        source_constants_sibling(scope, expression, value + (value < INT64_MAX));
    }
    g_free(source_constants_macro(scope, expression));
    source_constants_free(constants);
}
