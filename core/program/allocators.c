#include "core/program/allocators.h"

#include <glib.h>
#include <string.h>

bool name_is_allocator(const char *name)
{
    static const char *const parts[] = {"malloc", "calloc",  "realloc", "memalign",
                                        "strdup", "strndup", "memdup"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (strstr(lower, parts[i]))
            return true;
    }
    return (g_str_has_suffix(lower, "alloc") || g_str_has_suffix(lower, "allocate")) &&
           !strstr(lower, "dealloc");
}
