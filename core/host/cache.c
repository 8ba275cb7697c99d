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
    size_t size;
    char *data = files_read(path, &size, NULL);
    if (!data)
        return NULL;
    g_autoptr(GVariant) whole = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE("(uv)"), data, size, false, g_free, data));
    uint32_t version;
    g_autoptr(GVariant) value = NULL;
    g_variant_get(whole, "(uv)", &version, &value);
    if (version != CACHE_VERSION || !g_variant_is_of_type(value, G_VARIANT_TYPE(type)))
        return NULL;
    return g_steal_pointer(&value);
}
