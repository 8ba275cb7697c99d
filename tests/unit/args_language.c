/* What the constraint compiler refuses and how it says so, and what can be named. */
#include "core/args/lang/paths.h"
#include "core/args/lang/spec.h"
#include "core/base/error.h"
#include "tests/support/c_types.h"

#include <string.h>

static const Signature *signature(void)
{
    const Type *bytes = c_pointer(&c_u8);
    const Type *either =
        c_record(TYPE_UNION, "Either", 8,
                 (Field[]){{"i", &c_int, .offset = 0}, {"d", &c_double, .offset = 0}, {0}});
    const Type *stream = c_record(TYPE_STRUCT, "Stream", 24,
                                  (Field[]){{"next_in", bytes, .offset = 0},
                                            {"avail_in", &c_unsigned, .offset = 8},
                                            {"", either, .offset = 16},
                                            {0}});
    const Type *links =
        c_record(TYPE_STRUCT, "Links", 8, (Field[]){{"next", bytes, .offset = 0}, {0}});
    const Type *mode = c_enum("Mode", (Enumerator[]){{"SLOW", 1}, {"FAST", 4}, {0}});
    return c_signature("f", "buf", bytes, "len", &c_size, "a", &c_u8, "b", &c_int, "x", &c_double,
                       "mode", mode, "strm", c_pointer(stream), "handle", c_pointer(&c_opaque),
                       "links", c_pointer(links), "count", &c_int, "", &c_int, NULL);
}

static void test_mistakes_are_refused_with_their_cause(void)
{
    static const char *const refusals[][3] = {
        {"", NULL, "nothing of f is fuzzed"},
        {"buf,, len", NULL, "a name is missing"},
        {"buf len", NULL, "expected a comma"},
        {"strm->next_inn", NULL, "no member \"next_inn\" in Stream; did you mean \"next_in\"?"},
        {"strm.next_in", NULL, "write \"->\""},
        {"handle", NULL, "handle is struct handle *, which cannot be fuzzed"},
        {"links", NULL, "holds nothing to fuzz"},
        {"strm->i, strm->d", NULL, "share their bytes"},
        {"len", "len <= MAX_LEN", "for a macro, write its value"},
        {"mode", "mode in {FASST}", "did you mean \"FAST\"?"},
        {"buf", "strem(buf)", "did you mean \"stream\"?"},
        {"buf", "strng(buf)", "did you mean \"string\"?"},
        {"len", "len <=", "expected a name or a number after \"len <=\""},
        {"len", "len", "expected ==, !="},
        {"len", "0 < len < 9", "expected \"&&\""},
        {"len", "len < 3 || len > 9", "no \"||\""},
        {"len", "len < 3 &&", "a constraint is missing"},
        {"len", "len < 4k", "\"4k\" is not a number"},
        {"len", "len < 99999999999999999999", "does not fit in 64 bits"},
        {"len", "len < 4 / 0", "division by zero"},
        {"len", "count(len) == 3", "count() needs a pointer or an array, but len is size_t"},
        {"buf", "buf < 3", "write count(buf) for its length"},
        {"len", "string(len)", "needs a pointer to characters"},
        {"len", "nullable(buf)", "needs buf to be fuzzed"},
        {"len", "buf[*] < 3", "add it to the \"fuzz\" list"},
        {"buf", "range(buf, strm->next_in)", "needs strm->next_in to be fuzzed"},
        {"buf, b", "b < 3 && buf[*] < buf[0]", "an element can be compared only"},
        {"b", "b * b < 100", "cannot be solved for b"},
        {"a, b", "a <= b && b <= a", "cycle: a depends on b by \"a <= b\", and b depends on a"},
        {"b", "b < b + 1", "cycle: b depends on itself"},
        {"len", "len > 10 && len < 5", "\"len < 5\" contradicts \"len > 10\""},
        {"len", "len < 0", "as len is size_t"},
        {"a", "a > 255", "contradiction"},
        {"buf, len", "count(buf) == len && count(buf) > 8 && len <= 8", "contradicts"},
        {"a, b", "a > b && b >= 255", "contradicts"},
        {"b", "b in bits(-1)", "not negative"},
        {"b", "b in bits(6) && b > 6", "contradicts"},
        {"b", "b in {1, 5} && b > 1 && b < 5", "contradicts"},
        {"b", "b * 2 == 7", "contradiction"},
        {"x", "x > 1 && x < 1", "contradicts"},
        {"mode", "mode > FAST", "contradicts \"mode is one of its enumerators\""},
        {"buf, len", "count(buf) == len && len > 2000000", "more than the 1 MiB"},
    };
    const Signature *f = signature();
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(ArgSpec) spec = arg_spec_compile_text(
            f, refusals[i][0], (const char *[]){refusals[i][1], NULL}, &error);
        if (spec || error->code != VIVO_ERROR_USAGE || !strstr(error->message, refusals[i][2]))
            g_test_fail_printf("wanted \"%s\", got: %s", refusals[i][2],
                               spec ? "no error" : error->message);
    }
}

static void test_an_error_names_line_and_column(void)
{
    const Signature *f = c_signature("png_decode", "buf", c_pointer(&c_u8), "len", &c_size, NULL);
    ArgLine require[] = {{"count(buf) == len", 8}, {"len > 0 && lenght < 9", 9}};
    ArgPlace place;
    g_autoptr(GError) error = NULL;
    g_assert_null(arg_spec_compile(f, &(ArgSource){"vivo.conf", {"buf, len", 7}, require, 2},
                                   &place, &error));
    g_assert_cmpstr(
        error->message, ==,
        "vivo.conf:9: no parameter \"lenght\" in png_decode(buf, len); did you mean \"len\"?");
    g_assert_cmpint(place.require, ==, 1);
    g_assert_cmpuint(place.column, ==, 12);
}

