/* What is accepted has all that is required, and reads the same when it is written plainly. */
#include "core/project/config.h"
#include "core/project/config_syntax.h"
#include "tests/fuzz/probes.h"

static void assert_value_equal(ConfigValue a, ConfigValue b)
{
    g_assert_cmpstr(a.text, ==, b.text);
    g_assert_cmpuint(a.line, ==, b.line);
}

static void assert_point_equal(const ConfigPoint *a, const ConfigPoint *b)
{
    g_assert_nonnull(b);
    g_assert_true(a->timeout_us > 0 && a->timeout_us == b->timeout_us);
    assert_value_equal(a->fuzz, b->fuzz);
    g_assert_cmpuint(a->require.count, ==, b->require.count);
    for (size_t i = 0; i < a->require.count; i++)
        assert_value_equal(a->require.items[i], b->require.items[i]);
    g_autofree char *text = config_format_until(a->until);
    ConfigUntil until;
    g_assert_true(config_parse_until(text, &until, NULL) && until.kind == b->until.kind);
}

static void assert_equal(const Config *a, const Config *b)
{
    g_assert_nonnull(config_project(a)->build.text);
    assert_value_equal(config_project(a)->build, config_project(b)->build);
    g_assert_cmpstr(config_project(a)->sanitizers, ==, config_project(b)->sanitizers);
    for (size_t i = 0; i < config_point_count(a); i++)
        assert_point_equal(config_point(a, i), config_find_point(b, config_point(a, i)->name));
    for (size_t i = 0; i < config_host_count(a); i++) {
        const ConfigHost *host = config_host(a, i);
        g_assert_true(host->run.text && config_find_host(b, host->name));
        assert_value_equal(host->run, config_find_host(b, host->name)->run);
        for (size_t j = 0; j < config_revisions_count(a); j++)
            g_assert_cmpstr(config_revisions_run(config_revisions(a, j), host->name), ==,
                            config_revisions_run(config_revisions(b, j), host->name));
    }
}

static GString *write_plainly(const GPtrArray *lines)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        const ConfigLine *line = lines->pdata[i];
        bool section = line->kind == LINE_SECTION;
        if (section || line->kind == LINE_SETTING) {
            g_string_append_printf(text, "%s%s", section ? "[" : "", line->word);
            if (line->name)
                g_string_append_printf(text, " \"%s\"", line->name);
            g_string_append_printf(text, "%s%s", section ? "]" : " = ", section ? "" : line->value);
        }
        g_string_append_c(text, '\n');
    }
    return text;
}

void probe_config(const char *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_parse(data, size, &error);
    assert_result_or_message(config, error);
    if (!config) {
        g_assert_true(g_str_has_prefix(error->message, CONFIG_FILE_NAME ":"));
        return;
    }
    g_autoptr(GPtrArray) lines = config_syntax_split(data, size, NULL, NULL);
    g_autoptr(GString) plain = write_plainly(lines);
    g_autoptr(Config) again = config_parse(plain->str, plain->len, &error);
    g_assert_no_error(error);
    assert_equal(config, again);
}
