#include "core/program/system_libraries.h"

#include "core/base/strings.h"

typedef struct {
    const char *function; /* one that its users can hardly do without */
    const char *flag;
} SystemLibrary;

static const SystemLibrary libraries[] = {
    {"inflate", "-lz"},
    {"deflate", "-lz"},
    {"uncompress", "-lz"},
    {"gzread", "-lz"},
    {"BZ2_bzDecompress", "-lbz2"},
    {"BZ2_bzRead", "-lbz2"},
    {"lzma_code", "-llzma"},
    {"ZSTD_isError", "-lzstd"},
    {"LZ4_decompress_safe", "-llz4"},
    {"png_create_info_struct", "-lpng"},
    {"jpeg_std_error", "-ljpeg"},
    {"XML_ParserFree", "-lexpat"},
    {"sqlite3_step", "-lsqlite3"},
};

static void add_flag_for(GPtrArray *flags, const CallSite *call)
{
    for (size_t i = 0; call->callee == PROGRAM_NONE && i < G_N_ELEMENTS(libraries); i++) {
        if (g_strcmp0(call->name, libraries[i].function) == 0)
            strings_add_once(flags, g_strdup(libraries[i].flag));
    }
}

GStrv system_libraries_find(const Program *program)
{
    GPtrArray *flags = g_ptr_array_new();
    for (uint32_t i = 0; i < program_n_blocks(program); i++) {
        const Block *block = program_block(program, i);
        for (uint32_t j = 0; j < block->n_calls; j++)
            add_flag_for(flags, &block->calls[j]);
    }
    g_ptr_array_add(flags, g_strdup("-lm"));
    g_ptr_array_add(flags, g_strdup("-lpthread"));
    return strings_end(flags);
}
