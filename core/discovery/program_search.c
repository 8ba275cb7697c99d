/* Trying every form of command line on every file would take minutes, so the search narrows:
 *
 *   1. The program runs with no argument. That shows its usage, or that it is a test.
 *   2. Each form runs on one file. A form is dropped if the program takes no notice of it.
 *   3. The other forms run on one file of each kind. The one that covers most is chosen.
 *   4. That form runs on more files of the kinds that it accepted. Those that add coverage are
 *      kept as seeds. */
#include "core/discovery/program_search.h"

#include <string.h>

#include "core/base/syntax.h"
#include "core/discovery/sample_files.h"
#include "core/program/blocks.h"
#include "core/project/names.h"

enum {
    MORE_RUNS_MAX = 10, /* in the last step */
    INPUTS_MAX = 12,
    MODES_MAX = 8,
    SLOW_FILE_BYTES = 64 << 10,
};

typedef enum {
    OUTPUT_NONE,
    OUTPUT_LIKE_INPUT, /* converters often choose the format by the suffix */
    OUTPUT_AS_IN_USAGE,
} OutputName;

typedef struct {
    const char *before;  /* the input's path */
    const char *between; /* that and the output's, if it has one */
    OutputName output;
    const char *usage; /* a pattern that the program's usage must match, or NULL */
    const char *undo;  /* the options of a second run that reads the first one's output, or NULL */
} CommandForm;

#define OPTION(letter) "(^|[\\s\\[])-" letter "\\b"
#define DECODES OPTION("d") ".*(?i:decompress|decode)"

/* Of two that cover the same, the earlier is chosen. */
static const CommandForm forms[] = {
    {.before = " "},
    {.before = " < "},
    {.before = " ", .between = " ", .output = OUTPUT_LIKE_INPUT},
    {.before = " ", .between = " -o ", .output = OUTPUT_AS_IN_USAGE, .usage = OPTION("o")},
    {.before = " -i ", .usage = OPTION("i")},
    {.before = " -i ",
     .between = " -o ",
     .output = OUTPUT_AS_IN_USAGE,
     .usage = "(?s)" OPTION("i") ".*" OPTION("o")},
    {.before = " -f ", .usage = OPTION("f") "[ ,=]+\\S*(?i:file)"},
    {.before = " -d ", .usage = DECODES},
    {.before = " -d < ", .usage = DECODES},
    /* The tree may have no file for a decoder, but the program can make one. */
    {.before = " < ", .usage = DECODES, .undo = " -d"},
};

typedef struct {
    const RunSetting *setting;
    const TimeBudget *budget;
    FoundHost *host;
    char *program; /* as a word for the shell */
    char *usage;
    GuessedRun *bare;
    const SampleFile *crashing_file; /* the first on which it has crashed, or NULL */
    char *crashing_command;          /* for that file, if it had run library code */

    /* The best run on a file so far. */
    GuessedRun *best;
    const CommandForm *best_form;
    const SampleFile *best_file;
} ProgramSearch;

/* A harness takes few runs, and is sure to be worth them. */
static bool is_out_of_time(const ProgramSearch *search)
{
    return (!search->host->is_harness && time_budget_is_spent(search->budget)) ||
           task_cancelled(search->setting->task, NULL);
}

static const char *output_suffix(const ProgramSearch *search, const CommandForm *form,
                                 const SampleKind *kind)
{
    static const char *const plain_formats[] = {".ppm", ".pnm", ".bmp", ".wav", ".raw"};
    for (size_t i = 0; form->output == OUTPUT_AS_IN_USAGE && i < G_N_ELEMENTS(plain_formats); i++) {
        if (strcasestr(search->usage, plain_formats[i] + 1))
            return plain_formats[i];
    }
    return kind->suffix;
}

static GuessedRun *run_form(ProgramSearch *search, const CommandForm *form, const SampleKind *kind,
                            const SampleFile *file)
{
    g_autofree char *input = syntax_shell_word(file->path);
    g_autoptr(GString) command = g_string_new(NULL);
    g_string_printf(command, "%s%s%s", search->program, form->before, input);
    if (form->output != OUTPUT_NONE) {
        g_autofree char *name = g_strconcat("vivo-out", output_suffix(search, form, kind), NULL);
        g_autofree char *output = syntax_shell_word(name);
        g_string_append_printf(command, "%s%s", form->between, output);
    }
    if (form->undo)
        g_string_append_printf(command, " | %s%s", search->program, form->undo);
    GuessedRun *run = guessed_run_new(search->setting, command->str);
    if (run->crashed && !search->crashing_file && !search->bare->crashed) {
        search->crashing_file = file;
        if (run->library_blocks->len > 0)
            search->crashing_command = g_strdup(command->str);
    }
    return run;
}

