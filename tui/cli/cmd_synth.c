#include "core/base/error.h"
#include "core/base/text.h"
#include "core/driver_synth/synth.h"
#include "tui/cli/cli.h"
#include "tui/cli/output.h"

#define TOP_MAX 1000

static char *top;
static char *out;

static const GOptionEntry options[] = {
    {"top", 0, 0, G_OPTION_ARG_STRING, &top,
     "with no FUNC: how many functions to choose (" G_STRINGIFY(SYNTH_TOP_DEFAULT) ")", "N"},
    {"out", 0, 0, G_OPTION_ARG_FILENAME, &out, "also write the drivers as C for other fuzzers",
     "DIR"},
    {0},
};

static void print_json(const GPtrArray *results)
{
    json_t *list = json_array();
    for (guint i = 0; i < results->len; i++) {
        const SynthResult *result = results->pdata[i];
        json_array_append_new(
            list, json_pack("{so so sb so sb si so}", "point", output_json_text(result->point),
                            "functions", output_json_texts(result->functions), "kept", result->kept,
                            "reason", output_json_text(result->reason), "lazy", result->invented,
                            "blocks", (int)result->blocks, "file", output_json_text(result->file)));
    }
    output_json(list);
}

static void print_table(const GPtrArray *results)
{
    g_autoptr(Table) table = table_new("DRIVER", "VERDICT", ">BLOCKS", "NOTE", NULL);
    unsigned kept = 0;
    for (guint i = 0; i < results->len; i++) {
        const SynthResult *result = results->pdata[i];
        bool is_lazy = result->kept && result->invented;
        kept += result->kept;
        table_cell(table, "%s", result->point);
        table_cell(table, "%s", result->kept ? "kept" : "dropped");
        table_cell(table, result->blocks ? "%u" : "-", result->blocks);
        table_cell(table, "%s%s%s", is_lazy ? "lazy store" : "",
                   is_lazy && result->reason ? "; " : "", result->reason ? result->reason : "");
    }
    table_print(table);
    output_line("%u kept, %u dropped%s", kept, results->len - kept,
                kept ? "; `vivo fuzz` runs those that are kept" : "");
}

static void report_files(const Invocation *call, const GPtrArray *results)
{
    unsigned written = 0;
    for (guint i = 0; i < results->len; i++) {
        const SynthResult *result = results->pdata[i];
        written += result->file != NULL;
        if (result->file && result->invented)
            task_report(call->task, TASK_NOTE,
                        "%s cannot stand alone: it needs lazy store, so link it with the runtime "
                        "and the library's bitcode in %s/lazy, as build.sh does",
                        result->point, out);
    }
    if (written)
        task_report(call->task, TASK_NOTE, "wrote %u driver%s to %s; its build.sh builds them",
                    written, text_plural(written), out);
}

static bool run_synth(Invocation *call, GError **error)
{
    guint64 count = 0;
    if (top && !g_ascii_string_to_unsigned(top, 10, 1, TOP_MAX, &count, NULL))
        return error_set(error, VIVO_ERROR_USAGE, "--top takes a number from 1 to %d, not \"%s\"",
                         TOP_MAX, top);
    if (top && call->argc)
        return error_set(error, VIVO_ERROR_USAGE, "give either functions or --top, not both");
    if (out && !*out)
        return error_set(error, VIVO_ERROR_USAGE, "--out takes a folder");
    const char *const *functions = (const char *const *)call->argv;
    g_autoptr(GPtrArray) results = synth_run(
        call->project, &(SynthOptions){.functions = functions, .top = (unsigned)count, .out = out},
        call->task, error);
    if (!results)
        return false;
    report_files(call, results);
    if (call->json)
        print_json(results);
    else if (results->len)
        print_table(results);
    else
        output_line("every function that takes input has a host or a driver");
    return true;
}

const Command command_synth = {
    .name = "synth",
    .usage = "[FUNC]... [--top N] [--out DIR]",
    .summary = "synthesise drivers for functions that no host reaches",
    .details =
        "Each driver gets a short trial, and one that is kept becomes the point fuzz_FUNC in\n"
        "vivo.conf. One more driver calls related functions in turn. --out writes all drivers\n"
        "of vivo.conf with LLVMFuzzerTestOneInput, and a script that builds them.",
    .options = options,
    .max_args = COMMAND_ANY_ARGS,
    .json = true,
    .run = run_synth,
};
