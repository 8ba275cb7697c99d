/* Foreign text stays text in generated C and shell. The compiler and the shell are the judges. */
#include "core/base/syntax.h"

#include "core/base/files.h"
#include "tests/support/scratch.h"

static void test_any_bytes_fit_a_literal_and_a_comment(void)
{
    g_autoptr(GString) bytes = g_string_new("?\?/ */ \\\n\0011");
    for (int byte = 0; byte < 256; byte++)
        g_string_append_c(bytes, (char)byte);
    g_autofree char *literal = syntax_literal(bytes->str, bytes->len);
    g_autofree char *comment = syntax_comment(bytes->str);
    g_autofree char *source = g_strdup_printf(
        "#include <stdio.h>\n/* %s */\nint main(void) { return !fwrite(%s, %zu, 1, stdout); }\n",
        comment, literal, bytes->len);
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *program = scratch_path(folder, "print.c");
    g_autofree char *output = scratch_path(folder, "output");
    g_assert_true(files_write(program, source, -1, NULL));
    scratch_run(folder, "cc -trigraphs -w print.c -o print && ./print >output");
    size_t size;
    g_autofree char *printed = files_read(output, &size, NULL);
    g_assert_cmpmem(printed, size, bytes->str, bytes->len);
}

static void test_any_text_is_one_shell_word(void)
{
    static const char *const texts[] = {"",  "a b", "it's",  "$(echo x)", "`x`", "*",
                                        "~", "a=b", "-Da=b", "a\nb",      "#x"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Scratch) folder = scratch_new();
        g_autofree char *word = syntax_shell_word(texts[i]);
        g_autofree char *command =
            g_strdup_printf("set -- %s; test $# = 1 && printf %%s \"$1\" >output", word);
        scratch_run(folder, command);
        g_autofree char *output = scratch_path(folder, "output");
        g_autofree char *printed = files_read(output, NULL, NULL);
        g_assert_cmpstr(printed, ==, texts[i]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/syntax/any-bytes-fit-a-literal-and-a-comment",
                    test_any_bytes_fit_a_literal_and_a_comment);
    g_test_add_func("/syntax/any-text-is-one-shell-word", test_any_text_is_one_shell_word);
    return g_test_run();
}