static bool reads_its_input(const ProgramSearch *search, const GuessedRun *run)
{
    return run->opened_argument ||
           blocks_count_new(run->library_blocks, search->bare->library_blocks) > 0;
}

/* A program that refuses one file may take another, but one that does its work without it will not.
 */
static bool ignores_its_input(const ProgramSearch *search, const GuessedRun *run)
{
    if (reads_its_input(search, run))
        return false;
    return blocks_equal(run->blocks, search->bare->blocks) ||
           (run->succeeded && run->library_blocks->len > 0);
}

static bool is_usable(const ProgramSearch *search, const GuessedRun *run)
{
    return !run->crashed && run->library_blocks->len > 0 && reads_its_input(search, run);
}

/* A file that the program accepts leads further than one that it refuses, and a large one slows
 * every execution down. */
static unsigned score(const GuessedRun *run, const SampleFile *file)
{
    unsigned points = run->library_blocks->len * (run->succeeded ? 4 : 2);
    return file->size > SLOW_FILE_BYTES ? points / 2 : points;
}

/* Takes the run. */
static void consider(ProgramSearch *search, GuessedRun *run, const CommandForm *form,
                     const SampleFile *file)
{
    if (!is_usable(search, run) ||
        (search->best && score(run, file) <= score(search->best, search->best_file))) {
        guessed_run_free(run);
        return;
    }
    guessed_run_free(search->best);
    search->best = run;
    search->best_form = form;
    search->best_file = file;
}

static bool usage_offers(const ProgramSearch *search, const CommandForm *form)
{
    return !form->usage || g_regex_match_simple(form->usage, search->usage, G_REGEX_RAW, 0);
}

static void choose_form(ProgramSearch *search, const GPtrArray *kinds)
{
    bool dropped[G_N_ELEMENTS(forms)] = {false};
    for (unsigned k = 0; k < kinds->len; k++) {
        const SampleKind *kind = kinds->pdata[k];
        g_autoptr(GArray) as_argument = NULL;
        for (size_t f = 0; f < G_N_ELEMENTS(forms) && !is_out_of_time(search); f++) {
            bool is_offered = search->host->is_harness ? f == 0 : usage_offers(search, &forms[f]);
            if (dropped[f] || !is_offered)
                continue;
            GuessedRun *run = run_form(search, &forms[f], kind, kind->files->pdata[0]);
            bool ignores_the_rest = as_argument && blocks_equal(run->blocks, as_argument);
            bool crashes_anyway = search->bare->crashed && run->crashed &&
                                  blocks_equal(run->blocks, search->bare->blocks);
            dropped[f] = run->overdue || crashes_anyway;
            if (k == 0 && !run->crashed && !search->host->is_harness)
                dropped[f] |=
                    ignores_its_input(search, run) || (ignores_the_rest && run->succeeded);
            if (f == 0)
                as_argument = g_array_ref(run->blocks);
            consider(search, run, &forms[f], kind->files->pdata[0]);
        }
        /* Once a file is accepted, the form is known. */
        for (size_t f = 0; search->best && search->best->succeeded && f < G_N_ELEMENTS(forms); f++)
            dropped[f] = &forms[f] != search->best_form;
    }
}

/* Returns whether the program took the file as well as it took the best one. */
static bool try_as_seed(ProgramSearch *search, const SampleKind *kind, const SampleFile *file)
{
    FoundHost *host = search->host;
    if (g_ptr_array_find_with_equal_func(host->inputs, file->path, g_str_equal, NULL))
        return true;
    GuessedRun *run = run_form(search, search->best_form, kind, file);
    bool is_taken =
        is_usable(search, run) && run->library_blocks->len * 2 >= search->best->library_blocks->len;
    if (is_taken && blocks_count_new(run->library_blocks, host->blocks) > 0) {
        g_ptr_array_add(host->inputs, g_strdup(file->path));
        blocks_add(&host->blocks, run->library_blocks);
    }
    consider(search, run, search->best_form, file);
    return is_taken;
}

