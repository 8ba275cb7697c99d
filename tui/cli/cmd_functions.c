#include "core/base/error.h"
#include "core/base/text.h"
#include "core/tagging/ranking.h"
#include "core/tagging/tag.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

#define HOSTS_IN_A_ROW 2

static int top;
static gboolean reached;

static const GOptionEntry options[] = {
    {"top", 0, 0, G_OPTION_ARG_INT, &top, "list only the best N", "N"},
    {"reached", 0, 0, G_OPTION_ARG_NONE, &reached, "list only functions that a host calls", NULL},
    {0},
};

typedef struct {
    const Program *program;
    const Survey *survey;
    const Ranking *ranking;
} Listing;

static const char *role_of(const Function *function)
{
    if (function->is_public)
        return "public";
    if (function->is_library)
        return "internal";
    return "host";
}

static json_t *suggestion_to_json(const Suggestion *suggestion)
{
    if (!suggestion)
        return json_null();
    return json_pack("{so so so so}", "fuzz", output_json_texts(suggestion->fuzz), "require",
                     output_json_texts(suggestion->require), "reasons",
                     output_json_texts(suggestion->reasons), "doubt",
                     output_json_text(suggestion->doubt));
}

static json_t *hosts_to_json(const Survey *survey, const Rank *rank)
{
    json_t *hosts = json_array();
    for (uint32_t i = 0; rank->calls && i < survey_host_count(survey); i++) {
        json_int_t calls = (json_int_t)survey_host_calls(survey, i, rank->function->index);
        if (calls)
            json_array_append_new(hosts, json_pack("{so sI}", "name",
                                                   output_json_text(survey_host(survey, i)->name),
                                                   "calls", calls));
    }
    return hosts;
}

static json_t *rank_to_json(const Listing *listing, const Rank *rank)
{
    const Function *function = rank->function;
    g_autoptr(Suggestion) suggestion = suggestion_new(listing->program, listing->survey, function);
    g_auto(GStrv) why = ranking_explain(listing->ranking, function->index);
    return json_pack("{so so so si sI si sI so sf ss so so so}", "name",
                     output_json_text(function->display_name), "symbol",
                     output_json_text(function->symbol), "file", output_json_text(function->file),
                     "line", (int)function->line, "priority", (json_int_t)rank->priority, "blocks",
                     (int)rank->blocks, "calls", (json_int_t)rank->calls, "suggestion",
                     suggestion_to_json(suggestion), "score", rank->score, "role",
                     role_of(function), "exempt", output_json_text(function->exempt), "hosts",
                     hosts_to_json(listing->survey, rank), "why", output_json_texts(why));
}

static char *describe_hosts(const Survey *survey, const Rank *rank)
{
    GString *text = g_string_new(NULL);
    unsigned hosts = 0;
    for (uint32_t i = 0; rank->calls && i < survey_host_count(survey); i++) {
        if (survey_host_calls(survey, i, rank->function->index) && hosts++ < HOSTS_IN_A_ROW)
            g_string_append_printf(text, "%s%s", text->len ? ", " : "",
                                   survey_host(survey, i)->name);
    }
    if (hosts > HOSTS_IN_A_ROW || text->len > 24)
        g_string_printf(text, "%u host%s", hosts, text_plural(hosts));
    return g_string_free(text, FALSE);
}

static char *describe_suggestion(const Suggestion *suggestion)
{
    if (!suggestion)
        return g_strdup("");
    g_autofree char *fuzz = suggestion_fuzz_text(suggestion),
                    *require = suggestion_require_text(suggestion);
    return g_strconcat(suggestion->doubt ? "? " : "", fuzz, require[0] ? ": " : "", require, NULL);
}

static void add_row(Table *table, const Listing *listing, const Rank *rank)
{
    const Function *function = rank->function;
    g_autoptr(Suggestion) suggestion = suggestion_new(listing->program, listing->survey, function);
    g_autofree char *hosts = describe_hosts(listing->survey, rank),
                    *tag = describe_suggestion(suggestion);
    table_cell(table, "%s", function->display_name);
    table_cell(table, "%s:%u", function->file, function->line);
    table_cell(table, "%s", role_of(function));
    table_cell(table, "%" G_GUINT64_FORMAT, rank->priority);
    table_cell(table, "%u", rank->blocks);
    table_cell(table, "%" G_GUINT64_FORMAT, rank->calls);
    table_cell(table, "%s", hosts);
    table_cell(table, "%s", tag);
}

