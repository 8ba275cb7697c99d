#include "core/host/cache.h"

#include "core/base/files.h"

#define CACHE_VERSION 2

bool cache_write(const char *path, GVariant *value, GError **error)
{
    g_autoptr(GVariant) whole = g_variant_ref_sink(g_variant_new("(uv)", CACHE_VERSION, value));
    return files_write(path, g_variant_get_data(whole), (gssize)g_variant_get_size(whole), error);
}

GVariant *cache_read(const char *path, const char *type)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    if (!file)
        return NULL;
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    g_autoptr(GVariant) whole =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE("(uv)"), bytes, false));
    uint32_t version;
    g_autoptr(GVariant) value = NULL;
    g_variant_get(whole, "(uv)", &version, &value);
    if (version != CACHE_VERSION || !g_variant_is_of_type(value, G_VARIANT_TYPE(type)))
        return NULL;
    return g_steal_pointer(&value);
}
