/* The tokenizer for C sources, and the places that a patch finds with it. */
#include "core/base/c_tokens.h"

#include <string.h>

#include "core/findings/repro/source_places.h"

static const char *const kind_names[] = {
    [C_TOKEN_COMMENT] = "comment",     [C_TOKEN_WORD] = "word",
    [C_TOKEN_NUMBER] = "number",       [C_TOKEN_STRING] = "string",
    [C_TOKEN_CHARACTER] = "char",      [C_TOKEN_HASH] = "hash",
    [C_TOKEN_DIRECTIVE] = "directive", [C_TOKEN_HEADER_NAME] = "header",
    [C_TOKEN_PUNCTUATION] = "",
};

/* `expected` has KIND[TEXT] for each token but white space, and a + after those of directives. */
static void assert_tokens(const char *text, const char *expected)
{
    g_autoptr(GString) found = g_string_new(NULL);
    CTokenizer tokenizer = c_tokenizer_start(text, strlen(text));
    CToken token;
    while (c_tokenizer_next(&tokenizer, &token)) {
        if (!kind_names[token.kind])
            continue;
        g_string_append_printf(found, "%s[%.*s]%s ", kind_names[token.kind], (int)token.length,
                               token.text, token.in_directive ? "+" : "");
    }
    g_assert_cmpstr(g_strchomp(found->str), ==, expected);
}

static void test_splits_words_numbers_and_punctuation(void)
{
    assert_tokens("a$1->b-é", "word[a$1] [->] word[b] [-] word[é]");
    assert_tokens("1.5e+3f-.5+0x1p-2,1'000",
                  "number[1.5e+3f] [-] number[.5] [+] number[0x1p-2] [,] number[1'000]");
    assert_tokens("\xef\xbb\xbfint", "word[int]");
}

static void test_literals_and_comments_hide_each_other(void)
{
    assert_tokens("\"/*\\\"\" '\"' '\\\\' x", "string[\"/*\\\"\"] char['\"'] char['\\\\'] word[x]");
    assert_tokens("/*/ \" */ a // /* \nb", "comment[/*/ \" */] word[a] comment[// /* ] word[b]");
    assert_tokens("u8R\"x(/*)\"\n)x\" R", "string[u8R\"x(/*)\"\n)x\"] word[R]");
}

static void test_an_open_literal_ends_with_its_line(void)
{
    assert_tokens("don't {\n}", "word[don] char['t {] [}]");
}

static void test_a_backslash_continues_a_line(void)
{
    assert_tokens("// a\\\r\nb\nc", "comment[// a\\\r\nb] word[c]");
    assert_tokens("\"a\\\nb\" c", "string[\"a\\\nb\"] word[c]");
    assert_tokens("#if \\\r\n a /*\n*/ #b\nc",
                  "hash[#]+ directive[if]+ word[a]+ comment[/*\n*/]+ [#]+ word[b]+ word[c]");
}

static void test_header_names_follow_only_include(void)
{
    assert_tokens("# /**/ include <a/*b>\n",
                  "hash[#]+ comment[/**/]+ directive[include]+ header[<a/*b>]+");
    assert_tokens("#include_next \"a\\\" x",
                  "hash[#]+ directive[include_next]+ header[\"a\\\"]+ word[x]+");
    assert_tokens("#include\n<a>", "hash[#]+ directive[include]+ [<] word[a] [>]");
    assert_tokens("#\nif", "hash[#]+ word[if]");
}

static void test_a_comment_carries_over_to_the_next_text(void)
{
    CTokenizer first = c_tokenizer_start("/* a", 4), second = c_tokenizer_start("b */ c", 6);
    CToken token;
    g_assert_false(c_tokenizer_next_code(&first, &token));
    second.in_comment = first.in_comment;
    g_assert_true(c_tokenizer_next_code(&second, &token));
    g_assert_true(c_token_is(&token, "c"));
    g_assert_false(second.in_comment);
}

static void test_every_byte_is_in_one_token(void)
{
    static const char alphabet[] = "\\\r\n#/*\"'<>-.()Ru1e \xef";
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        size_t size = g_rand_int_range(random, 1, 40), offset = 0;
        g_autofree char *text = g_malloc(size);
        for (size_t i = 0; i < size; i++)
            text[i] = alphabet[g_rand_int_range(random, 0, sizeof alphabet)];
        CTokenizer tokenizer = c_tokenizer_start(text, size);
        CToken token;
        uint32_t line = 1;
        while (c_tokenizer_next(&tokenizer, &token)) {
            g_assert_true(token.text == text + offset && token.length > 0);
            g_assert_cmpuint(token.line, ==, line);
            for (size_t i = 0; i < token.length; i++)
                line += text[offset++] == '\n';
        }
        g_assert_cmpuint(offset, ==, size);
    }
}

static void test_a_patch_finds_its_places_in_code_only(void)
{
    g_autoptr(GString) text = g_string_new("int before(void) {\n"
                                           "    return 0;\n"
                                           "} /* before */\n"
                                           "/* About f;\n"
                                           "\n"
                                           " * at length. */\n"
                                           "static int\n"
                                           "f(S *s /* { */)\n"
                                           "{ puts(\"g()\"); s->g(); gg(); return g /**/ (1); }\n");
    g_assert_true(g_str_has_prefix(text->str + source_find_definition(text, 8), "/* About f"));
    g_assert_cmpuint(source_find_definition(text, 1), ==, 0);
    g_assert_true(g_str_has_prefix(text->str + source_find_body(text, 8), " puts("));
    g_assert_true(g_str_has_prefix(text->str + source_find_call(text, 9, "g"), "g /**/ (1)"));
    g_assert_cmpuint(source_find_call(text, 8, "g"), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/c-tokens/splits-words-numbers-and-punctuation",
                    test_splits_words_numbers_and_punctuation);
    g_test_add_func("/c-tokens/literals-and-comments-hide-each-other",
                    test_literals_and_comments_hide_each_other);
    g_test_add_func("/c-tokens/an-open-literal-ends-with-its-line",
                    test_an_open_literal_ends_with_its_line);
    g_test_add_func("/c-tokens/a-backslash-continues-a-line", test_a_backslash_continues_a_line);
    g_test_add_func("/c-tokens/header-names-follow-only-include",
                    test_header_names_follow_only_include);
    g_test_add_func("/c-tokens/a-comment-carries-over-to-the-next-text",
                    test_a_comment_carries_over_to_the_next_text);
    g_test_add_func("/c-tokens/every-byte-is-in-one-token", test_every_byte_is_in_one_token);
    g_test_add_func("/c-tokens/a-patch-finds-its-places-in-code-only",
                    test_a_patch_finds_its_places_in_code_only);
    return g_test_run();
}