/* The kinds take turns, so that one with many files does not use up the runs. */
static void gather_seeds(ProgramSearch *search, const GPtrArray *kinds)
{
    FoundHost *host = search->host;
    g_ptr_array_add(host->inputs, g_strdup(search->best_file->path));
    blocks_add(&host->blocks, search->best->library_blocks);
    g_autofree bool *refused = g_new0(bool, kinds->len);
    unsigned n_runs = 0;
    for (unsigned round = 0; round < MORE_RUNS_MAX; round++) {
        for (unsigned k = 0; k < kinds->len; k++) {
            const SampleKind *kind = kinds->pdata[k];
            if (n_runs >= MORE_RUNS_MAX || host->inputs->len >= INPUTS_MAX ||
                is_out_of_time(search))
                return;
            if (refused[k] || round >= kind->files->len)
                continue;
            n_runs++;
            bool is_taken = try_as_seed(search, kind, kind->files->pdata[round]);
            /* The most promising kind's first file may be one of its broken ones. */
            refused[k] = round == 0 && k > 0 && !is_taken;
        }
    }
}

static void put_first(GPtrArray *paths, const char *path)
{
    unsigned index;
    if (g_ptr_array_find_with_equal_func(paths, path, g_str_equal, &index))
        g_ptr_array_remove_index(paths, index);
    g_ptr_array_insert(paths, 0, g_strdup(path));
}

/* Whether at least half of a folder's files have this suffix. */
static bool is_mostly(const char *tree, const char *folder, const char *suffix)
{
    g_autofree char *path = g_build_filename(tree, folder, NULL);
    g_auto(GStrv) names = files_list(path, NULL);
    unsigned n_alike = 0;
    for (char **name = names; name && *name; name++)
        n_alike += g_str_has_suffix(*name, suffix);
    return names && 2 * n_alike >= g_strv_length(names);
}

/* There is no time to try each file, so a folder of the same kind as a good one is taken whole. */
static void widen_to_folders(GPtrArray *inputs, const char *tree)
{
    for (unsigned n_left = inputs->len; n_left > 0; n_left--) {
        g_autofree char *file = g_ptr_array_steal_index(inputs, 0);
        g_autofree char *folder = g_path_get_dirname(file);
        const char *suffix = strrchr(file, '.');
        bool is_whole = suffix && !g_str_equal(folder, ".") && is_mostly(tree, folder, suffix);
        const char *input = is_whole ? folder : file;
        if (!g_ptr_array_find_with_equal_func(inputs, input, g_str_equal, NULL))
            g_ptr_array_add(inputs, g_strdup(input));
    }
}

static void adopt_command(FoundHost *host, const GuessedRun *run)
{
    host->command = g_strconcat(run->command, run->succeeded ? "" : " || true", NULL);
    host->succeeds = run->succeeded;
    blocks_add(&host->blocks, run->library_blocks);
}

static void adopt_best_command(const ProgramSearch *search)
{
    adopt_command(search->host, search->best);
    search->host->arguments = g_strdup(search->best->command + strlen(search->program));
    search->host->usage = g_strdup(search->usage);
}

/* As a seed, such a file gives a finding. */
static void keep_crashing_file(const ProgramSearch *search)
{
    FoundHost *host = search->host;
    const char *path = search->crashing_file->path;
    if (search->best || host->is_harness || search->crashing_command)
        g_ptr_array_add(host->inputs, g_strdup(path));
    else
        task_report(search->setting->task, TASK_WARNING,
                    "%s crashes on %s, and takes no other file; run it in %s to see why",
                    host->executable, path, workspace_tree(search->setting->workspace));
}

static void adopt_crashing_command(const ProgramSearch *search)
{
    g_autoptr(GuessedRun) run = guessed_run_new(search->setting, search->crashing_command);
    adopt_command(search->host, run);
}

/* NULL if the folder is the tree's root, or lies outside. */
static GuessedRun *run_in_folder(const ProgramSearch *search, const char *folder)
{
    if (g_str_equal(folder, ".") || g_path_is_absolute(folder) || is_out_of_time(search))
        return NULL;
    g_autofree char *word = syntax_shell_word(folder);
    g_autofree char *program = syntax_shell_word(search->host->executable);
    g_autoptr(GString) command = g_string_new(NULL);
    g_string_printf(command, "cd %s && ", word);
    for (int i = 0; i < name_depth(folder); i++)
        g_string_append(command, "../");
    g_string_append(command, program);
    return guessed_run_new(search->setting, command->str);
}

static bool covers_more(const GuessedRun *run, const GuessedRun *other)
{
    return !run->crashed && run->library_blocks->len > other->library_blocks->len;
}

