/* vivo-ir: what driver synthesis does with the bitcode that vivo-cc keeps. */
#include "plugins/driver_ir/lazy.h"
#include "plugins/driver_ir/usage.h"

#include <stdio.h>

static Ir *read_unit(const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    g_autoptr(GBytes) bitcode = NULL;
    if (file)
        bitcode = g_mapped_file_get_bytes(file);
    Ir *ir = NULL;
    if (bitcode)
        ir = ir_new(bitcode);
    if (!ir)
        fprintf(stderr, "vivo-ir: %s: cannot read it as bitcode; run `vivo clean`\n", path);
    return ir;
}

static int print_usage(char *const *paths)
{
    for (; *paths; paths++) {
        g_autoptr(Ir) ir = read_unit(*paths);
        if (!ir)
            return 1;
        usage_print(ir);
    }
    return 0;
}

static int make_lazy(const char *from, const char *to)
{
    g_autoptr(Ir) ir = read_unit(from);
    if (!ir)
        return 1;
    lazy_instrument(ir);
    g_autoptr(GBytes) bitcode = ir_bitcode(ir);
    g_autoptr(GError) error = NULL;
    if (g_file_set_contents_full(to, g_bytes_get_data(bitcode, NULL),
                                 (gssize)g_bytes_get_size(bitcode), G_FILE_SET_CONTENTS_NONE, 0666,
                                 &error))
        return 0;
    fprintf(stderr, "vivo-ir: %s\n", error->message);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc >= 2 && g_str_equal(argv[1], "usage"))
        return print_usage(argv + 2);
    if (argc == 4 && g_str_equal(argv[1], "lazy"))
        return make_lazy(argv[2], argv[3]);
    fputs("usage: vivo-ir usage UNIT.bc... | vivo-ir lazy UNIT.bc OUTPUT.bc\n", stderr);
    return 2;
}
