/* Each option runs alone first. Those that add coverage are then put together, the best first, as
 * long as one does not undo the others: two that choose the output's format end up in two sets. */
#include "core/discovery/option_search.h"

#include <string.h>

#include "core/program/blocks.h"
#include "core/project/names.h"

enum {
    OPTIONS_MAX = 80,
    SETS_MAX = 3,
    LEAST_NEW_BLOCKS = 4, /* of a set */
    KEPT_PERCENT = 80,    /* of what options add apart, that they must add together */
};

typedef struct {
    char *words;
    GArray *added; /* the library's blocks that the plain command does not run */
} OptionSet;

typedef struct {
    const RunSetting *setting;
    const TimeBudget *budget;
    const FoundHost *plain;
    GArray *plain_blocks;
} OptionSearch;

static void option_set_free(OptionSet *set)
{
    if (!set)
        return;
    g_free(set->words);
    g_array_unref(set->added);
    g_free(set);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(OptionSet, option_set_free)

static void add_option(GPtrArray *options, const char *option)
{
    /* These end the program early, wait for a user, or only take time. */
    static const char *const useless[] = {"help",        "version", "usage", "shell",
                                          "interactive", "repeat",  "bench", "benchmark",
                                          "timing",      "time",    "h",     NULL};
    if (options->len < OPTIONS_MAX && !path_has_word(option, useless) &&
        !g_ptr_array_find_with_equal_func(options, option, g_str_equal, NULL))
        g_ptr_array_add(options, g_strdup(option));
}

/* The first option of each line that explains one, and those in brackets, as in `[-ab] [--all]`.
 * One that wants a value takes the file for it, and then covers nothing. */
static GPtrArray *list_options(const char *usage)
{
    g_autoptr(GRegex) regex =
        g_regex_new("(?:^[ \\t]*|\\[)(--?[A-Za-z][\\w-]*+)(?![=\\[]| <)(\\])?",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    GPtrArray *options = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, usage, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *option = g_match_info_fetch(match, 1);
        add_option(options, option);
        bool may_be_letters = option[1] != '-' && g_match_info_get_match_count(match) > 2;
        for (const char *letter = option + 1; may_be_letters && g_ascii_isalpha(*letter); letter++)
            add_option(options, (const char[]){'-', *letter, '\0'});
    }
    return options;
}

static bool is_out_of_time(const OptionSearch *search)
{
    return time_budget_is_spent(search->budget) || task_cancelled(search->setting->task, NULL);
}

/* NULL if the program fails with them, or they add nothing. */
static OptionSet *try_options(const OptionSearch *search, const char *words)
{
    g_autofree char *command = found_host_command_with(search->plain, words);
    g_autoptr(GuessedRun) run = guessed_run_new(search->setting, command);
    if (!run->succeeded || run->crashed)
        return NULL;
    g_autoptr(OptionSet) set = g_new(OptionSet, 1);
    *set = (OptionSet){g_strdup(words), blocks_without(run->library_blocks, search->plain_blocks)};
    return set->added->len > 0 ? g_steal_pointer(&set) : NULL;
}

static int compare_sets(const void *a, const void *b)
{
    return (int)(*(OptionSet *const *)b)->added->len - (int)(*(OptionSet *const *)a)->added->len;
}

/* Half of the budget is left for putting them together. */
static GPtrArray *try_each_option(const OptionSearch *search)
{
    g_autoptr(GPtrArray) options = list_options(search->plain->usage);
    TimeBudget half = *search->budget;
    half.seconds /= 2;
    OptionSearch hurried = *search;
    hurried.budget = &half;
    GPtrArray *singles = g_ptr_array_new_with_free_func((GDestroyNotify)option_set_free);
    for (unsigned i = 0; i < options->len && !is_out_of_time(&hurried); i++) {
        OptionSet *single = try_options(search, options->pdata[i]);
        if (single)
            g_ptr_array_add(singles, single);
    }
    g_ptr_array_sort(singles, compare_sets);
    return singles;
}

static bool keeps(const OptionSet *together, const OptionSet *part)
{
    unsigned n_kept = part->added->len - blocks_count_new(part->added, together->added);
    return n_kept * 100 >= part->added->len * KEPT_PERCENT;
}

/* Takes the first of the singles, and those that go with it or that it makes needless. */
static OptionSet *gather_set(const OptionSearch *search, GPtrArray *singles)
{
    OptionSet *set = g_ptr_array_steal_index(singles, 0);
    for (unsigned i = 0; i < singles->len && !is_out_of_time(search);) {
        const OptionSet *single = singles->pdata[i];
        if (blocks_count_new(single->added, set->added) == 0) {
            g_ptr_array_remove_index(singles, i);
            continue;
        }
        g_autofree char *words = g_strconcat(set->words, " ", single->words, NULL);
        g_autoptr(OptionSet) together = try_options(search, words);
        if (!together || !keeps(together, set) || !keeps(together, single)) {
            i++;
            continue;
        }
        option_set_free(set);
        set = g_steal_pointer(&together);
        g_ptr_array_remove_index(singles, i);
    }
    return set;
}

GPtrArray *option_search(const RunSetting *setting, const TimeBudget *budget,
                         const FoundHost *plain)
{
    g_autoptr(GuessedRun) plain_run = guessed_run_new(setting, plain->command);
    OptionSearch search = {setting, budget, plain, plain_run->library_blocks};
    g_autoptr(GPtrArray) singles = try_each_option(&search);
    g_autoptr(GArray) known = g_array_new(false, false, sizeof(uint32_t));
    GPtrArray *hosts = g_ptr_array_new_with_free_func((GDestroyNotify)found_host_free);
    while (singles->len > 0 && hosts->len < SETS_MAX) {
        g_autoptr(OptionSet) set = gather_set(&search, singles);
        if (blocks_count_new(set->added, known) < LEAST_NEW_BLOCKS)
            continue;
        blocks_add(&known, set->added);
        g_ptr_array_add(hosts, found_host_with_options(plain, set->words));
    }
    return hosts;
}
