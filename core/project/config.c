#include "core/project/config.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/hash.h"
#include "core/base/quantity.h"
#include "core/base/spelling.h"
#include "core/project/config_keys.h"
#include "core/project/config_syntax.h"

#define MAX_SECTIONS 5000 /* of one kind */

typedef struct {
    /* First, so that a pointer to any of these is a pointer to its Section. */
    union {
        ConfigProject project;
        ConfigHost host;
        ConfigPoint point;
        ConfigRevisions revisions;
    } as;
    const ConfigSection *syntax;
    unsigned line;
    GHashTable *per_host; /* a host's name -> its ConfigLine */
} Section;

struct Config {
    uint64_t hash;
    GPtrArray *lines; /* own all text */
    GPtrArray *sections[SECTION_COUNT];
    GHashTable *by_name[SECTION_COUNT];
};

typedef struct {
    Config *config;
    Section *section;
    GHashTable *set_at; /* a ConfigKey of this section -> the line that set it */
    unsigned line;
} Parser;

bool config_parse_until(const char *text, ConfigUntil *until, GError **error)
{
    *until = (ConfigUntil){CONFIG_UNTIL_RETURN, 0};
    if (g_ascii_strcasecmp(text, "exit") == 0) {
        until->kind = CONFIG_UNTIL_EXIT;
    } else if (g_ascii_strcasecmp(text, "last-use") == 0) {
        until->kind = CONFIG_UNTIL_LAST_USE;
    } else if (quantity_parse_duration(text, &until->time_us, NULL)) {
        until->kind = until->time_us > 0 ? CONFIG_UNTIL_TIME : CONFIG_UNTIL_RETURN;
    } else if (g_ascii_strcasecmp(text, "return") != 0) {
        g_autofree char *hint =
            spelling_hint(text, (const char *[]){"return", "last-use", "exit", NULL});
        return error_set(error, VIVO_ERROR_USAGE,
                         "until is return, last-use, exit or a time such as 5ms, not \"%s\"%s",
                         text, hint);
    }
    return true;
}

char *config_format_until(ConfigUntil until)
{
    if (until.kind == CONFIG_UNTIL_TIME)
        return quantity_format_duration(until.time_us);
    if (until.kind == CONFIG_UNTIL_LAST_USE)
        return g_strdup("last-use");
    return g_strdup(until.kind == CONFIG_UNTIL_EXIT ? "exit" : "return");
}

bool config_parse_faults(const char *text, ConfigFaults *faults, GError **error)
{
    *faults = CONFIG_FAULTS_NONE;
    if (g_ascii_strcasecmp(text, "allocations") == 0) {
        *faults = CONFIG_FAULTS_ALLOCATIONS;
    } else if (g_ascii_strcasecmp(text, "none") != 0) {
        g_autofree char *hint = spelling_hint(text, (const char *[]){"allocations", "none", NULL});
        return error_set(error, VIVO_ERROR_USAGE, "faults is allocations or none, not \"%s\"%s",
                         text, hint);
    }
    return true;
}

const char *config_format_faults(ConfigFaults faults)
{
    return faults == CONFIG_FAULTS_ALLOCATIONS ? "allocations" : "none";
}

/* Sets bit N of `set` if the list in `text` has the Nth of `names`. Returns the first word that is
 * none of them, as a new string; or NULL. */
static char *read_word_set(const char *text, const char *const *names, unsigned *set)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    g_auto(GStrv) words = g_strsplit_set(lower, ", \t", -1);
    *set = 0;
    for (char **word = words; *word; word++) {
        if (**word && !g_strv_contains(names, *word))
            return g_strdup(*word);
        for (unsigned i = 0; names[i]; i++)
            *set |= (unsigned)g_str_equal(*word, names[i]) << i;
    }
    return NULL;
}

