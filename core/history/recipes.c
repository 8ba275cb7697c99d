#include "core/history/recipes.h"

#include <string.h>

#include "core/base/hash.h"
#include "core/history/commit_graph.h"
#include "core/host/host.h"

/* A range is kept as the commits that it holds. One that is open at its new end has no last
 * commit, so it is kept as those that it leaves out. */
typedef struct {
    GHashTable *commits;
    bool inverted;
} CommitRange;

struct Recipes {
    const Config *config;
    CommitGraph *graph; /* owns the hashes */
    GArray *ranges;     /* one for each section */
};

static void clear_range(void *range)
{
    g_hash_table_unref(((CommitRange *)range)->commits);
}

static bool add_range(Recipes *recipes, const ConfigRevisions *section, GError **error)
{
    bool inverted = g_str_has_suffix(section->range, "..");
    int length = (int)strlen(section->range) - 2;
    g_autofree char *text = NULL;
    if (inverted)
        text = g_strdup_printf("..%.*s", length, section->range);
    else
        text = g_strdup(section->range);
    g_autoptr(GArray) nodes = NULL;
    if (inverted && length == 0)
        nodes = g_array_new(false, false, sizeof(uint32_t));
    else
        nodes = commit_graph_add_range(recipes->graph, text, NULL, error);
    if (!nodes) {
        g_prefix_error(error, CONFIG_FILE_NAME ":%u: ", section->line);
        return false;
    }
    CommitRange range = {g_hash_table_new(g_str_hash, g_str_equal), inverted};
    for (guint i = 0; i < nodes->len; i++)
        g_hash_table_add(range.commits, (char *)commit_graph_hash(
                                            recipes->graph, g_array_index(nodes, uint32_t, i)));
    g_array_append_val(recipes->ranges, range);
    return true;
}

Recipes *recipes_new(Repo *repo, const Config *config, GError **error)
{
    g_autoptr(Recipes) recipes = g_new(Recipes, 1);
    *recipes = (Recipes){config, commit_graph_new(repo, false),
                         g_array_new(false, false, sizeof(CommitRange))};
    g_array_set_clear_func(recipes->ranges, clear_range);
    for (size_t i = 0; i < config_revisions_count(config); i++) {
        if (!add_range(recipes, config_revisions(config, i), error))
            return NULL;
    }
    return g_steal_pointer(&recipes);
}

void recipes_free(Recipes *recipes)
{
    if (!recipes)
        return;
    g_array_unref(recipes->ranges);
    commit_graph_free(recipes->graph);
    g_free(recipes);
}

static void override(Recipe *recipe, const ConfigRevisions *section)
{
    if (section->build.text)
        recipe->build = section->build.text;
    if (section->tests.text)
        recipe->tests = section->tests.text;
    for (guint i = 0; i < recipe->hosts->len; i++) {
        Host *host = recipe->hosts->pdata[i];
        const char *command = config_revisions_run(section, host->name);
        if (command) {
            g_free(host->command);
            host->command = g_strdup(command);
        }
    }
}

static uint64_t hash_recipe(const Recipe *recipe, const ConfigProject *project)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, VIVO_VERSION "\n%s\n%s\n%s", project->sanitizers, recipe->build,
                    recipe->tests);
    for (guint i = 0; i < recipe->hosts->len; i++) {
        const Host *host = recipe->hosts->pdata[i];
        g_string_append_printf(text, "\n%s\n%s\n%s\n%.0f", host->name, host->command,
                               host->stimulus ? host->stimulus : "", host->seconds * 1000);
    }
    if (project->cflags.text)
        g_string_append_printf(text, "\n%s", project->cflags.text);
    const int64_t limits[] = {project->record_time_us, project->tests_time_us};
    return hash_bytes(hash_text(text->str), limits, sizeof limits);
}

Recipe *recipes_find(const Recipes *recipes, const char *hash)
{
    const ConfigProject *project = config_project(recipes->config);
    Recipe *recipe = g_new(Recipe, 1);
    *recipe = (Recipe){project->build.text, project->tests.text ? project->tests.text : "",
                       .hosts = g_ptr_array_new_with_free_func((GDestroyNotify)host_free)};
    for (size_t i = 0; i < config_host_count(recipes->config); i++) {
        const ConfigHost *host = config_host(recipes->config, i);
        g_ptr_array_add(recipe->hosts, host_new(host->name, host->run.text, host->stimulus.text,
                                                (double)host->time_us / G_USEC_PER_SEC));
    }
    for (guint i = 0; i < recipes->ranges->len; i++) {
        const CommitRange *range = &g_array_index(recipes->ranges, CommitRange, i);
        bool listed = g_hash_table_contains(range->commits, hash);
        if (listed != range->inverted)
            override(recipe, config_revisions(recipes->config, i));
    }
    recipe->hash = hash_recipe(recipe, project);
    return recipe;
}

void recipe_free(Recipe *recipe)
{
    if (!recipe)
        return;
    g_ptr_array_unref(recipe->hosts);
    g_free(recipe);
}
