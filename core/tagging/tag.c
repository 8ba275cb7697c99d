#include "core/tagging/tag.h"

#include "core/args/lang/spec.h"
#include "core/args/lang/values.h"
#include "core/base/error.h"
#include "core/base/spelling.h"
#include "core/base/strings.h"
#include "core/base/syntax.h"
#include "core/host/point.h"
#include "core/project/config_edit.h"
#include "core/tagging/driver_points.h"
#include "core/tagging/harness_points.h"
#include "core/tagging/later_calls.h"
#include "core/tagging/own_points.h"
#include "core/tagging/replica.h"
#include "core/tagging/undo.h"

#define SECTION "point"

/* An edit of vivo.conf under its lock, with the file as it was. */
typedef struct {
    const Project *project;
    ConfigEdit *edit;
    Config *before;
} Change;

static void change_clear(Change *change)
{
    g_clear_pointer(&change->edit, config_edit_free);
    g_clear_pointer(&change->before, config_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Change, change_clear)

static bool change_begin(Change *change, const Project *project, GError **error)
{
    change->project = project;
    change->edit = config_edit_new(project_config_path(project), error);
    change->before = change->edit ? config_edit_preview(change->edit, error) : NULL;
    return change->before;
}

static bool change_commit(Change *change, const char *verb, const char *subject, GError **error)
{
    g_autofree char *before = undo_snapshot(change->project);
    g_autofree char *what = g_strdup_printf("%s %s", verb, subject);
    return config_edit_commit(change->edit, error) &&
           undo_record(change->project, before, what, error);
}

const ConfigPoint *tag_find_function(const Config *config, const Program *program,
                                     const Function *function)
{
    for (size_t i = 0; i < config_point_count(config); i++) {
        if (program_find(program, config_point(config, i)->name, NULL) == function)
            return config_point(config, i);
    }
    return NULL;
}

static bool write_edit(ConfigEdit *file, const char *name, const TagEdit *edit, GError **error)
{
    ConfigUntil until;
    if (edit->until && !config_parse_until(edit->until, &until, error))
        return false;
    ConfigFaults faults;
    if (edit->faults && !config_parse_faults(edit->faults, &faults, error))
        return false;
    if (edit->fuzz) {
        g_auto(GStrv) paths = arg_split_paths(edit->fuzz);
        g_autofree char *list = g_strjoinv(", ", paths);
        if (!list[0])
            return error_set(
                error, VIVO_ERROR_USAGE,
                "the list of what to fuzz is empty; name parameters, as in \"buf, len\"");
        config_edit_set(file, SECTION, name, "fuzz", list);
    }
    if (edit->replace)
        config_edit_set(file, SECTION, name, "require", NULL);
    for (size_t i = 0; edit->require && edit->require[i]; i++) {
        g_autofree char *line = g_strstrip(g_strdup(edit->require[i]));
        if (line[0])
            config_edit_append(file, SECTION, name, "require", line);
    }
    if (edit->until)
        config_edit_set(file, SECTION, name, "until", edit->until);
    if (edit->faults)
        config_edit_set(file, SECTION, name, "faults", edit->faults);
    config_edit_set(file, SECTION, name, OWN_POINT_KEY, NULL);
    return true;
}

/* The line at which the file has this value already; 0 if it is new. */
static ArgLine as_in_file(ConfigValue value, const ConfigValue *old, size_t n_old)
{
    for (size_t i = 0; i < n_old; i++) {
        if (g_strcmp0(old[i].text, value.text) == 0)
            return (ArgLine){value.text, old[i].line};
    }
    return (ArgLine){value.text, 0};
}

static ArgSpec *compile_edited(const Signature *signature, const ConfigPoint *point,
                               const ConfigPoint *old, GError **error)
{
    g_autofree ArgLine *require = g_new(ArgLine, point->require.count + 1);
    for (size_t i = 0; i < point->require.count; i++)
        require[i] = as_in_file(point->require.items[i], old ? old->require.items : NULL,
                                old ? old->require.count : 0);
    ArgSource source = {CONFIG_FILE_NAME,
                        as_in_file(point->fuzz, old ? &old->fuzz : NULL, old != NULL), require,
                        point->require.count};
    return arg_spec_compile(signature, &source, NULL, error);
}

static void warn_of_hosts(GStrvBuilder *warnings, const Survey *survey, const Function *function,
                          const ArgSpec *spec)
{
    g_autofree char *word = syntax_shell_word(function->display_name);
    if (!survey_calls(survey, function->index))
        strings_add_format(
            warnings,
            "no host calls %s, so it cannot be fuzzed yet; add a host that does, or run "
            "`vivo synth %s`",
            function->display_name, word);

    if (arg_spec_is_input(spec))
        return;
    const GPtrArray *samples = survey_samples(survey, function->index);
    for (guint i = 0; i < samples->len; i++) {
        const Sample *sample = samples->pdata[i];
        g_autoptr(ArgValues) passed = replica_read(spec, sample);
        ArgLine broken;
        if (!passed || args_check(spec, passed, passed, &broken))
            continue;
        g_autofree char *shown = arg_values_format(passed, 12);
        strings_add_format(warnings, "host \"%s\" itself breaks \"%s\" in a call of %s with %s",
                           sample->host, broken.text, function->display_name, shown);
        return;
    }
}

static char **warn(const Target *target, const Function *function, const ConfigPoint *point,
                   const ArgSpec *spec)
{
    g_autoptr(GStrvBuilder) warnings = g_strv_builder_new();
    warn_of_hosts(warnings, target_survey(target), function, spec);
    g_autofree char *left_out = NULL;
    if (point->until.kind == CONFIG_UNTIL_RETURN)
        left_out = later_calls_warning(target_program(target), target_survey(target), function);
    if (left_out)
        g_strv_builder_add(warnings, left_out);
    g_autoptr(Suggestion) suggestion =
        suggestion_new(target_program(target), target_survey(target), function);
    if (suggestion && !arg_spec_is_input(spec) && !point->require.count && suggestion->require[0] &&
        g_str_has_prefix(suggestion->require[0], "count(")) {
        strings_add_format(warnings,
                           "%s has no constraints, which may give false findings; consider \"%s\"",
                           point->name, suggestion->require[0]);
    }
    return g_strv_builder_end(warnings);
}

static Suggestion *find_suggestion(const Target *target, const Config *config,
                                   const Function *function, bool automatic)
{
    g_autoptr(GPtrArray) ready = harness_points_suggest(target, config);
    if (!config_find_point(config, function->display_name))
        g_ptr_array_extend_and_steal(ready, driver_points_suggest(target));
    for (guint i = 0; i < ready->len; i++) {
        if (((const Suggestion *)ready->pdata[i])->function == function)
            return g_ptr_array_steal_index(ready, i);
    }
    if (automatic)
        return suggestion_new_automatic(target_program(target), target_survey(target), function);
    return suggestion_new(target_program(target), target_survey(target), function);
}

static bool take_suggestion(const Change *change, const char *name, const Target *target,
                            const Function *function, bool automatic, GError **error)
{
    g_autoptr(Suggestion) suggestion = find_suggestion(target, change->before, function, automatic);
    g_autofree char *word = syntax_shell_word(name);
    if (!suggestion)
        return error_set(error, VIVO_ERROR_USAGE,
                         "nothing that %s takes looks like input; say what to fuzz, as in `vivo "
                         "tag %s --fuzz PARAMETER`",
                         name, word);
    suggestion_write(suggestion, change->edit, name);
    return true;
}

/* A function that no host reaches stands for its driver, if it has one. */
static const Function *find_meant(const Target *target, const Config *config, const char *name,
                                  GError **error)
{
    const Program *program = target_program(target);
    const Function *function = program_find(program, name, NULL);
    if (!function || !survey_calls(target_survey(target), function->index))
        name = config_resolve_point(config, name);
    const Driver *driver = target_driver(target, name);
    if (driver && driver->failure) {
        error_set(error, VIVO_ERROR_USAGE, "the driver %s is broken: %s", name, driver->failure);
        return NULL;
    }
    return program_find(program, name, error);
}

char *tag_point(const Project *project, const Target *target, const TagEdit *edit, char ***warnings,
                GError **error)
{
    const Program *program = target_program(target);
    g_auto(Change) change = {0};
    if (!change_begin(&change, project, error))
        return NULL;
    const Function *function = find_meant(target, change.before, edit->function, error);
    const Signature *signature = function ? point_signature(program, function, error) : NULL;
    if (!signature)
        return NULL;

    const ConfigPoint *old = tag_find_function(change.before, program, function);
    const char *name = old ? old->name : function->display_name;
    if (!edit->fuzz && !(old && old->fuzz.text) &&
        !take_suggestion(&change, name, target, function, edit->automatic, error))
        return NULL;
    if (!write_edit(change.edit, name, edit, error))
        return NULL;
    g_autoptr(Config) after = config_edit_preview(change.edit, error);
    const ConfigPoint *point = after ? config_find_point(after, name) : NULL;
    g_autoptr(ArgSpec) spec = point ? compile_edited(signature, point, old, error) : NULL;
    if (!spec || !change_commit(&change, "tag", name, error))
        return NULL;
    if (warnings)
        *warnings = warn(target, function, point, spec);
    return g_strdup(name);
}

/* Only a build can tell that two names mean one function. */
static const ConfigPoint *find_by_other_name(const Project *project, const Config *config,
                                             const char *name)
{
    g_autoptr(Target) target = target_open_built(project, config, NULL);
    if (!target)
        return NULL;
    const Function *function = program_find(target_program(target), name, NULL);
    return function ? tag_find_function(config, target_program(target), function) : NULL;
}

const ConfigPoint *tag_find_point(const Project *project, const Config *config, const char *name,
                                  GError **error)
{
    name = config_resolve_point(config, name);
    const ConfigPoint *point = config_find_point(config, name), *qualified = NULL;
    g_autofree char *suffix = g_strconcat(":", name, NULL);
    g_autofree const char **names = g_new0(const char *, config_point_count(config) + 1);
    unsigned matches = 0;
    for (size_t i = 0; i < config_point_count(config); i++) {
        names[i] = config_point(config, i)->name;
        if (g_str_has_suffix(names[i], suffix) && matches++ == 0)
            qualified = config_point(config, i);
    }
    if (point || matches == 1)
        return point ? point : qualified;
    point = find_by_other_name(project, config, name);
    if (point)
        return point;

    g_autofree char *hint = qualified ? g_strdup_printf("; did you mean \"%s\"?", qualified->name)
                                      : spelling_hint(name, names);
    error_set(error, VIVO_ERROR_USAGE, "no point \"%s\" in " CONFIG_FILE_NAME "%s", name,
              hint[0] ? hint : "; `vivo status` lists the points");
    return NULL;
}

bool tag_set_faults(const Project *project, const char *faults, GError **error)
{
    g_auto(Change) change = {0};
    ConfigFaults wanted;
    if (!config_parse_faults(faults, &wanted, error) || !change_begin(&change, project, error))
        return false;
    config_edit_set(change.edit, "project", NULL, "faults",
                    wanted == CONFIG_FAULTS_NONE ? NULL : config_format_faults(wanted));
    for (size_t i = 0; i < config_point_count(change.before); i++)
        config_edit_set(change.edit, SECTION, config_point(change.before, i)->name, "faults", NULL);
    return change_commit(&change, "set faults to", config_format_faults(wanted), error);
}

bool tag_remove(const Project *project, const char *name, GError **error)
{
    g_auto(Change) change = {0};
    if (!change_begin(&change, project, error))
        return false;
    const ConfigPoint *point = tag_find_point(project, change.before, name, error);
    if (!point)
        return false;
    /* Or it would come back. */
    if (own_point_is(change.before, point))
        config_edit_append(change.edit, "project", NULL, "ban", point->name);
    config_edit_remove_section(change.edit, SECTION, point->name);
    return change_commit(&change, "untag", point->name, error);
}

bool tag_ban(const Project *project, const Program *program, const char *name, GError **error)
{
    g_auto(Change) change = {0};
    if (!change_begin(&change, project, error))
        return false;
    const Function *function =
        program_find(program, config_resolve_point(change.before, name), error);
    if (!function)
        return false;
    const ConfigPoint *point = tag_find_function(change.before, program, function);
    if (point)
        config_edit_remove_section(change.edit, SECTION, point->name);
    config_edit_append(change.edit, "project", NULL, "ban", function->display_name);
    return change_commit(&change, "ban", function->display_name, error);
}

GPtrArray *tag_choose_some(const Target *target, const Config *config, unsigned count,
                           GError **error)
{
    g_autoptr(GPtrArray) chosen = tag_choose(target, config, count);
    if (chosen->len > 0 || config_point_count(config) > 0)
        return g_steal_pointer(&chosen);
    if (config_host_count(config) == 0 && !config_project(config)->tests.text) {
        error_set(error, VIVO_ERROR_USAGE,
                  "there is no host, and no driver of use; add a [host] that runs the library, or "
                  "run `vivo synth`, which says what each driver lacks");
        return NULL;
    }
    error_set(error, VIVO_ERROR_USAGE,
              "no function that a host calls takes input that can be tagged safely; choose one "
              "from `vivo functions` and run `vivo tag FUNC`, add a host, or run `vivo synth`");
    return NULL;
}

GPtrArray *tag_automatically(const Project *project, const Target *target, unsigned count,
                             GError **error)
{
    g_auto(Change) change = {0};
    if (!change_begin(&change, project, error))
        return NULL;
    g_autoptr(GPtrArray) chosen = tag_choose_some(target, change.before, count, error);
    if (!chosen)
        return NULL;
    for (guint i = 0; i < chosen->len; i++) {
        const Suggestion *suggestion = chosen->pdata[i];
        suggestion_write(suggestion, change.edit, suggestion->function->display_name);
    }
    if (chosen->len > 0 && !change_commit(&change, "tag", "--auto", error))
        return NULL;
    return g_steal_pointer(&chosen);
}
