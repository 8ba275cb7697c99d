#include "core/base/text.h"
#include "core/base/hash.h"
#include "core/base/quantity.h"
#include "core/base/spelling.h"

#include "core/base/error.h"

static void assert_text(char *actual, const char *expected)
{
    g_assert_cmpstr(actual, ==, expected);
    g_free(actual);
}

static void test_control_characters_are_escaped(void)
{
    assert_text(text_escape("a\tb\n\033[2J\177 \xff é \xc2\x9b"),
                "a\\tb\\n\\x1b[2J\\x7f \\xff é \\u009b");
    assert_text(text_escape((const char[]){'\xe2', '\x80', '\xae', 0}), "\\u202e");
    assert_text(text_escape("cut \xe2\x82"), "cut \\xe2\\x82");
    assert_text(text_escape_lines("a\tb\r\nc"), "a\tb\\x0d\nc");
    g_assert_cmpuint(text_width("a日本e\u0301"), ==, 6);
    g_assert_cmpuint(text_width("\033a\xf0"), ==, strlen("\\x1ba\\xf0"));
}

static void test_any_bytes_escape_to_safe_text(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        char bytes[16] = "";
        for (size_t i = 0; i + 1 < sizeof bytes; i++)
            bytes[i] = (char)g_rand_int_range(random, 1, 256);
        g_autofree char *safe = text_escape(bytes);
        g_assert_true(g_utf8_validate(safe, -1, NULL));
        for (const char *at = safe; *at; at = g_utf8_next_char(at))
            g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
        assert_text(text_escape(safe), safe);
    }
}

static void test_a_misspelling_finds_the_nearest_name(void)
{
    const char *const names[] = {"buf", "len", "out", "png_decode", "png_encode", NULL};
    g_assert_cmpstr(spelling_nearest("lenght", names), ==, "len");
    g_assert_cmpstr(spelling_nearest("png_deocde", names), ==, "png_decode");
    g_assert_cmpstr(spelling_nearest("BUF", names), ==, "buf");
    g_assert_null(spelling_nearest("inflate", names));
    g_assert_null(spelling_nearest("", names));
    assert_text(spelling_hint("otu", names), "; did you mean \"out\"?");
    assert_text(spelling_hint("x", names), "");
}

static void test_last_lines_lose_the_final_newline(void)
{
    assert_text(text_last_lines("a\nb\nc\n", 2), "b\nc");
    assert_text(text_last_lines("a\nb", 5), "a\nb");
    assert_text(text_last_lines("\n", 1), "");
}

static void test_durations_are_read_and_printed(void)
{
    static const struct {
        const char *text;
        int64_t microseconds;
        const char *printed;
    } cases[] = {
        {"250us", 250, "250us"},
        {"5ms", 5000, "5ms"},
        {"1.5s", 1500000, "1.5s"},
        {"30", 30000000, "30s"},
        {" 2 Min 41 s", 161000000, "2m41s"},
        {"1h30m", 5400000000, "1h30m"},
        {"1d", 86400000000, "24h"},
    };
    int64_t value;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_true(quantity_parse_duration(cases[i].text, &value, NULL));
        g_assert_cmpint(value, ==, cases[i].microseconds);
        assert_text(quantity_format_duration(value), cases[i].printed);
    }
    const char *const wrong[] = {"",    "s",   "-1s", "1,5s", "1.2.3s",      "1h30",
                                 "5 5", "1e9", "nan", "5x",   "99999999999d"};
    for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_false(quantity_parse_duration(wrong[i], &value, &error));
        g_assert_error(error, VIVO_ERROR, VIVO_ERROR_USAGE);
    }
}

static void test_sizes_and_rates_are_read_and_printed(void)
{
    uint64_t bytes;
    g_assert_true(quantity_parse_size("1.5 GiB", &bytes, NULL));
    g_assert_cmpuint(bytes, ==, 3 << 29);
    assert_text(quantity_format_size(bytes), "1.5G");
    assert_text(quantity_format_size(512), "512B");
    g_assert_false(quantity_parse_size("1G1M", &bytes, NULL));
    g_assert_false(quantity_parse_size("99999999T", &bytes, NULL));
    assert_text(quantity_format_rate(48249), "48.2k/s");
    assert_text(quantity_format_count(783), "783");
    assert_text(quantity_format_count(999999), "1M");
}

static void test_the_hash_never_changes(void)
{
    /* Stored identifiers depend on it. */
    g_assert_cmphex(hash_text("in-vivo fuzzing"), ==, 0x21a5c143c77f1c31U);
    g_assert_cmphex(hash_bytes(0, "a\0", 1), !=, hash_bytes(0, "a\0", 2));
    g_assert_cmphex(hash_bytes(1, "", 0), !=, hash_bytes(2, "", 0));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/text/control-characters-are-escaped", test_control_characters_are_escaped);
    g_test_add_func("/text/any-bytes-escape-to-safe-text", test_any_bytes_escape_to_safe_text);
    g_test_add_func("/text/a-misspelling-finds-the-nearest-name",
                    test_a_misspelling_finds_the_nearest_name);
    g_test_add_func("/text/last-lines-lose-the-final-newline",
                    test_last_lines_lose_the_final_newline);
    g_test_add_func("/text/durations-are-read-and-printed", test_durations_are_read_and_printed);
    g_test_add_func("/text/sizes-and-rates-are-read-and-printed",
                    test_sizes_and_rates_are_read_and_printed);
    g_test_add_func("/text/the-hash-never-changes", test_the_hash_never_changes);
    return g_test_run();
}
