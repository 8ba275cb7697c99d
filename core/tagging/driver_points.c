#include "core/tagging/driver_points.h"

#include "core/tagging/inputs.h"
#include "core/tagging/suggestion.h"
#include "core/tagging/words.h"

/* Hosts give it room to spare, and only a driver tries it with too little. */
static bool fills_sized_buffer(const Program *program, const Survey *survey,
                               const Function *function)
{
    if (!program_signature(program, function))
        return false;
    g_auto(InputEvidence) evidence =
        evidence_gather(program, function, survey_samples(survey, function->index));
    for (guint i = 0; i < evidence.regions->len; i++) {
        const Region *region = &g_array_index(evidence.regions, Region, i);
        if (region->length && region->width == 1 && region_is_output_buffer(&evidence, region))
            return true;
    }
    return false;
}

bool driver_points_want(const Program *program, const Survey *survey, const Function *function)
{
    if (!function->is_public)
        return false;
    if (!survey_calls(survey, function->index) || fills_sized_buffer(program, survey, function))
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
        const char *reasons[] = {"it drives a public function in a way that no host does", NULL};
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
