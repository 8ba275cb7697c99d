#include "core/tagging/own_points.h"

#include <string.h>

#include "core/base/hash.h"
#include "core/project/config_syntax.h"

#define SECTION "point"

static char *mark_for(const Config *config, const ConfigPoint *point)
{
    int64_t numbers[] = {point->until.kind, point->until.time_us, 0};
    if (point->timeout_us != config_project(config)->timeout_us)
        numbers[2] = point->timeout_us;
    uint64_t hash = hash_text(point->fuzz.text ? point->fuzz.text : "");
    hash = hash_bytes(hash, point->name, strlen(point->name));
    hash = hash_bytes(hash, numbers, sizeof numbers);
    hash = config_list_hash(hash, &point->require);
    hash = config_list_hash(hash, &point->driver);
    hash = config_list_hash(hash, &point->seeds);
    hash = config_list_hash(hash, &point->dictionaries);
    if (point->faults != config_project(config)->faults)
        hash = hash_bytes(hash, &point->faults, sizeof point->faults);
    return g_strdup_printf("%08x", (unsigned)(hash >> 32));
}

bool own_point_is(const Config *config, const ConfigPoint *point)
{
    if (!point || !point->automatic.text)
        return false;
    g_autofree char *mark = mark_for(config, point);
    return g_str_equal(mark, point->automatic.text);
}

bool own_points_are_wanted(const Config *config)
{
    for (size_t i = 0; i < config_point_count(config); i++) {
        if (own_point_is(config, config_point(config, i)))
            return true;
    }
    return config_point_count(config) == 0 || config_project(config)->more_points;
}

bool own_point_is_banned(const Config *config, const char *name)
{
    const ConfigList *bans = &config_project(config)->bans;
    for (size_t i = 0; i < bans->count; i++) {
        g_autofree char *driver = g_strconcat(CONFIG_DRIVER_PREFIX, bans->items[i].text, NULL);
        if (g_str_equal(bans->items[i].text, name) || g_str_equal(driver, name))
            return true;
    }
    return false;
}

bool own_point_mark(ConfigEdit *edit, const char *name, GError **error)
{
    g_autoptr(Config) config = config_edit_preview(edit, error);
    if (!config)
        return false;
    g_autofree char *mark = mark_for(config, config_find_point(config, name));
    config_edit_set(edit, SECTION, name, OWN_POINT_KEY, mark);
    return true;
}

static bool add_to_edit(ConfigEdit *edit, const Suggestion *suggestion, GError **error)
{
    const char *name = suggestion->function->display_name;
    g_autoptr(Config) before = config_edit_preview(edit, error);
    if (!before)
        return false;
    if (config_find_point(before, name) || own_point_is_banned(before, name))
        return true;
    suggestion_write(suggestion, edit, name);
    return own_point_mark(edit, name, error);
}

bool own_points_add(const Project *project, const GPtrArray *suggestions, GError **error)
{
    g_autoptr(ConfigEdit) edit = config_edit_new(project_config_path(project), error);
    for (guint i = 0; edit && i < suggestions->len; i++) {
        if (!add_to_edit(edit, suggestions->pdata[i], error))
            return false;
    }
    return edit && config_edit_commit(edit, error);
}

bool own_point_remove(const Project *project, const char *name, GError **error)
{
    g_autoptr(ConfigEdit) edit = config_edit_new(project_config_path(project), error);
    g_autoptr(Config) before = edit ? config_edit_preview(edit, error) : NULL;
    if (!before)
        return false;
    if (!own_point_is(before, config_find_point(before, name)))
        return true;
    config_edit_remove_section(edit, SECTION, name);
    return config_edit_commit(edit, error);
}

Config *own_point_preview(const Project *project, const Suggestion *suggestion, GError **error)
{
    g_autoptr(ConfigEdit) edit = config_edit_new(project_config_path(project), error);
    if (!edit || !add_to_edit(edit, suggestion, error))
        return NULL;
    return config_edit_preview(edit, error);
}

/* Without blank lines. NULL if the text is no valid file. */
static char *without_own_points(const char *text)
{
    g_autoptr(Config) config = config_parse(text, strlen(text), NULL);
    g_autoptr(GPtrArray) lines = config_syntax_split(text, strlen(text), NULL, NULL);
    if (!config || !lines)
        return NULL;
    GString *rest = g_string_new(NULL);
    bool in_own_point = false;
    for (guint i = 0; i < lines->len; i++) {
        const ConfigLine *line = lines->pdata[i];
        if (line->kind == LINE_SECTION)
            in_own_point = g_str_equal(line->word, SECTION) &&
                           own_point_is(config, config_find_point(config, line->name));
        bool is_own = in_own_point && (line->kind == LINE_SECTION || line->kind == LINE_SETTING);
        if (!is_own && line->kind != LINE_BLANK)
            g_string_append_printf(rest, "%s\n", line->raw);
    }
    return g_string_free(rest, false);
}

bool own_points_alone_differ(const char *text, const char *other)
{
    g_autofree char *rest = without_own_points(text);
    g_autofree char *other_rest = without_own_points(other);
    return rest && g_strcmp0(rest, other_rest) == 0;
}
