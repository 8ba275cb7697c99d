/* Every target that is not left out becomes a point that vivo.conf can hold, and that compiles. */
#include "core/args/lang/spec.h"
#include "core/tagging/afllive_point.h"
#include "tests/fuzz/probes.h"
#include "tests/support/c_types.h"

/* The seeds name these. Any other name stands for the first. */
static const Signature *signature_of(const char *name)
{
    static const Signature *signatures[3];
    if (!signatures[0]) {
        const Type *bytes = c_pointer(&c_u8), *text = c_pointer(&c_char);
        const Type *span =
            c_record(TYPE_STRUCT, "Span", 16,
                     (Field[]){{"from", &c_i64, .offset = 0}, {"to", &c_i64, .offset = 8}, {0}});
        signatures[0] = c_signature("decode", "out", c_pointer(&c_opaque), "pp", c_pointer(bytes),
                                    "len", &c_i64, NULL);
        signatures[1] = c_signature("load", "path", text, "paths", c_pointer(text), "any",
                                    c_pointer(&c_void), "flag", &c_bool, NULL);
        signatures[2] = c_signature("mix", "span", span, "v", c_pointer(&c_i16), "n", &c_unsigned,
                                    "gain", &c_float, NULL);
    }
    for (size_t i = 1; i < G_N_ELEMENTS(signatures); i++) {
        if (g_str_equal(signatures[i]->name, name))
            return signatures[i];
    }
    return signatures[0];
}

static void translate(const AflLiveTarget *target, ConfigUntil until)
{
    const Signature *signature = signature_of(afllive_function(target->name));
    g_autoptr(GString) fuzz = g_string_new(NULL), require = g_string_new(NULL);
    if (!afllive_translate(target, signature, fuzz, require, NULL))
        return;
    g_autofree char *end = config_format_until(until);
    g_autofree char *text = g_strdup_printf(
        "[project]\nbuild = make\n[point \"f\"]\nfuzz = %s\nrequire = %s\nuntil = %s", fuzz->str,
        require->str, end);
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config = config_parse(text, strlen(text), &error);
    g_assert_no_error(error);
    const ConfigPoint *point = config_point(config, 0);
    g_assert_cmpint(point->until.kind, ==, until.kind);
    const char *lines[] = {point->require.count ? point->require.items[0].text : NULL, NULL};
    g_free(arg_spec_compile_text(signature, point->fuzz.text, lines, &error));
    g_assert_no_error(error);
}

void probe_afllive(const char *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(AflLive) file = afllive_parse("a.json", data, size, NULL, &error);
    assert_result_or_message(file, error);
    for (guint i = 0; file && i < file->targets->len; i++)
        translate(file->targets->pdata[i], file->until);
}
