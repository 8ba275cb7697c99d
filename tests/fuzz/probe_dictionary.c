/* A refusal names the file. What is written for AFL++ reads back as the same tokens. */
#include "core/campaign/dictionary_file.h"
#include "tests/fuzz/probes.h"

#define FILE_NAME "words.dict"

static GPtrArray *parse(const char *data, size_t size, GError **error)
{
    g_autoptr(GPtrArray) tokens = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    if (!dictionary_file_parse(FILE_NAME, data, size, tokens, error))
        return NULL;
    return g_steal_pointer(&tokens);
}

void probe_dictionary(const char *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) tokens = parse(data, size, &error);
    assert_result_or_message(tokens, error);
    if (!tokens) {
        g_assert_true(g_str_has_prefix(error->message, FILE_NAME));
        return;
    }
    g_autoptr(GBytes) written = dictionary_file_format(tokens);
    g_autoptr(GPtrArray) again =
        parse(g_bytes_get_data(written, NULL), g_bytes_get_size(written), NULL);
    g_assert_true(again && again->len == tokens->len);
    for (guint i = 0; i < tokens->len; i++)
        g_assert_true(g_bytes_equal(tokens->pdata[i], again->pdata[i]));
}
