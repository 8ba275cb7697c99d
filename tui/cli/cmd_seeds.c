#include "core/actions/seeds.h"
#include "core/base/error.h"
#include "core/base/quantity.h"
#include "core/base/syntax.h"
#include "core/base/text.h"
#include "tui/cli/coverage_command.h"
#include "tui/cli/new_seeds.h"
#include "tui/cli/output.h"

#include <inttypes.h>

static gint64 explained;
static char *out_folder;
static char **added_files;
static char *edited;
static gboolean with_culled;

static json_t *seed_to_json(const SeedWeight *seed)
{
    return json_pack("{sI sf si sf sf si si sI so sb}", "id", (json_int_t)seed->id, "weight",
                     seed->weight, "reachable", seed->reachable, "exec_us",
                     (double)seed->nanoseconds / 1000, "score", seed->score, "nearest",
                     seed->nearest, "blocks", seed->blocks->len, "draws", (json_int_t)seed->draws,
                     "origin", output_json_text(seed->origin), "culled", seed->is_culled);
}

static void print_seeds_json(const GArray *seeds)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < seeds->len; i++)
        json_array_append_new(list, seed_to_json(&g_array_index(seeds, SeedWeight, i)));
    output_json(list);
}

static void print_culled(unsigned count)
{
    if (count)
        output_line("%u more %s culled, since cheaper seeds cover the same; --all includes %s",
                    count, count == 1 ? "is" : "are", count == 1 ? "it" : "them");
}

static void print_seeds(const GArray *seeds)
{
    g_autoptr(Table) table = table_new(">SEED", ">WEIGHT", ">SCORE", ">REACHABLE", ">NEAREST",
                                       ">TIME", ">BLOCKS", ">DRAWS", "ORIGIN", NULL);
    unsigned n_left_out = 0;
    for (unsigned i = 0; i < seeds->len; i++) {
        const SeedWeight *seed = &g_array_index(seeds, SeedWeight, i);
        if (seed->is_culled && !with_culled) {
            n_left_out++;
            continue;
        }
        g_autofree char *time = quantity_format_duration((int64_t)(seed->nanoseconds + 999) / 1000);
        table_cell(table, "%" PRId64, seed->id);
        table_cell(table, seed->is_culled ? "culled" : "%.2f%%", 100 * seed->weight);
        table_cell(table, "%.3f", seed->score);
        table_cell(table, "%u", seed->reachable);
        table_cell(table, seed->nearest ? "%u" : "-", seed->nearest);
        table_cell(table, "%s", seed->blocks->len ? time : "-");
        table_cell(table, "%u", seed->blocks->len);
        table_cell(table, "%" PRIu64, seed->draws);
        table_cell(table, "%s", seed->origin);
    }
    table_print(table);
    print_culled(n_left_out);
}

static void print_goals_json(const Program *program, const GArray *goals)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < goals->len; i++) {
        const SeedGoal *goal = &g_array_index(goals, SeedGoal, i);
        const Block *block = program_block(program, goal->block);
        const Function *function = program_function(program, block->function);
        json_array_append_new(list, json_pack("{so so si si si sf}", "function",
                                              output_json_text(function->display_name), "file",
                                              output_json_text(function->file), "line", block->line,
                                              "depth", goal->depth, "seeds", goal->seeds, "score",
                                              goal->score));
    }
    output_json(list);
}

static void print_goals(const Program *program, const GArray *goals)
{
    g_autoptr(Table) table = table_new(">SCORE", ">DEPTH", ">SEEDS", "FUNCTION", "PLACE", NULL);
    for (unsigned i = 0; i < goals->len; i++) {
        const SeedGoal *goal = &g_array_index(goals, SeedGoal, i);
        const Block *block = program_block(program, goal->block);
        const Function *function = program_function(program, block->function);
        table_cell(table, "%.4f", goal->score);
        table_cell(table, "%u", goal->depth);
        table_cell(table, "%u", goal->seeds);
        table_cell(table, "%s", function->display_name);
        table_cell(table, "%s:%u", function->file, block->line);
    }
    table_print(table);
}

