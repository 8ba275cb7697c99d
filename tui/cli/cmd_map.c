#include "core/base/error.h"
#include "core/coverage/map.h"
#include "tui/cli/coverage_command.h"
#include "tui/cli/output.h"

static gboolean all_functions;

static json_t *gap_to_json(const MapGap *gap)
{
    const Cause *cause = &gap->largest;
    g_autofree char *remedy = cause_remedy(cause);
    return json_pack("{ss si s{so so si si so}}", "kind", cause_kind_name(cause->kind), "blocks",
                     gap->blocks, "largest", "function",
                     output_json_text(cause->function->display_name), "file",
                     output_json_text(cause->function->file), "line", cause->line, "blocks",
                     gap->blocks_of_largest, "remedy", output_json_text(remedy));
}

/* Adds them to `object`, and returns that. */
static json_t *add_sums(json_t *object, const MapSums *sums)
{
    const MapGap *gaps[CAUSE_KIND_COUNT];
    unsigned count = map_list_gaps(sums, gaps);
    json_t *causes = json_array();
    for (unsigned i = 0; i < count; i++)
        json_array_append_new(causes, gap_to_json(gaps[i]));
    json_object_update_new(object, json_pack("{si si si si si si so}", "host", sums->host, "gained",
                                             sums->gained, "reachable", sums->reachable,
                                             "unreached", sums->unreached, "total", sums->total,
                                             "unfuzzed", sums->unfuzzed, "causes", causes));
    return object;
}

static int compare_unfuzzed(const void *left, const void *right)
{
    uint32_t a = (*(const MapRow *const *)left)->sums.unfuzzed;
    uint32_t b = (*(const MapRow *const *)right)->sums.unfuzzed;
    return (a < b) - (a > b);
}

/* The rows of a file's functions, or of just one, with most that is not fuzzed first. */
static GPtrArray *list_functions(const MapRow *file, const Function *only)
{
    GPtrArray *rows = g_ptr_array_new();
    for (const MapRow *row = file + 1; row <= file + file->n_functions; row++) {
        if (!only || row->function == only)
            g_ptr_array_add(rows, (void *)row);
    }
    g_ptr_array_sort(rows, compare_unfuzzed);
    return rows;
}

/* The files whose paths end in `tail`; with NULL, all. */
static GPtrArray *list_files(const LibraryMap *map, const char *tail)
{
    GPtrArray *rows = g_ptr_array_new();
    g_autofree char *suffix = g_strconcat("/", tail, NULL);
    for (unsigned i = 0; i < map->rows->len; i++) {
        const MapRow *row = library_map_row(map, i);
        bool is_named =
            !tail || g_str_equal(row->file, tail) || g_str_has_suffix(row->file, suffix);
        if (!row->function && is_named)
            g_ptr_array_add(rows, (void *)row);
    }
    g_ptr_array_sort(rows, compare_unfuzzed);
    return rows;
}

static void print_json(const LibraryMap *map, const GPtrArray *files, const Function *only)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < files->len; i++) {
        const MapRow *file = files->pdata[i];
        g_autoptr(GPtrArray) rows = list_functions(file, only);
        json_t *functions = json_array();
        for (unsigned j = 0; j < rows->len; j++) {
            const MapRow *row = rows->pdata[j];
            json_t *object =
                json_pack("{so si sb}", "name", output_json_text(row->function->display_name),
                          "line", row->function->line, "public", row->function->is_public);
            json_array_append_new(functions, add_sums(object, &row->sums));
        }
        json_t *object =
            add_sums(json_pack("{so}", "file", output_json_text(file->file)), &file->sums);
        json_object_set_new(object, "functions", functions);
        json_array_append_new(list, object);
    }
    output_json(
        json_pack("{so so}", "library", add_sums(json_object(), &map->library), "files", list));
}

static void add_row(Table *table, const MapRow *row)
{
    const MapSums *sums = &row->sums;
    const MapGap *gaps[CAUSE_KIND_COUNT];
    g_autofree char *why = NULL;
    if (map_list_gaps(sums, gaps))
        why = cause_label(&gaps[0]->largest, row->function);
    if (row->function)
        table_cell(table, "  %s", row->function->display_name);
    else
        table_cell(table, "%s", row->file);
    table_cell(table, "%u", sums->host);
    table_cell(table, "%u", sums->gained);
    table_cell(table, "%u", sums->reachable);
    table_cell(table, "%u", sums->unreached);
    table_cell(table, "%u", sums->unfuzzed);
    table_cell(table, "%s", why ? why : "");
}

