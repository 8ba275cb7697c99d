#include "core/base/function_name.h"

#include <string.h>

static void assert_text(char *actual, const char *expected)
{
    g_assert_cmpstr(actual, ==, expected);
    g_free(actual);
}

static void test_symbols_lose_what_nobody_writes(void)
{
    assert_text(function_name_demangle("_ZN12_GLOBAL__N_15twiceIiEET_S1_"), "twice<int>(int)");
    assert_text(function_name_demangle("_ZN1A4nameB5cxx11Ev"), "A::name()");
    assert_text(function_name_demangle("_ZNK1AcvPKcEv"), "A::operator char const*() const");
    assert_text(function_name_demangle("_ZlsIiER1AS1_T_"), "operator<< <int>(A&, int)");
    assert_text(function_name_demangle("_Znothing"), "_Znothing");
    assert_text(function_name_demangle("i"), "i");
}

static void test_the_base_is_the_name_alone(void)
{
    static const char *const names[][2] = {
        {"parse", "parse"},
        {"src/a.c:parse", "parse"},
        {"a.cc:n::Doc::Parse(n::Mode, int) const", "Parse"},
        {"List<n::Pair<int, 3> >::at<long>", "at"},
        {"Doc::~Doc[deleting]", "~Doc"},
        {"Doc::operator()(int)", "operator()"},
        {"Doc::operator<(Doc const&)", "operator<"},
        {"Doc::operator->", "operator->"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"run(int)::$_0::operator()() const", "operator()"},
        {"operators_count", "operators_count"},
        {"a.cc:_ZN3Doc5ParseEv", "Parse"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        assert_text(function_name_base(names[i][0]), names[i][1]);
}

static void test_a_name_ends_before_its_place(void)
{
    static const char *const names[] = {"parse",
                                        "Doc::Put(const char*, int) const",
                                        "Map<int, long>::operator[]",
                                        "operator delete(void*)",
                                        "Doc::operator bool()",
                                        "Doc::operator bool"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *line = g_strconcat(names[i], " const.c:12", NULL);
        g_assert_cmpuint(function_name_length(line), ==, strlen(names[i]));
    }
}

static void test_any_text_is_some_name(void)
{
    static const char *const pieces[] = {"(",        ")", "<",  ">",      ":",    "::",   " ",
                                         "operator", "a", "_Z", " const", "\xff", "[abi:"};
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int i = g_test_rand_int_range(0, 8); i > 0; i--)
            g_string_append(text, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
        g_autoptr(FunctionName) name = function_name_parse(text->str);
        g_assert_true(function_name_ends_with(name, name));
        g_assert_cmpuint(function_name_length(text->str), <=, text->len);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/function-name/symbols-lose-what-nobody-writes",
                    test_symbols_lose_what_nobody_writes);
    g_test_add_func("/function-name/the-base-is-the-name-alone", test_the_base_is_the_name_alone);
    g_test_add_func("/function-name/a-name-ends-before-its-place",
                    test_a_name_ends_before_its_place);
    g_test_add_func("/function-name/any-text-is-some-name", test_any_text_is_some_name);
    return g_test_run();
}
