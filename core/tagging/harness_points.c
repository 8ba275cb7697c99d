#include "core/tagging/harness_points.h"

#include "core/base/strings.h"
#include "core/discovery/harnesses.h"

#define INPUT_BYTES_MAX 65536

static Suggestion *suggest(const char *root, const ConfigHost *host, const Function *harness,
                           const Signature *signature)
{
    const char *data = signature->params[0].name;
    const char *size = signature->params[1].name;
    g_autoptr(GStrvBuilder) require = g_strv_builder_new();
    strings_add_format(require, "count(%s) == %s", data, size);
    strings_add_format(require, "%s <= %d", size, INPUT_BYTES_MAX);
    g_autoptr(GStrvBuilder) seeds = g_strv_builder_new();
    for (size_t i = 0; i < host->inputs.count; i++)
        g_strv_builder_add(seeds, host->inputs.items[i].text);
    g_autoptr(GPtrArray) dictionaries =
        harness_find_dictionaries(root, host->sources.items[0].text);
    g_ptr_array_add(dictionaries, NULL);

    Suggestion *suggestion = g_new(Suggestion, 1);
    *suggestion = (Suggestion){
        .function = harness,
        .fuzz = g_strdupv((char **)(const char *[]){data, size, NULL}),
        .require = g_strv_builder_end(require),
        .seeds = g_strv_builder_end(seeds),
        .dictionaries = g_strdupv((char **)dictionaries->pdata),
        .reasons = g_strdupv((char **)(const char *[]){"it is a harness of the project's", NULL}),
        .merit = 1,
    };
    return suggestion;
}

GPtrArray *harness_points_suggest(const Target *target, const Config *config)
{
    const Program *program = target_program(target);
    const char *root = project_root(workspace_project(target_workspace(target)));
    GPtrArray *suggestions = g_ptr_array_new_with_free_func((GDestroyNotify)suggestion_free);
    for (size_t i = 0; i < config_host_count(config); i++) {
        const ConfigHost *host = config_host(config, i);
        const Function *harness = harness_of_host(program, host);
        const Signature *signature = harness ? program_signature(program, harness) : NULL;
        if (signature && signature->n_params == 2 && *signature->params[0].name &&
            *signature->params[1].name)
            g_ptr_array_add(suggestions, suggest(root, host, harness, signature));
    }
    return suggestions;
}
