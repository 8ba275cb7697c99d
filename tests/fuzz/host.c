/* Passes the files of seeds/ to the probes, and the models of the objects that are named. */
#include "core/base/files.h"
#include "core/program/binary.h"
#include "tests/fuzz/probes.h"
#include "tests/support/sketch.h"

static void pass_files(const char *folder, void (*probe)(const char *data, size_t size))
{
    g_auto(GStrv) names = files_list(folder, NULL);
    g_assert_nonnull(names);
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        size_t size;
        g_autofree char *data = files_read(path, &size, NULL);
        g_assert_nonnull(data);
        probe(data, size);
    }
}

/* Each alone, and then one after the other, as a linker leaves them. */
static void pass_models(char **objects)
{
    g_autoptr(GString) linked = g_string_new(NULL);
    for (; *objects; objects++) {
        g_autoptr(Binary) binary = binary_read(*objects);
        g_assert_true(binary && binary->models->len == 1);
        size_t size;
        const char *data = g_bytes_get_data(binary->models->pdata[0], &size);
        probe_model(data, size);
        g_string_append_len(linked, data, (gssize)size);
    }
    probe_model(linked->str, linked->len);
}

/* Two builds of one source that differ, and functions that share a name. */
static void pass_copies(void)
{
    g_autoptr(GString) linked = g_string_new(NULL);
    static const char *const sketches[] = {
        "function f\n a -> b c\n b calls g -> c\n c\nfunction g file=x/a.c\n a",
        "function f\n a -> c\n c calls g\nfunction g file=y/a.c static\n a",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sketches); i++) {
        g_autoptr(GBytes) section = sketch_section(sketches[i]);
        g_string_append_len(linked, g_bytes_get_data(section, NULL),
                            (gssize)g_bytes_get_size(section));
    }
    probe_model(linked->str, linked->len);
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* GLib only warns of its misuse. */
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    probe_listing_prepare();
    probe_constraints_prepare();
    pass_files("seeds/config", probe_config);
    pass_files("seeds/constraints", probe_constraints);
    pass_files("seeds/constraints", probe_grammar);
    pass_files("seeds/report", probe_report);
    pass_files("seeds/afllive", probe_afllive);
    pass_files("seeds/listing", probe_listing);
    pass_files("seeds/verdicts", probe_verdicts);
    pass_files("seeds/source", probe_source);
    pass_files("seeds/names", probe_names);
    pass_files("seeds/dictionary", probe_dictionary);
    pass_files("seeds/plan", probe_plan);
    pass_files("seeds/makefile", probe_makefile);
    pass_models(argv + 1);
    pass_copies();
    return 0;
}