static void list_functions(const Listing *listing, bool as_json)
{
    g_autoptr(Table) table = table_new("FUNCTION", "PLACE", "ROLE", ">PRIORITY", ">BLOCKS",
                                       ">CALLS", "FROM", "SUGGESTION", NULL);
    json_t *list = as_json ? json_array() : NULL;
    for (uint32_t i = 0, shown = 0;
         i < ranking_length(listing->ranking) && (!top || shown < (uint32_t)top); i++) {
        const Rank *rank = ranking_at(listing->ranking, i);
        if (reached && !rank->calls)
            continue;
        shown++;
        if (list)
            json_array_append_new(list, rank_to_json(listing, rank));
        else
            add_row(table, listing, rank);
    }
    if (list)
        output_json(list);
    else
        table_print(table);
}

static void print_indented(char *const *lines)
{
    for (; *lines; lines++)
        output_line("  %s", *lines);
}

static void explain_calls(const Listing *listing, const Function *function)
{
    const Signature *signature = program_signature(listing->program, function);
    if (!survey_calls(listing->survey, function->index))
        return;
    output_line("\ncalled by");
    for (uint32_t i = 0; i < survey_host_count(listing->survey); i++) {
        uint64_t calls = survey_host_calls(listing->survey, i, function->index);
        if (calls)
            output_line("  %5" G_GUINT64_FORMAT "  %s", calls,
                        survey_host(listing->survey, i)->name);
    }
    if (!signature || !signature->n_params)
        return;
    g_autoptr(GPtrArray) paths = arg_paths(signature, 1);
    g_autoptr(Table) table = table_new("NAME", "TYPE", "PASSED", NULL);
    for (guint i = 0; i < paths->len; i++) {
        const ArgPath *path = paths->pdata[i];
        g_autofree char *passed = suggestion_describe_passed(listing->survey, function, path);
        if (path->parent && !passed[0])
            continue;
        table_cell(table, "%s", path->name);
        table_cell(table, "%s", path->type->spelling);
        table_cell(table, "%s", passed);
    }
    output_line("%s", "");
    table_print(table);
}

static void explain_function(const Listing *listing, const Rank *rank)
{
    const Function *function = rank->function;
    output_line("%s at %s:%u ranks %u of %u, with a score of %.1f", function->display_name,
                function->file, function->line, rank->position + 1,
                ranking_length(listing->ranking), rank->score);
    g_auto(GStrv) why = ranking_explain(listing->ranking, function->index);
    print_indented(why);
    explain_calls(listing, function);

    g_autoptr(Suggestion) suggestion = suggestion_new(listing->program, listing->survey, function);
    if (!suggestion) {
        output_line("\nno suggestion: %s",
                    function->exempt ? function->exempt : "nothing that it takes looks like input");
        return;
    }
    g_autofree char *fuzz = suggestion_fuzz_text(suggestion),
                    *require = suggestion_require_text(suggestion);
    output_line("\nsuggestion\n  fuzz = %s", fuzz);
    if (require[0])
        output_line("  require = %s", require);
    output_line("because");
    print_indented(suggestion->reasons);
    if (suggestion->doubt)
        output_line("it is not tagged automatically: %s", suggestion->doubt);
}

static bool run_functions(Invocation *call, GError **error)
{
    if (top < 0)
        return error_set(error, VIVO_ERROR_USAGE, "--top takes a positive number, not %d", top);
    g_autoptr(Target) target = cli_open_target(call, error);
    if (!target)
        return false;
    const Program *program = target_program(target);
    const Function *function = call->argc ? program_find(program, call->argv[0], error) : NULL;
    if (call->argc && !function)
        return false;

    g_autoptr(Ranking) ranking = ranking_new(program, target_survey(target));
    Listing listing = {program, target_survey(target), ranking};
    if (!function)
        list_functions(&listing, call->json);
    else if (call->json)
        output_json(json_pack("[o]", rank_to_json(&listing, ranking_of(ranking, function->index))));
    else
        explain_function(&listing, ranking_of(ranking, function->index));
    return true;
}

const Command command_functions = {
    .name = "functions",
    .usage = "[FUNC] [--top N] [--reached]",
    .summary = "rank every function, with who reaches it and a suggested tag",
    .details =
        "A suggestion that begins with \"?\" is in doubt, and `vivo tag --auto` passes it over.\n"
        "With FUNC, it tells why that function ranks where it does, what the hosts passed to it,\n"
        "and the reasons for its suggestion.",
    .options = options,
    .max_args = 1,
    .json = true,
    .run = run_functions,
};
