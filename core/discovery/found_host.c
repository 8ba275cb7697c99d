#include "core/discovery/found_host.h"

#include <string.h>

#include "core/base/syntax.h"

bool source_is_test(const char *path)
{
    return strstr(path, "test") != NULL;
}

FoundHost *found_host_new(const char *executable, const char *source)
{
    FoundHost *host = g_new0(FoundHost, 1);
    host->name = g_path_get_basename(executable);
    g_strcanon(host->name, SYNTAX_NAME_CHARACTERS "-", '_');
    host->executable = g_strdup(executable);
    host->home = g_path_get_dirname(source);
    host->sources = g_ptr_array_new_with_free_func(g_free);
    host->is_test = source_is_test(source);
    host->inputs = g_ptr_array_new_with_free_func(g_free);
    host->blocks = g_array_new(false, false, sizeof(uint32_t));
    return host;
}

FoundHost *found_host_with_mode(const FoundHost *plain, const char *mode)
{
    FoundHost *host = found_host_new(plain->executable, plain->executable);
    g_free(host->name);
    host->name = g_strdup(plain->name);
    g_free(host->home);
    host->home = g_strdup(plain->home);
    for (unsigned i = 0; i < plain->sources->len; i++)
        g_ptr_array_add(host->sources, g_strdup(plain->sources->pdata[i]));
    host->mode = g_strdup(mode);
    return host;
}

char *found_host_command_with(const FoundHost *plain, const char *options)
{
    int start_length = (int)(strlen(plain->command) - strlen(plain->arguments));
    return g_strdup_printf("%.*s %s%s", start_length, plain->command, options, plain->arguments);
}

FoundHost *found_host_with_options(const FoundHost *plain, const char *options)
{
    FoundHost *host = found_host_with_mode(plain, "options");
    host->command = found_host_command_with(plain, options);
    host->succeeds = true;
    for (unsigned i = 0; i < plain->inputs->len; i++)
        g_ptr_array_add(host->inputs, g_strdup(plain->inputs->pdata[i]));
    return host;
}

void found_host_free(FoundHost *host)
{
    if (!host)
        return;
    g_free(host->name);
    g_free(host->executable);
    g_free(host->home);
    g_ptr_array_unref(host->sources);
    g_free(host->mode);
    g_free(host->command);
    g_free(host->arguments);
    g_free(host->usage);
    g_ptr_array_unref(host->inputs);
    g_array_unref(host->blocks);
    g_free(host);
}

static bool name_is_taken(const char *name, const Config *config, const GPtrArray *others)
{
    for (unsigned i = 0; i < others->len; i++) {
        if (g_str_equal(((const FoundHost *)others->pdata[i])->name, name))
            return true;
    }
    /* The test suite's log has that name. */
    return (config && config_find_host(config, name)) || g_str_equal(name, "tests");
}

void found_host_name_uniquely(FoundHost *host, const Config *config, const GPtrArray *others)
{
    g_autofree char *stem = g_strdup(host->name);
    for (unsigned number = 2; name_is_taken(host->name, config, others); number++) {
        g_free(host->name);
        host->name = g_strdup_printf("%s-%u", stem, number);
    }
}

void found_host_write(const FoundHost *host, ConfigEdit *edit)
{
    config_edit_set(edit, "host", host->name, "run", host->command);
    for (unsigned i = 0; i < host->sources->len; i++)
        config_edit_append(edit, "host", host->name, "source", host->sources->pdata[i]);
    for (unsigned i = 0; i < host->inputs->len; i++)
        config_edit_append(edit, "host", host->name, "input", host->inputs->pdata[i]);
    config_edit_set(edit, "host", host->name, "guessed", "yes");
}