static void print_table(const GPtrArray *files, bool with_functions, const Function *only)
{
    g_autoptr(Table) table =
        table_new("FILE", ">HOST", ">GAINED", ">REACH", ">NEVER", ">UNFUZZED", "WHY", NULL);
    for (unsigned i = 0; i < files->len; i++) {
        add_row(table, files->pdata[i]);
        g_autoptr(GPtrArray) rows = list_functions(files->pdata[i], only);
        for (unsigned j = 0; with_functions && j < rows->len; j++)
            add_row(table, rows->pdata[j]);
    }
    table_print(table);
}

static void print_causes(const LibraryMap *map, const MapRow *row)
{
    enum {
        MOST_CAUSES = 10
    };
    g_autoptr(GArray) causes = map_list_causes(map, row);
    output_line("the largest causes:");
    for (unsigned i = 0; i < MIN(causes->len, MOST_CAUSES); i++) {
        const MapCause *entry = &g_array_index(causes, MapCause, i);
        const Cause *cause = &entry->cause;
        g_autofree char *label = cause_label(cause, NULL);
        if (cause_is_branch(cause))
            output_line("%7u %s in %s", entry->blocks, label, cause->function->display_name);
        else
            output_line("%7u %s", entry->blocks, label);
    }
}

/* Of a row, or with NULL of the library. */
static void print_gaps(const char *name, const LibraryMap *map, const MapRow *row)
{
    const MapSums *sums = row ? &row->sums : &map->library;
    g_autofree char *summary = map_describe_sums(sums);
    bool has_more_causes = false;
    const MapGap *gaps[CAUSE_KIND_COUNT];
    unsigned count = map_list_gaps(sums, gaps);
    output_line("\n%s: %s", name, summary);
    for (unsigned i = 0; i < count; i++) {
        g_autofree char *text = map_describe_gap(gaps[i]);
        g_autofree char *remedy = cause_remedy(&gaps[i]->largest);
        output_line("%7u %s", gaps[i]->blocks, text);
        if (remedy)
            output_line("%7s   %s", "", remedy);
        has_more_causes |= gaps[i]->blocks_of_largest < gaps[i]->blocks;
    }
    if (has_more_causes)
        print_causes(map, row);
}

static void print_named(const LibraryMap *map, const GPtrArray *files, const Function *only)
{
    print_table(files, true, only);
    for (unsigned i = 0; i < files->len; i++) {
        const MapRow *file = files->pdata[i];
        g_autoptr(GPtrArray) rows = list_functions(file, only);
        if (only && rows->len > 0)
            print_gaps(only->display_name, map, rows->pdata[0]);
        else if (!only)
            print_gaps(file->file, map, file);
    }
}

static const Function *find_function(const Program *program, const char *name, GError **error)
{
    const Function *function = program_find(program, name, error);
    if (!function) {
        g_prefix_error(error, "the library has no file \"%s\", and ", name);
        return NULL;
    }
    if (function->is_library)
        return function;
    error_set(error, VIVO_ERROR_USAGE,
              "%s is a host's or a test's code; `vivo map` lists the library's files", name);
    return NULL;
}

static bool run_map(Invocation *call, GError **error)
{
    g_autoptr(CoverageCommand) command = coverage_command_open(call, NULL, error);
    if (!command)
        return false;
    const char *name = call->argc ? call->argv[0] : NULL;
    g_autoptr(LibraryMap) map = library_map_new(command->reach);
    g_autoptr(GPtrArray) files = list_files(map, name);
    const Function *only = NULL;
    if (name && files->len == 0) {
        only = find_function(reach_program(command->reach), name, error);
        if (!only)
            return false;
        g_ptr_array_extend_and_steal(files, list_files(map, only->file));
    }
    if (call->json) {
        print_json(map, files, only);
    } else if (name) {
        print_named(map, files, only);
    } else {
        print_table(files, all_functions, NULL);
        print_gaps("the library", map, NULL);
    }
    return true;
}

static const GOptionEntry options[] = {
    {"functions", 0, 0, G_OPTION_ARG_NONE, &all_functions, "list every file's functions too", NULL},
    {0},
};

const Command command_map = {
    .name = "map",
    .usage = "[FILE|FUNC] [--functions]",
    .summary = "show what is still not fuzzed and why, by file and function",
    .details =
        "The figures count blocks. HOST is what the hosts cover, and GAINED what fuzzing has\n"
        "added. Of the rest, REACH is within some point's reach, and NEVER is not. UNFUZZED is\n"
        "what no point's executions run, even if a host does. WHY names its largest cause.",
    .options = options,
    .max_args = 1,
    .json = true,
    .run = run_map,
};
