#include "core/base/error.h"
#include "core/tagging/tag.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

#define MOST_AUTOMATIC 1000

static char *fuzz;
static char **require;
static char *until;
static char *faults;
static gboolean replace;
static gboolean automatic;

static const GOptionEntry options[] = {
    {"fuzz", 0, 0, G_OPTION_ARG_FILENAME, &fuzz,
     "what to mutate: parameters and paths, with commas; or @input", "LIST"},
    {"require", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &require, "add a constraint; may be repeated",
     "EXPR"},
    {"replace", 0, 0, G_OPTION_ARG_NONE, &replace, "drop the point's other constraints", NULL},
    {"until", 0, 0, G_OPTION_ARG_FILENAME, &until,
     "when an execution ends: return, last-use, exit, or a time after the return", "WHEN"},
    {"faults", 0, 0, G_OPTION_ARG_FILENAME, &faults,
     "what the input may make fail: allocations or none; without FUNC, for all points", "WHAT"},
    {"auto", 0, 0, G_OPTION_ARG_NONE, &automatic, "tag the best points, or the best N", NULL},
    {0},
};

static void show_point(const ConfigPoint *point, json_t *list)
{
    g_autofree char *end = config_format_until(point->until);
    if (list) {
        json_t *lines = json_array();
        for (size_t i = 0; i < point->require.count; i++)
            json_array_append_new(lines, output_json_text(point->require.items[i].text));
        json_array_append_new(
            list, json_pack("{so so so ss ss}", "name", output_json_text(point->name), "fuzz",
                            output_json_text(point->fuzz.text), "require", lines, "until", end,
                            "faults", config_format_faults(point->faults)));
        return;
    }
    output_line("tagged %s", point->name);
    output_line("  fuzz     %s", point->fuzz.text);
    for (size_t i = 0; i < point->require.count; i++)
        output_line("  require  %s", point->require.items[i].text);
    if (point->until.kind != CONFIG_UNTIL_RETURN)
        output_line("  until    %s", end);
    if (point->faults != CONFIG_FAULTS_NONE)
        output_line("  faults   %s", config_format_faults(point->faults));
}

static bool show_points(const Invocation *call, const GPtrArray *names, GError **error)
{
    g_autoptr(Config) config = project_load_config(call->project, error);
    if (!config)
        return false;
    json_t *list = call->json ? json_array() : NULL;
    for (guint i = 0; i < names->len; i++) {
        const ConfigPoint *point = config_find_point(config, names->pdata[i]);
        if (point)
            show_point(point, list);
    }
    if (list)
        output_json(list);
    return true;
}

static bool tag_best(const Invocation *call, const Target *target, unsigned count, GPtrArray *names,
                     GError **error)
{
    g_autoptr(GPtrArray) chosen = tag_automatically(call->project, target, count, error);
    if (!chosen)
        return false;
    for (guint i = 0; i < chosen->len; i++)
        g_ptr_array_add(names,
                        g_strdup(((const Suggestion *)chosen->pdata[i])->function->display_name));
    if (chosen->len < count || !chosen->len)
        task_report(call->task, TASK_NOTE,
                    "no other function has a safe suggestion and reaches enough new code; `vivo "
                    "functions` lists the rest");
    return true;
}

static bool tag_named(const Invocation *call, const Target *target, GPtrArray *names,
                      GError **error)
{
    TagEdit edit = {call->argv[0], fuzz,  (const char *const *)require, replace, until,
                    false,         faults};
    g_auto(GStrv) warnings = NULL;
    char *name = tag_point(call->project, target, &edit, &warnings, error);
    if (!name)
        return false;
    g_ptr_array_add(names, name);
    for (size_t i = 0; warnings[i]; i++)
        task_report(call->task, TASK_WARNING, "%s", warnings[i]);
    return true;
}

static bool amends_point(void)
{
    return fuzz || require || until || replace;
}

static bool set_faults_of_all(const Invocation *call, GError **error)
{
    if (!tag_set_faults(call->project, faults, error))
        return false;
    if (call->json)
        output_json(json_array());
    else
        output_line("faults = %s for all points", faults);
    return true;
}

static bool check_usage(const Invocation *call, guint64 *count, GError **error)
{
    if (!automatic && !call->argc)
        return error_set(error, VIVO_ERROR_USAGE,
                         "name a function to tag, or give --auto; `vivo functions` lists them");
    if (!automatic)
        return true;
    if (amends_point() || faults)
        return error_set(
            error, VIVO_ERROR_USAGE,
            "--auto takes no other option; amend its points afterwards with `vivo tag FUNC`");
    if (!call->argc ||
        g_ascii_string_to_unsigned(call->argv[0], 10, 1, MOST_AUTOMATIC, count, NULL))
        return true;
    return error_set(error, VIVO_ERROR_USAGE, "--auto takes a number from 1 to %d, not \"%s\"",
                     MOST_AUTOMATIC, call->argv[0]);
}

static bool run_tag(Invocation *call, GError **error)
{
    if (faults && !call->argc && !automatic && !amends_point())
        return set_faults_of_all(call, error);
    guint64 count = TAG_AUTO_USUAL;
    if (!check_usage(call, &count, error))
        return false;
    g_autoptr(Target) target = cli_open_target(call, error);
    if (!target)
        return false;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    bool tagged = automatic ? tag_best(call, target, count, names, error)
                            : tag_named(call, target, names, error);
    return tagged && show_points(call, names, error);
}

const Command command_tag = {
    .name = "tag",
    .usage = "FUNC [--fuzz LIST] [--require EXPR]... [--until WHEN] [--faults WHAT] | --auto [N]",
    .summary = "add or amend a point",
    .details =
        "A new point without --fuzz takes the suggestion that `vivo functions FUNC` explains.\n"
        "vivo.conf changes only if the result compiles against the function's signature.\n"
        "A running campaign follows the change.",
    .options = options,
    .max_args = 1,
    .json = true,
    .run = run_tag,
};
