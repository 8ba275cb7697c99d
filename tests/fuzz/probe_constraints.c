/* A refusal has a place. What is accepted compiles the same term by term, and the values that are
 * built for it meet it. */
#include "core/args/lang/paths.h"
#include "tests/fuzz/probes.h"
#include "tests/support/rich_call.h"

static MockCall *call;
static ArgValues *host, *values;

void probe_constraints_prepare(void)
{
    call = mock_call_new(rich_signature());
    rich_call_pass(call);
    host = g_malloc(ARG_VALUES_MAX);
    values = g_malloc(ARG_VALUES_MAX);
}

static ArgSpec *compile(char **lines)
{
    ArgSource source = {"vivo.conf", {lines[0], 1}, .n_require = g_strv_length(lines) - 1};
    g_autofree ArgLine *require = g_new(ArgLine, source.n_require + 1);
    for (unsigned i = 0; i < source.n_require; i++)
        require[i] = (ArgLine){lines[i + 1], i + 2};
    source.require = require;

    ArgPlace place;
    g_autoptr(GError) error = NULL;
    ArgSpec *spec = arg_spec_compile(call->signature, &source, &place, &error);
    assert_result_or_message(spec, error);
    if (!spec) {
        g_assert_true(g_utf8_validate(error->message, -1, NULL) && !strchr(error->message, '\x1b'));
        g_assert_true(place.require >= -1 && place.require < (int)source.n_require);
        g_assert_cmpuint(place.column - 1, <=, strlen(lines[place.require + 1]));
    }
    return spec;
}

/* As `vivo tag` and the workbench's form write them back. */
static void assert_same_by_terms(const ArgSpec *spec, char **lines)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) paths = arg_split_paths(lines[0]);
    g_autofree char *fuzz = g_strjoinv(",", paths);
    g_strv_builder_add(builder, fuzz);
    for (char **line = lines + 1; *line; line++) {
        g_auto(GStrv) terms = arg_split_constraints(*line);
        g_strv_builder_addv(builder, (const char **)terms);
    }
    g_auto(GStrv) split = g_strv_builder_end(builder);
    g_autoptr(ArgSpec) again = compile(split);
    g_assert_true(again && arg_spec_hash(spec) == arg_spec_hash(again));
}

static void assert_met(const ArgSpec *spec, const char *input, size_t size)
{
    ArgLine broken;
    if (args_decode(spec, host, (const uint8_t *)input, size, values) &&
        !args_check(spec, host, values, &broken))
        g_error("%s breaks %s", arg_values_format(values, 8), broken.text);
}

void probe_constraints(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(data, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    if (!lines[0])
        return;
    size_t start;
    g_strfreev(arg_complete(call->signature, lines[0], size, &start));
    g_autoptr(ArgSpec) spec = compile(lines);
    if (!spec)
        return;
    assert_same_by_terms(spec, lines);
    if (!args_read(spec, call->frame, &mock_memory, host))
        return;
    /* What follows a NUL is no text, and so is free to be the arguments. */
    assert_met(spec, "", 0);
    assert_met(spec, data + strlen(text), size - strlen(text));
    assert_met(spec, data, size);
}
