/* The lines are a driver's steps. A refusal names its line, and in a plan every block is closed. */
#include "core/driver_build/plan.h"
#include "tests/fuzz/probes.h"

static void assert_blocks_are_closed(const GPtrArray *steps)
{
    unsigned depth = 0;
    for (guint i = 0; i < steps->len; i++) {
        const PlanStep *step = steps->pdata[i];
        if (step->kind >= STEP_IF) {
            depth++;
        } else if (step->kind == STEP_END) {
            g_assert_cmpuint(depth, >, 0);
            depth--;
        }
    }
    g_assert_cmpuint(depth, ==, 0);
}

void probe_plan(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree ConfigValue *values = g_new0(ConfigValue, g_strv_length(lines) + 1);
    size_t count = 0;
    for (unsigned i = 0; lines[i]; i++) {
        if (*lines[i])
            values[count++] = (ConfigValue){.text = lines[i], .line = i + 1};
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) steps = plan_parse(&(ConfigList){.items = values, .count = count}, &error);
    assert_result_or_message(steps, error);
    if (steps)
        assert_blocks_are_closed(steps);
    else
        g_assert_true(g_str_has_prefix(error->message, CONFIG_FILE_NAME ":"));
}