static bool explain_seed(const Invocation *call, const CoverageCommand *command,
                         const GArray *seeds, GError **error)
{
    bool known = false;
    for (unsigned i = 0; i < seeds->len; i++)
        known |= g_array_index(seeds, SeedWeight, i).id == explained;
    g_autofree char *word = syntax_shell_word(command->point);
    if (!known)
        return error_set(error, VIVO_ERROR_USAGE,
                         "%s has no seed %" G_GINT64_FORMAT "; `vivo seeds %s` lists them",
                         command->point, explained, word);
    g_autoptr(GArray) goals = reach_seed_goals(command->reach, explained);
    if (call->json)
        print_goals_json(reach_program(command->reach), goals);
    else if (goals->len)
        print_goals(reach_program(command->reach), goals);
    else
        output_line("No uncovered block is within this seed's reach.");
    return true;
}

static bool write_seeds(const Invocation *call, GError **error)
{
    g_autoptr(ActionContext) context = action_context_open(call->project, call->task, error);
    WrittenSeeds written;
    if (!context ||
        !action_write_seeds(context, call->argv[0], out_folder, with_culled, &written, error))
        return false;
    if (call->json) {
        output_json(json_pack("{so si si}", "folder", output_json_text(out_folder), "seeds",
                              (int)written.count, "culled", (int)written.left_out));
        return true;
    }
    if (written.count)
        output_line("wrote %u seed%s to %s", written.count, text_plural(written.count), out_folder);
    else
        output_line("%s has no seeds yet: `vivo fuzz` records them.", call->argv[0]);
    print_culled(written.left_out);
    return true;
}

static bool run_seeds(Invocation *call, GError **error)
{
    if (!!explained + !!out_folder + !!added_files + !!edited > 1)
        return error_set(error, VIVO_ERROR_USAGE,
                         "give either --out or --explain or --add or --edit");
    if (call->argc > 1 && !added_files)
        return error_set(error, VIVO_ERROR_USAGE,
                         "unexpected argument \"%s\"; --add FILE adds a seed", call->argv[1]);
    if (out_folder)
        return write_seeds(call, error);
    if (added_files)
        return new_seeds_add(call, added_files, error);
    if (edited)
        return new_seeds_edit(call, edited, error);
    g_autoptr(CoverageCommand) command = coverage_command_open(call, call->argv[0], error);
    if (!command)
        return false;
    g_autoptr(GArray) seeds = reach_seeds(command->reach, command->point);
    if (explained)
        return explain_seed(call, command, seeds, error);
    if (call->json)
        print_seeds_json(seeds);
    else if (seeds->len)
        print_seeds(seeds);
    else
        output_line("%s has no seeds yet: `vivo fuzz` records them.", command->point);
    return true;
}

static const GOptionEntry options[] = {
    {"explain", 0, 0, G_OPTION_ARG_INT64, &explained,
     "list the uncovered blocks that make up one seed's score", "SEED"},
    {"out", 0, 0, G_OPTION_ARG_FILENAME, &out_folder,
     "write the seeds into this folder as plain files", "DIR"},
    {"add", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &added_files,
     "run these files, or those in a folder, and keep them as seeds", "FILE"},
    {"edit", 0, 0, G_OPTION_ARG_STRING, &edited,
     "open a copy of a seed, or of `host`, in $EDITOR; then run and keep it", "SEED"},
    {"all", 0, 0, G_OPTION_ARG_NONE, &with_culled, "also list or write the culled seeds", NULL},
    {0},
};

const Command command_seeds = {
    .name = "seeds",
    .usage = "FUNC [--all] [--explain SEED | --out DIR | --add FILE... | --edit SEED]",
    .summary = "list a point's seeds with their weights, or add one",
    .details =
        "WEIGHT is a seed's chance of being mutated next. It rises with SCORE and falls with\n"
        "DRAWS. SCORE sums over the REACHABLE uncovered blocks, and is higher for those that\n"
        "are near and that few seeds can reach. NEAREST counts the conditionals up to the\n"
        "first of them, and DRAWS how often it has been mutated, for 4 ms each.\n"
        "A seed is culled, and no longer mutated, when cheaper ones cover all that it does.\n\n"
        "A new seed is run at once, and a running campaign takes it up. If it crashes, it\n"
        "becomes a finding and the exit status is 1. `vivo graph cfg FUNC --seed SEED` shows\n"
        "its path.",
    .options = options,
    .min_args = 1,
    .max_args = COMMAND_ANY_ARGS,
    .json = true,
    .run = run_seeds,
};
