#include "core/base/files.h"
#include "core/base/quantity.h"
#include "core/coverage/coverage.h"
#include "core/coverage/lcov.h"
#include "core/store/corpus.h"
#include "tui/cli/coverage_command.h"
#include "tui/cli/output.h"

#include <string.h>

static char *point_option;
static char *lcov_path;
static gboolean show_history;

static json_t *count_to_json(const CoverageCount *count)
{
    return json_pack("{si si si si si si si}", "host", count->host, "gained", count->gained,
                     "covered", count->covered, "reachable", count->reachable, "unique",
                     count->unique, "total", count->total, "bypassed", count->bypassed);
}

static json_t *counts_to_json(const CoverageCounts *counts)
{
    return json_pack("{so so so}", "blocks", count_to_json(&counts->blocks), "lines",
                     count_to_json(&counts->lines), "functions", count_to_json(&counts->functions));
}

static json_t *coverage_to_json(const CoverageCommand *command, const char *point, GError **error)
{
    g_autoptr(GArray) history = corpus_progress(command->store, point ? point : "", error);
    if (!history)
        return NULL;
    json_t *steps = json_array();
    for (unsigned i = 0; i < history->len; i++) {
        const Progress *step = &g_array_index(history, Progress, i);
        json_array_append_new(steps, json_pack("{sf sI si}", "seconds", step->seconds, "execs",
                                               (json_int_t)step->execs, "blocks", step->blocks));
    }
    Coverage coverage = coverage_measure(command->reach, point);
    return json_pack("{so so so so so}", "point", output_json_text(point), "library",
                     counts_to_json(&coverage.library), "other", counts_to_json(&coverage.other),
                     "all", counts_to_json(&coverage.all), "history", steps);
}

static bool print_json(const CoverageCommand *command, GError **error)
{
    json_auto_t *report = coverage_to_json(command, command->point, error);
    if (!report)
        return false;
    if (!command->point) {
        json_t *points = json_array();
        json_object_set_new(report, "points", points);
        for (uint32_t i = 0; i < reach_point_count(command->reach); i++) {
            json_t *point = coverage_to_json(command, reach_point_name(command->reach, i), error);
            if (!point)
                return false;
            json_array_append_new(points, point);
        }
    }
    output_json(json_incref(report));
    return true;
}

static void add_count(Table *table, const CoverageCount *count, uint32_t last)
{
    table_cell(table, "%u", count->host);
    table_cell(table, "%u", count->gained);
    table_cell(table, count->host ? "+%.0f%%" : "-", 100.0 * count->gained / MAX(count->host, 1));
    table_cell(table, "%u", count->covered);
    table_cell(table, "%u", count->reachable);
    table_cell(table, "%u", last);
}

static void add_part(Table *table, const char *name, const CoverageCounts *counts, bool of_point)
{
    static const char *const units[] = {"blocks", "lines", "functions"};
    const CoverageCount *rows[] = {&counts->blocks, &counts->lines, &counts->functions};
    if (!(of_point ? counts->blocks.reachable : counts->blocks.total))
        return;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        table_cell(table, "%s", i ? "" : name);
        table_cell(table, "%s", units[i]);
        add_count(table, rows[i], of_point ? rows[i]->unique : rows[i]->total);
    }
}

static void print_summary(Reach *reach, const char *point)
{
    Coverage coverage = coverage_measure(reach, point);
    g_autoptr(Table) table = table_new("CODE", "", ">HOST", ">GAINED", ">GAIN", ">COVERED",
                                       ">REACHABLE", point ? ">ALONE" : ">TOTAL", NULL);
    add_part(table, "library", &coverage.library, point != NULL);
    add_part(table, "hosts, tests", &coverage.other, point != NULL);
    table_print(table);
    if (coverage.all.blocks.bypassed)
        output_line("%u more block%s only with a check bypassed: see `vivo bypass`",
                    coverage.all.blocks.bypassed,
                    coverage.all.blocks.bypassed == 1 ? " runs" : "s run");
}

static void print_points(Reach *reach)
{
    g_autoptr(Table) table = table_new("BLOCKS BY POINT", ">HOST", ">GAINED", ">GAIN", ">COVERED",
                                       ">REACHABLE", ">ALONE", NULL);
    for (uint32_t i = 0; i < reach_point_count(reach); i++) {
        CoverageCount blocks = coverage_measure(reach, reach_point_name(reach, i)).all.blocks;
        table_cell(table, "%s", reach_point_name(reach, i));
        add_count(table, &blocks, blocks.unique);
    }
    output_line("%s", "");
    table_print(table);
}

static bool print_history(const CoverageCommand *command, GError **error)
{
    const char *point = command->point ? command->point : "";
    g_autoptr(GArray) history = corpus_progress(command->store, point, error);
    if (!history)
        return false;
    g_autoptr(Table) table = table_new(">TIME", ">EXECS", ">BLOCKS", NULL);
    for (unsigned i = 0; i < history->len; i++) {
        const Progress *step = &g_array_index(history, Progress, i);
        g_autofree char *time = quantity_format_duration((int64_t)(step->seconds * G_USEC_PER_SEC));
        g_autofree char *execs = quantity_format_count((double)step->execs);
        table_cell(table, "%s", time);
        table_cell(table, "%s", execs);
        table_cell(table, "%u", step->blocks);
    }
    table_print(table);
    return true;
}

static char *format_tracefile(const Invocation *call, const CoverageCommand *command)
{
    g_autoptr(Overlay) overlay = overlay_new(command->reach, command->point);
    return lcov_format(overlay, project_root(call->project));
}

static bool run_coverage(Invocation *call, GError **error)
{
    g_autoptr(CoverageCommand) command = coverage_command_open(call, point_option, error);
    if (!command)
        return false;
    if (lcov_path) {
        g_autofree char *tracefile = format_tracefile(call, command);
        if (strcmp(lcov_path, "-") == 0) {
            output_line("%s", g_strchomp(tracefile));
            return true;
        }
        if (!files_write(lcov_path, tracefile, -1, error))
            return false;
    }
    if (call->json)
        return print_json(command, error);
    if (show_history)
        return print_history(command, error);
    print_summary(command->reach, command->point);
    if (!command->point && reach_point_count(command->reach))
        print_points(command->reach);
    return true;
}

static const GOptionEntry options[] = {
    {"point", 0, 0, G_OPTION_ARG_FILENAME, &point_option, "count only this point", "FUNC"},
    {"lcov", 0, 0, G_OPTION_ARG_FILENAME, &lcov_path,
     "also write a tracefile for genhtml; - prints it alone", "FILE"},
    {"history", 0, 0, G_OPTION_ARG_NONE, &show_history, "list the gains over time", NULL},
    {0},
};

const Command command_coverage = {
    .name = "coverage",
    .usage = "[--point FUNC] [--lcov FILE] [--history]",
    .summary = "show coverage, against the host's own",
    .details =
        "HOST is what the hosts and tests cover by themselves; for a point, what their calls\n"
        "of it cover. GAINED is what fuzzing has added. REACHABLE is covered, or could be\n"
        "from a point. ALONE is what no other point covers.",
    .options = options,
    .json = true,
    .run = run_coverage,
};
