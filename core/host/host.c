#include "core/host/host.h"

static void change_free(void *data)
{
    TreeChange *change = data;
    g_free((char *)change->path);
    g_free((char *)change->source);
    g_free(change);
}

Host *host_new(const char *name, const char *command, const char *stimulus, double seconds)
{
    Host *host = g_new0(Host, 1);
    host->name = g_strdup(name);
    host->command = g_strdup(command);
    host->stimulus = g_strdup(stimulus);
    host->seconds = seconds;
    host->changes = g_ptr_array_new_with_free_func(change_free);
    return host;
}

void host_free(Host *host)
{
    if (!host)
        return;
    g_free(host->name);
    g_free(host->command);
    g_free(host->stimulus);
    g_free(host->program);
    g_strfreev(host->argv);
    g_strfreev(host->environment);
    g_free(host->folder);
    g_free(host->input);
    g_clear_pointer(&host->changes, g_ptr_array_unref);
    g_free(host);
}

void host_add_change(Host *host, TreeChangeKind kind, const char *path, const char *source,
                     unsigned mode)
{
    TreeChange *change = g_new(TreeChange, 1);
    *change = (TreeChange){kind, g_strdup(path), g_strdup(source), mode};
    g_ptr_array_add(host->changes, change);
}

GVariant *host_to_variant(const Host *host)
{
    GVariantBuilder changes;
    g_variant_builder_init(&changes, G_VARIANT_TYPE("a(uayayu)"));
    for (unsigned i = 0; i < host->changes->len; i++) {
        const TreeChange *change = host->changes->pdata[i];
        g_variant_builder_add(&changes, "(u^ay^ayu)", change->kind, change->path,
                              change->source ? change->source : "", change->mode);
    }
    return g_variant_new("(^ay^ay^aay^aay^ay^aya(uayayu))", host->name, host->program, host->argv,
                         host->environment, host->folder, host->input ? host->input : "", &changes);
}

Host *host_from_variant(GVariant *variant)
{
    Host *host = host_new(NULL, NULL, NULL, 0);
    g_autoptr(GVariantIter) changes = NULL;
    g_variant_get(variant, "(^ay^ay^aay^aay^ay^aya(uayayu))", &host->name, &host->program,
                  &host->argv, &host->environment, &host->folder, &host->input, &changes);
    if (!*host->input)
        g_clear_pointer(&host->input, g_free);
    uint32_t kind;
    uint32_t mode;
    const char *path;
    const char *source;
    while (g_variant_iter_next(changes, "(u^&ay^&ayu)", &kind, &path, &source, &mode))
        host_add_change(host, (TreeChangeKind)kind, path, *source ? source : NULL, mode);
    return host;
}