static bool parse_sanitizers(const char *text, const char **sanitizers, GError **error)
{
    static const char *const names[] = {"address", "undefined", "leak", "none", NULL};
    static const char *const sets[] = {
        "none", "address",      "undefined",      "address,undefined",
        "leak", "address,leak", "undefined,leak", "address,undefined,leak",
        "none"};
    unsigned set;
    g_autofree char *unknown = read_word_set(text, names, &set);
    if (unknown) {
        g_autofree char *hint = spelling_hint(unknown, names);
        return error_set(error, VIVO_ERROR_USAGE,
                         "no sanitizer \"%s\" among address, undefined, leak and none%s", unknown,
                         hint);
    }
    if (set == 0 || set >= G_N_ELEMENTS(sets))
        return error_set(error, VIVO_ERROR_USAGE, "name either some sanitizers or \"none\"");
    *sanitizers = sets[set];
    return true;
}

static bool parse_flag(const char *key, const char *text, bool *flag, GError **error)
{
    *flag = g_ascii_strcasecmp(text, "yes") == 0;
    if (*flag || g_ascii_strcasecmp(text, "no") == 0)
        return true;
    return error_set(error, VIVO_ERROR_USAGE, "%s is yes or no, not \"%s\"", key, text);
}

/* In the order of ConfigDiscover's bits. */
static const char *const discover_words[] = {"build", "tests", "hosts", "more-hosts", NULL};

static bool parse_discover(const char *text, unsigned *discover, GError **error)
{
    g_autofree char *unknown = read_word_set(text, discover_words, discover);
    if (!unknown)
        return true;
    g_autofree char *hint = spelling_hint(unknown, discover_words);
    return error_set(error, VIVO_ERROR_USAGE,
                     "vivo can discover build, tests, hosts and more-hosts, but not \"%s\"%s",
                     unknown, hint);
}

char *config_format_discover(unsigned discover)
{
    GString *text = g_string_new(NULL);
    for (unsigned i = 0; discover_words[i]; i++) {
        if (discover & 1U << i)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "", discover_words[i]);
    }
    return g_string_free(text, text->len == 0);
}

static void list_append(ConfigList *list, ConfigValue value)
{
    ConfigValue *items = (ConfigValue *)list->items;
    if ((list->count & (list->count - 1)) == 0)
        items = g_renew(ConfigValue, items, 2 * list->count + 1);
    items[list->count++] = value;
    list->items = items;
}

static bool store_value(Section *section, const ConfigKey *key, ConfigValue value, GError **error)
{
    void *field = (char *)&section->as + key->offset;
    switch (key->type) {
    case KEY_TEXT:
        *(ConfigValue *)field = value;
        break;
    case KEY_LIST:
        list_append(field, value);
        break;
    case KEY_FLAG:
        return parse_flag(key->name, value.text, field, error);
    case KEY_DISCOVER:
        return parse_discover(value.text, field, error);
    case KEY_DURATION:
        return quantity_parse_duration(value.text, field, error) &&
               (*(int64_t *)field > 0 ||
                error_set(error, VIVO_ERROR_USAGE, "%s must be more than zero", key->name));
    case KEY_SIZE:
        return quantity_parse_size(value.text, field, error) &&
               (*(uint64_t *)field >= 1 << 20 ||
                error_set(error, VIVO_ERROR_USAGE, "%s must be 1M or more; give a unit, as in %s",
                          key->name, key->example));
    case KEY_SANITIZERS:
        return parse_sanitizers(value.text, field, error);
    case KEY_UNTIL:
        return config_parse_until(value.text, field, error);
    case KEY_FAULTS:
        return config_parse_faults(value.text, field, error);
    }
    return true;
}

static const ConfigKey *find_key(const ConfigSection *syntax, const char *name)
{
    for (const ConfigKey *key = syntax->keys; key->name; key++) {
        if (g_str_equal(key->name, name))
            return key;
    }
    return NULL;
}

/* The spelling hint or, if nothing is near, all the choices. */
static char *offer(const char *word, GStrvBuilder *builder)
{
    g_auto(GStrv) choices = g_strv_builder_end(builder);
    g_autofree char *all = g_strjoinv(", ", choices);
    if (spelling_nearest(word, (const char **)choices))
        return spelling_hint(word, (const char **)choices);
    return g_strdup_printf("; there are: %s", all);
}

