/* Dictionaries, in the ways in which editors and other tools save them. */
#include "core/campaign/dictionary_file.h"

#include "core/base/error.h"
#include "tests/support/scratch.h"

/* The tokens "ab" and "c". */
#define CLEAN "\"\\x61\\x62\"\n\"\\x63\"\n"

/* As afl-fuzz would get it; or NULL. */
static char *load(const char *path, GError **error)
{
    g_autoptr(GPtrArray) tokens = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (!dictionary_file_read(path, tokens, error))
        return NULL;
    g_autoptr(GBytes) text = dictionary_file_format(tokens);
    return g_strndup(g_bytes_get_data(text, NULL), g_bytes_get_size(text));
}

static char *load_saved(const char *content, size_t size, GError **error)
{
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *path = scratch_path(folder, "words");
    g_assert_true(g_file_set_contents(path, content, (gssize)size, NULL));
    return load(path, error);
}

static void assert_loads(const char *content, size_t size, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = load_saved(content, size, &error);
    g_assert_no_error(error);
    g_assert_cmpstr(text, ==, expected);
}

static void assert_refused(const char *content, size_t size, const char *message)
{
    g_autoptr(GError) error = NULL;
    g_assert_null(load_saved(content, size, &error));
    assert_error_mentions(error, VIVO_ERROR_USAGE, message);
}

static void test_spellings_mean_the_same(void)
{
    static const char *const spellings[] = {
        "# words\n\"ab\"\nname=\"c\"\n",
        "# words\r\"ab\"\rname=\"c\"\r",
        "# words\r\n\"ab\"\r\nname=\"c\"\r\n",
        "# words\r\r\n\"ab\"\r\r\n\"c\"\r\n\x1a",
        "\xef\xbb\xbf# words\n\"ab\"\n\"c\"",
        "\xef\xbb\xbf\"ab\"\n\n\xef\xbb\xbf\"c\"\n",
        "# caf\xe9, in Latin-1\n\"ab\"\n\"c\"\n",
        "\t\"ab\" \n  name@2 = \"c\"\t\n\"\"\n",
        "\xc2\xa0\"ab\"\xc2\xa0\n\"c\"\xe2\x80\x8b\n",
        "\"ab\" # a \"comment\"\ntag-name.x=\"c\"#\n",
        "\"ab\",\n\"c\",\n",
        CLEAN,
    };
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        assert_loads(spellings[i], strlen(spellings[i]), CLEAN);
}

static void test_utf16_means_the_same(void)
{
    static const char *const encodings[] = {"UTF-16LE", "UTF-16BE"};
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        size_t size;
        g_autofree char *wide = g_convert("\ufeff# words\r\n\"ab\"\r\n\"c\"\r\n", -1, encodings[i],
                                          "UTF-8", NULL, &size, NULL);
        assert_loads(wide, size, CLEAN);
        assert_refused(wide, size - 1, "damaged UTF-16");
        assert_refused(wide + 2, size - 2, "holds NUL bytes; save it as UTF-8");
    }
}

static void test_tokens_keep_their_bytes(void)
{
    static const char text[] = "\"\\x00\\\\\\\"\\n\"\n\"#=\"\nquoted=\"\"a\"\"\n\"\u00e9\"\n";
    assert_loads(text, strlen(text),
                 "\"\\x00\\x5c\\x22\\x0a\"\n\"\\x23\\x3d\"\n\"\\x22\\x61\\x22\"\n\"\\xc3\\xa9\"\n");
}

static void test_bad_lines_are_named(void)
{
    static const char *const cases[][2] = {
        {"\"a\"\rword\r", "words:2: not a dictionary entry"},
        {"\"a\"\r\n\r\n\"open\r\n", "words:3: not a dictionary entry"},
        {"\u201cword\u201d\n", "straight quotes in place of curly ones"},
        {"\"C:\\windows\"\n", "words:1: unknown escape"},
        {"\"\\x4\"\n", "words:1: unknown escape"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    g_autofree char *long_token = g_strdup_printf("\"%129s\"", "");
    assert_refused(long_token, strlen(long_token), "words:1: this token has 129 bytes");
}

static void test_folder_has_a_token_in_each_file(void)
{
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "one", "a\n");
    scratch_write(folder, ".hidden", "b");
    g_autofree char *text = load(folder, NULL);
    g_assert_cmpstr(text, ==, "\"\\x61\\x0a\"\n");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dictionary-file/spellings-mean-the-same", test_spellings_mean_the_same);
    g_test_add_func("/dictionary-file/utf16-means-the-same", test_utf16_means_the_same);
    g_test_add_func("/dictionary-file/tokens-keep-their-bytes", test_tokens_keep_their_bytes);
    g_test_add_func("/dictionary-file/bad-lines-are-named", test_bad_lines_are_named);
    g_test_add_func("/dictionary-file/folder-has-a-token-in-each-file",
                    test_folder_has_a_token_in_each_file);
    return g_test_run();
}
