#include "core/tagging/driver_points.h"

#include "core/tagging/suggestion.h"
#include "core/tagging/words.h"

bool driver_points_want(const Program *program, const Survey *survey, const Function *function)
{
    if (!function->is_public)
        return false;
    if (!survey_calls(survey, function->index))
        return true;
    if (!(words_of_function(function->name) & VERB_PARSE))
        return false;
    g_autoptr(Suggestion) suggestion = suggestion_new_automatic(program, survey, function);
    return !suggestion || suggestion->doubt;
}

static char **copy_list(const ConfigList *list)
{
    char **texts = g_new0(char *, list->count + 1);
    for (size_t i = 0; i < list->count; i++)
        texts[i] = g_strdup(list->items[i].text);
    return texts;
}

GPtrArray *driver_points_suggest(const Target *target)
{
    GPtrArray *suggestions = g_ptr_array_new_with_free_func((GDestroyNotify)suggestion_free);
    const Config *proposed = target_proposed_drivers(target);
    for (size_t i = 0; proposed && i < config_point_count(proposed); i++) {
        const ConfigPoint *point = config_point(proposed, i);
        const Driver *driver = target_driver(target, point->name);
        const Function *entry = program_find(target_program(target), point->name, NULL);
        if (!entry || !driver || !driver->is_guessed)
            continue;
        const char *reasons[] = {"it drives a public function that no host reaches", NULL};
        Suggestion *suggestion = g_new(Suggestion, 1);
        *suggestion = (Suggestion){
            .function = entry,
            .fuzz = g_strsplit(point->fuzz.text, ", ", -1),
            .require = copy_list(&point->require),
            .driver = copy_list(&point->driver),
            .reasons = g_strdupv((char **)reasons),
            .merit = 1,
        };
        g_ptr_array_add(suggestions, suggestion);
    }
    return suggestions;
}