/* A test or an example may look for its data from the folder of its source, or from its own. */
static void adopt_bare_command(const ProgramSearch *search)
{
    FoundHost *host = search->host;
    const GuessedRun *run = search->bare;
    g_autoptr(GuessedRun) at_home = run_in_folder(search, host->home);
    if (at_home && covers_more(at_home, run))
        run = at_home;
    g_autofree char *own_folder = g_path_get_dirname(host->executable);
    g_autoptr(GuessedRun) in_own_folder = NULL;
    if (!run->succeeded && !g_str_equal(own_folder, host->home))
        in_own_folder = run_in_folder(search, own_folder);
    if (in_own_folder && covers_more(in_own_folder, run))
        run = in_own_folder;
    /* A test may fail after useful work. A tool that fails has only missed its input. */
    bool has_bug = run->crashed && run->library_blocks->len > 0;
    if (run->library_blocks->len > 0 && (run->succeeded || host->is_test || has_bug))
        adopt_command(host, run);
    if (has_bug)
        task_report(search->setting->task, TASK_WARNING,
                    "`%s` crashes by itself, which may be a bug; run it in %s to see the report",
                    run->command, workspace_tree(search->setting->workspace));
}

static char *read_usage(const ProgramSearch *search)
{
    if (search->host->is_harness || search->host->mode)
        return g_strdup("");
    /* A test that ignores its arguments would only run again. */
    if (search->host->is_test && search->bare->succeeded)
        return g_strdup("");
    g_autofree char *command = g_strdup_printf("%1$s -h || %1$s --help", search->program);
    g_autoptr(GuessedRun) help = guessed_run_new(search->setting, command);
    return g_strconcat(search->bare->output, "\n", help->output, NULL);
}

/* Subcommands and options that choose an action or a format, such as `decode`, `-x` or `--png`. */
static GStrv find_modes(const char *usage)
{
    g_autoptr(GRegex) regex = g_regex_new(
        "(?<![\\w-])(--(?!help)[a-z0-9]{2,4}|(--)?(decode|decompress|dump|info|parse|list|extract|"
        "print|show|unpack|validate)|-[xtl](?=\\||.*(?i:extract|list|test|dump))|(?<=\\|)-[xtl])(?!"
        "[\\w=-])",
        G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GStrv modes = g_new0(char *, MODES_MAX + 1);
    unsigned count = 0;
    for (g_regex_match(regex, usage, 0, &match); g_match_info_matches(match) && count < MODES_MAX;
         g_match_info_next(match, NULL)) {
        g_autofree char *mode = g_match_info_fetch(match, 0);
        if (!g_strv_contains((const char *const *)modes, mode))
            modes[count++] = g_steal_pointer(&mode);
    }
    return modes;
}

static char *start_command(const FoundHost *host)
{
    g_autofree char *path =
        g_strconcat(strchr(host->executable, '/') ? "" : "./", host->executable, NULL);
    g_autofree char *program = syntax_shell_word(path);
    return g_strjoin(" ", program, host->mode, NULL);
}

GStrv program_search(const RunSetting *setting, const GPtrArray *kinds, const TimeBudget *budget,
                     FoundHost *host)
{
    g_autofree char *program = start_command(host);
    g_autoptr(GuessedRun) bare = guessed_run_new(setting, program);
    if (bare->overdue)
        return find_modes("");
    ProgramSearch search = {setting, budget, host, program, .bare = bare};
    search.usage = read_usage(&search);
    /* A harness that came with inputs has its corpus. */
    if (host->inputs->len == 0)
        choose_form(&search, kinds);
    if (search.best) {
        gather_seeds(&search, kinds);
        put_first(host->inputs, search.best_file->path);
        if (host->is_harness)
            widen_to_folders(host->inputs, workspace_tree(setting->workspace));
    }
    if (search.crashing_file)
        keep_crashing_file(&search);
    if (host->is_harness && bare->succeeded)
        adopt_command(host, bare);
    else if (!host->is_harness && search.best)
        adopt_best_command(&search);
    else if (!host->is_harness && search.crashing_command)
        adopt_crashing_command(&search);
    else if (!host->is_harness && !host->mode)
        adopt_bare_command(&search);
    GStrv modes = find_modes(search.best && search.best->succeeded ? "" : search.usage);
    guessed_run_free(search.best);
    g_free(search.usage);
    g_free(search.crashing_command);
    return modes;
}