static bool refuse_key(const Parser *parser, const ConfigLine *line, GError **error)
{
    const ConfigSection *syntax = parser->section->syntax;
    g_autofree char *typed = g_strjoin(" ", line->word, line->name, NULL);
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        if (find_key(&config_sections[i], typed))
            return config_syntax_error(error, parser->line,
                                       "no key \"%s\" in [%s]; it belongs in a [%s] section", typed,
                                       syntax->kind, config_sections[i].kind);
    }
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (const ConfigKey *key = syntax->keys; key->name; key++)
        g_strv_builder_add(names, key->name);
    g_autofree char *hint = offer(typed, names);
    return config_syntax_error(error, parser->line, "no key \"%s\" in [%s]%s", typed, syntax->kind,
                               hint);
}

static bool parse_per_host(Parser *parser, ConfigLine *line, GError **error)
{
    return g_hash_table_insert(parser->section->per_host, line->name, line) ||
           config_syntax_error(error, parser->line, "%s.%s is set twice; keep one", line->word,
                               line->name);
}

static bool parse_setting(Parser *parser, ConfigLine *line, GError **error)
{
    if (!parser->section)
        return config_syntax_error(error, parser->line,
                                   "\"%s\" is outside any section; put [project] above it",
                                   line->word);
    const ConfigKey *key = find_key(parser->section->syntax, line->word);
    if (!key || (line->name && !key->per_host))
        return refuse_key(parser, line, error);
    if (!*line->value)
        return true;
    if (line->name)
        return parse_per_host(parser, line, error);
    unsigned earlier = GPOINTER_TO_UINT(g_hash_table_lookup(parser->set_at, key));
    if (earlier && key->type != KEY_LIST)
        return config_syntax_error(error, parser->line, "%s is already set on line %u; keep one",
                                   key->name, earlier);
    g_hash_table_insert(parser->set_at, (void *)key, GUINT_TO_POINTER(parser->line));
    g_autoptr(GError) cause = NULL;
    if (store_value(parser->section, key, (ConfigValue){line->value, parser->line}, &cause))
        return true;
    const char *hint = "";
    if (strchr(line->value, '#'))
        hint = " (a comment needs a line of its own)";
    else if (strpbrk(line->value, "\"'"))
        hint = " (a value takes no quotes)";
    return config_syntax_error(error, parser->line, "%s%s", cause->message, hint);
}

static bool finish_section(Parser *parser, GError **error)
{
    Section *section = parser->section;
    for (const ConfigKey *key = section ? section->syntax->keys : NULL; key && key->name; key++) {
        if (g_hash_table_contains(parser->set_at, key))
            continue;
        if (key->required)
            return config_syntax_error(error, section->line,
                                       "this [%s] section has no %s; add a line such as: %s = %s",
                                       section->syntax->kind, key->name, key->name, key->example);
        if (key->fallback)
            store_value(section, key, (ConfigValue){key->fallback, 0}, NULL);
    }
    g_hash_table_remove_all(parser->set_at);
    return true;
}

static Section *add_section(Config *config, ConfigSectionId id, const char *name, unsigned line)
{
    Section *section = g_new0(Section, 1);
    section->syntax = &config_sections[id];
    section->line = line;
    section->per_host = g_hash_table_new(g_str_hash, g_str_equal);
    if (id == SECTION_HOST)
        section->as.host = (ConfigHost){.name = name, .line = line};
    else if (id == SECTION_POINT)
        section->as.point = (ConfigPoint){.name = name, .line = line};
    else if (id == SECTION_REVISIONS)
        section->as.revisions = (ConfigRevisions){.range = name, .line = line};
    g_ptr_array_add(config->sections[id], section);
    g_hash_table_insert(config->by_name[id], (char *)name, section);
    return section;
}