static void test_text_past_a_limit_is_refused(void)
{
    g_autofree char *deep = g_strnfill(3000, '('), *stars = g_strnfill(3000, '*'),
                    *wide = g_strnfill(5000, 'a');
    g_autoptr(GString) sum = g_string_new("b < 1"), many = g_string_new("b != 0");
    for (int i = 0; i < 1000; i++)
        g_string_append(sum, "+a");
    for (int i = 0; i < 300; i++)
        g_string_append(many, "&&b!=1");
    const char *texts[][2] = {{deep, "nested more than 24 deep"},
                              {stars, "nested more than 24 deep"},
                              {wide, "longer than 4096 bytes"},
                              {sum->str, "more than 128 operands and operators"},
                              {many->str, "at most 256 constraints"}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(
            arg_spec_compile_text(signature(), "b", (const char *[]){texts[i][0], NULL}, &error));
        g_assert_nonnull(strstr(error->message, texts[i][1]));
        g_assert_cmpuint(strlen(error->message), <, 200);
    }
}

/* As many constraints as there may be, as large, and with bounds that creep in every round. */
static void test_text_at_the_limits_compiles(void)
{
    g_autoptr(GString) line = g_string_new("b < count");
    for (int i = 0; i < 63; i++)
        g_string_append(line, " + a");
    const char *require[257] = {"count + 16100 < b"};
    for (int i = 1; i < 256; i++)
        require[i] = line->str;
    g_autoptr(GError) error = NULL;
    g_autoptr(ArgSpec) spec = arg_spec_compile_text(signature(), "b, a", require, &error);
    g_assert_no_error(error);
}

static void test_other_spellings_are_accepted(void)
{
    const char *require[] = {"count(buf) = count ∧ count ≤ 0x10u",
                             "arg11 in {'a', ',', -1, true, 0b11}",
                             "strm->d > 1e-3 && (mode == 3 && len != -1)", NULL};
    g_autoptr(GError) error = NULL;
    g_autoptr(ArgSpec) spec =
        arg_spec_compile_text(signature(), "buf,count , arg11, strm, mode, len", require, &error);
    g_assert_no_error(error);

    g_auto(GStrv) terms = arg_split_constraints(" a in {1, 2}&&(b < 3 ∧ c == '&') ");
    g_assert_cmpstrv(terms, ((const char *[]){"a in {1, 2}", "b < 3", "c == '&'", NULL}));
}

static void test_lines_do_not_matter(void)
{
    const Signature *f = signature();
    g_autoptr(ArgSpec) first =
        arg_spec_compile(f, &(ArgSource){NULL, {"x", 1}, &(ArgLine){"x < 1.5", 2}, 1}, NULL, NULL);
    g_autoptr(ArgSpec) moved =
        arg_spec_compile(f, &(ArgSource){NULL, {"x", 5}, &(ArgLine){"x < 1.5", 6}, 1}, NULL, NULL);
    g_autoptr(ArgSpec) other =
        arg_spec_compile(f, &(ArgSource){NULL, {"x", 1}, &(ArgLine){"x < 2.5", 2}, 1}, NULL, NULL);
    g_assert_cmpuint(arg_spec_hash(first), ==, arg_spec_hash(moved));
    g_assert_cmpuint(arg_spec_hash(first), !=, arg_spec_hash(other));
}

static void test_members_and_keywords_are_completed(void)
{
    size_t start;
    g_auto(GStrv) members = arg_complete(signature(), "count(strm->) == 3", 12, &start);
    g_assert_cmpuint(start, ==, 6);
    g_assert_cmpstrv(
        members, ((const char *[]){"strm->next_in", "strm->avail_in", "strm->i", "strm->d", NULL}));
    g_auto(GStrv) words = arg_complete(signature(), "str", 3, &start);
    g_assert_cmpstrv(words, ((const char *[]){"strm", "string(", "stream(", NULL}));
    g_auto(GStrv) input = arg_complete(signature(), "@", 1, &start);
    g_assert_cmpstrv(input, ((const char *[]){"@input", NULL}));
    g_auto(GStrv) enumerators = arg_complete(signature(), "mode == F", 9, &start);
    g_assert_cmpstrv(enumerators, ((const char *[]){"FAST", NULL}));
}

static void test_fuzzable_paths_compile(void)
{
    const Signature *f = signature();
    g_autoptr(GPtrArray) paths = arg_paths(f, 2);
    g_assert_cmpuint(paths->len, ==, 16);
    for (guint i = 0; i < paths->len; i++) {
        const ArgPath *path = paths->pdata[i];
        g_autoptr(ArgSpec) spec = arg_spec_compile_text(f, path->name, NULL, NULL);
        g_assert_cmpint(spec != NULL, ==, path->fuzzable);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/args/language/mistakes-are-refused-with-their-cause",
                    test_mistakes_are_refused_with_their_cause);
    g_test_add_func("/args/language/an-error-names-line-and-column",
                    test_an_error_names_line_and_column);
    g_test_add_func("/args/language/text-past-a-limit-is-refused",
                    test_text_past_a_limit_is_refused);
    g_test_add_func("/args/language/text-at-the-limits-compiles", test_text_at_the_limits_compiles);
    g_test_add_func("/args/language/other-spellings-are-accepted",
                    test_other_spellings_are_accepted);
    g_test_add_func("/args/language/lines-do-not-matter", test_lines_do_not_matter);
    g_test_add_func("/args/language/members-and-keywords-are-completed",
                    test_members_and_keywords_are_completed);
    g_test_add_func("/args/language/fuzzable-paths-compile", test_fuzzable_paths_compile);
    return g_test_run();
}