static bool begin_section(Parser *parser, ConfigSectionId id, const char *name, GError **error)
{
    const ConfigSection *syntax = &config_sections[id];
    if (syntax->name && !*name)
        return config_syntax_error(error, parser->line, "this section needs a name: [%s \"%s\"]",
                                   syntax->kind, syntax->name);
    if (!syntax->name && *name)
        return config_syntax_error(error, parser->line, "[%s] takes no name", syntax->kind);
    const Section *earlier = g_hash_table_lookup(parser->config->by_name[id], name);
    if (earlier)
        return config_syntax_error(error, parser->line,
                                   "this section is already on line %u; merge the two",
                                   earlier->line);
    if (parser->config->sections[id]->len == MAX_SECTIONS)
        return config_syntax_error(error, parser->line,
                                   "the file is past the limit of %d [%s] sections", MAX_SECTIONS,
                                   syntax->kind);
    parser->section = add_section(parser->config, id, name, parser->line);
    return true;
}

static bool parse_section(Parser *parser, const ConfigLine *line, GError **error)
{
    g_autoptr(GStrvBuilder) kinds = g_strv_builder_new();
    for (ConfigSectionId id = 0; id < SECTION_COUNT; id++) {
        if (g_str_equal(line->word, config_sections[id].kind))
            return finish_section(parser, error) &&
                   begin_section(parser, id, line->name ? line->name : "", error);
        g_strv_builder_add(kinds, config_sections[id].kind);
    }
    g_autofree char *hint = offer(line->word, kinds);
    return config_syntax_error(error, parser->line, "no section kind \"%s\"%s", line->word, hint);
}

static bool parse_lines(Config *config, GError **error)
{
    g_autoptr(GHashTable) set_at = g_hash_table_new(NULL, NULL);
    Parser parser = {.config = config, .set_at = set_at};
    while (parser.line < config->lines->len) {
        ConfigLine *line = config->lines->pdata[parser.line++];
        if (line->kind == LINE_INVALID)
            return config_syntax_error(error, parser.line,
                                       "expected [section], key = value or a # comment, not: %.80s",
                                       line->raw);
        if ((line->kind == LINE_SECTION && !parse_section(&parser, line, error)) ||
            (line->kind == LINE_SETTING && !parse_setting(&parser, line, error)))
            return false;
    }
    return finish_section(&parser, error) &&
           (config->sections[SECTION_PROJECT]->len > 0 ||
            config_syntax_error(error, 1,
                                "there is no [project] section; add one, with: build = make"));
}

static bool check_host_names(const Config *config, GError **error)
{
    for (guint i = 0; i < config->lines->len; i++) {
        const ConfigLine *line = config->lines->pdata[i];
        if (line->kind != LINE_SETTING || !line->name || config_find_host(config, line->name))
            continue;
        g_autofree const char **names = g_new0(const char *, config_host_count(config) + 1);
        for (size_t host = 0; host < config_host_count(config); host++)
            names[host] = config_host(config, host)->name;
        g_autofree char *hint = spelling_hint(line->name, names);
        return config_syntax_error(error, i + 1, "there is no [host \"%s\"]%s", line->name, hint);
    }
    return true;
}

/* Only a build with AddressSanitizer has vivo's malloc. */
static bool check_faults(const Config *config, GError **error)
{
    if (strstr(config_project(config)->sanitizers, "address"))
        return true;
    for (guint i = 0; i < config->lines->len; i++) {
        const ConfigLine *line = config->lines->pdata[i];
        if (line->kind == LINE_SETTING && g_str_equal(line->word, "faults") &&
            g_ascii_strcasecmp(line->value, "allocations") == 0)
            return config_syntax_error(error, i + 1,
                                       "allocations can be made to fail only under "
                                       "AddressSanitizer; add address to `sanitizers`");
    }
    return true;
}

static void section_free(void *data)
{
    Section *section = data;
    for (const ConfigKey *key = section->syntax->keys; key->name; key++) {
        if (key->type == KEY_LIST)
            g_free((void *)G_STRUCT_MEMBER(ConfigList, &section->as, key->offset).items);
    }
    g_hash_table_unref(section->per_host);
    g_free(section);
}

Config *config_parse(const char *text, size_t size, GError **error)
{
    GPtrArray *lines = config_syntax_split(text, size, NULL, error);
    if (!lines)
        return NULL;
    g_autoptr(Config) config = g_atomic_rc_box_new0(Config);
    config->hash = hash_bytes(0, text, size);
    config->lines = lines;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        config->sections[i] = g_ptr_array_new_with_free_func(section_free);
        config->by_name[i] = g_hash_table_new(g_str_hash, g_str_equal);
    }
    if (!parse_lines(config, error) || !check_host_names(config, error))
        return NULL;
    for (size_t i = 0; i < config_point_count(config); i++) {
        ConfigPoint *point = config->sections[SECTION_POINT]->pdata[i];
        if (!point->timeout_us)
            point->timeout_us = config_project(config)->timeout_us;
        if (point->faults == CONFIG_FAULTS_UNSET)
            point->faults = config_project(config)->faults;
    }
    return check_faults(config, error) ? g_steal_pointer(&config) : NULL;
}

Config *config_load(const char *path, GError **error)
{
    size_t size = 0;
    g_autofree char *text = config_syntax_read(path, &size, error);
    return text ? config_parse(text, size, error) : NULL;
}

Config *config_ref(Config *config)
{
    return g_atomic_rc_box_acquire(config);
}

static void config_clear(void *data)
{
    Config *config = data;
    for (size_t i = 0; i < SECTION_COUNT; i++) {
        g_ptr_array_unref(config->sections[i]);
        g_hash_table_unref(config->by_name[i]);
    }
    g_ptr_array_unref(config->lines);
}

void config_unref(Config *config)
{
    if (config)
        g_atomic_rc_box_release_full(config, config_clear);
}

uint64_t config_hash(const Config *config)
{
    return config->hash;
}

const ConfigProject *config_project(const Config *config)
{
    return config->sections[SECTION_PROJECT]->pdata[0];
}

size_t config_host_count(const Config *config)
{
    return config->sections[SECTION_HOST]->len;
}

const ConfigHost *config_host(const Config *config, size_t index)
{
    return config->sections[SECTION_HOST]->pdata[index];
}

const ConfigHost *config_find_host(const Config *config, const char *name)
{
    return g_hash_table_lookup(config->by_name[SECTION_HOST], name);
}

size_t config_point_count(const Config *config)
{
    return config->sections[SECTION_POINT]->len;
}

const ConfigPoint *config_point(const Config *config, size_t index)
{
    return config->sections[SECTION_POINT]->pdata[index];
}

const ConfigPoint *config_find_point(const Config *config, const char *name)
{
    return g_hash_table_lookup(config->by_name[SECTION_POINT], name);
}

const char *config_resolve_point(const Config *config, const char *name)
{
    g_autofree char *longer = g_strconcat(CONFIG_DRIVER_PREFIX, name, NULL);
    const ConfigPoint *driven = config_find_point(config, longer);
    return driven && driven->driver.count && !config_find_point(config, name) ? driven->name : name;
}

size_t config_revisions_count(const Config *config)
{
    return config->sections[SECTION_REVISIONS]->len;
}

const ConfigRevisions *config_revisions(const Config *config, size_t index)
{
    return config->sections[SECTION_REVISIONS]->pdata[index];
}

const char *config_revisions_run(const ConfigRevisions *revisions, const char *host)
{
    const Section *section = (const Section *)revisions;
    const ConfigLine *line = host ? g_hash_table_lookup(section->per_host, host) : NULL;
    return line ? line->value : revisions->run.text;
}

uint64_t config_list_hash(uint64_t hash, const ConfigList *list)
{
    for (size_t i = 0; i < list->count; i++)
        hash = hash_bytes(hash, list->items[i].text, strlen(list->items[i].text) + 1);
    return hash_bytes(hash, &list->count, sizeof list->count);
}
