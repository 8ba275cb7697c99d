#include "tui/cli/points.h"

#include <string.h>

#include "core/base/error.h"
#include "core/base/quantity.h"
#include "core/campaign/control.h"
#include "core/tagging/tag.h"
#include "tui/cli/output.h"

static void add_row(Table *table, const PointStatus *point)
{
    g_autofree char *execs = quantity_format_count((double)point->execs);
    g_autofree char *rate =
        quantity_format_count(point->seconds > 0 ? (double)point->execs / point->seconds : 0);
    g_autofree char *time = quantity_format_duration((int64_t)(point->seconds * G_USEC_PER_SEC));
    table_cell(table, "%s", point->name);
    table_cell(table, "%s%s", point->state, point->focused ? ", focus" : "");
    table_cell(table, "%s", point->engine ? point->engine : "-");
    table_cell(table, "%s", execs);
    table_cell(table, "%s", rate);
    table_cell(table, "%s", time);
    table_cell(table, "%u", point->seeds);
    table_cell(table, "%u", point->blocks_host);
    table_cell(table, "%u", point->blocks_covered);
    table_cell(table, "%u", point->blocks_reachable);
}

static void print_slow(const PointStatus *point)
{
    g_autofree char *count = quantity_format_count((double)point->slow_execs);
    output_line("%s: %s execution%s cut short for being slow; those with new coverage were run to "
                "their end",
                point->name, count, point->slow_execs == 1 ? " was" : "s were");
}

void points_print_table(const Status *status)
{
    g_autoptr(Table) table = table_new("POINT", "STATE", "ENGINE", ">EXECS", ">EXEC/S", ">TIME",
                                       ">SEEDS", ">HOST", ">COVERED", ">REACHABLE", NULL);
    for (unsigned i = 0; i < status->points->len; i++)
        add_row(table, status->points->pdata[i]);
    table_print(table);
    for (unsigned i = 0; i < status->points->len; i++) {
        const PointStatus *point = status->points->pdata[i];
        if (point->engine_reason)
            output_line("%s uses the %s engine: %s", point->name, point->engine,
                        point->engine_reason);
        if (point->slow_execs)
            print_slow(point);
        if (point->message)
            output_line("%s", point->message);
    }
    if (status->message)
        output_line("the campaign keeps its last good version: %s", status->message);
}

void points_print_machines(const Status *status)
{
    if (status->machines->len == 0)
        return;
    g_autoptr(Table) table = table_new("MACHINE", "STATE", ">EXECS", ">EXEC/S", "", NULL);
    for (unsigned i = 0; i < status->machines->len; i++) {
        const MachineStatus *machine = status->machines->pdata[i];
        g_autofree char *execs = quantity_format_count((double)machine->execs);
        g_autofree char *rate = quantity_format_count(machine_status_rate(machine, NULL));
        table_cell(table, "%s", machine->name);
        table_cell(table, "%s", machine->state);
        table_cell(table, "%s", execs);
        table_cell(table, "%s", rate);
        table_cell(table, "%s", machine->activity ? machine->activity : "");
    }
    output_line("%s", "");
    table_print(table);
}

void points_print_candidates(const Status *status)
{
    if (status->candidates->len == 0)
        return;
    g_autoptr(Table) table = table_new("CANDIDATE", "STATE", "FUZZ", ">EXECS", "WHY", NULL);
    for (unsigned i = 0; i < status->candidates->len; i++) {
        const PointStatus *candidate = status->candidates->pdata[i];
        g_autofree char *execs = quantity_format_count((double)candidate->execs);
        const char *why = candidate->message ? candidate->message : "";
        table_cell(table, "%s", candidate->name);
        table_cell(table, "%s", candidate->state);
        table_cell(table, "%s", candidate->fuzz);
        table_cell(table, "%s", execs);
        table_cell(table, "%.*s", (int)strcspn(why, "\n"), why);
    }
    output_line("%s", "");
    table_print(table);
    output_line("`vivo keep FUNC` makes a candidate a point of yours, and `vivo ban FUNC` rules "
                "it out");
}

static json_t *point_to_json(const PointStatus *point)
{
    return json_pack(
        "{so ss so so so sb sb sI sI sf sf sf sI sI sI sI sI}", "name",
        output_json_text(point->name), "state", point->state, "engine",
        output_json_text(point->engine), "engine_reason", output_json_text(point->engine_reason),
        "message", output_json_text(point->message), "focused", point->focused, "automatic",
        point->automatic, "execs", (json_int_t)point->execs, "slow_execs",
        (json_int_t)point->slow_execs, "seconds", point->seconds, "rate", point->rate, "share",
        point->share, "contexts", (json_int_t)point->contexts, "seeds", (json_int_t)point->seeds,
        "blocks_host", (json_int_t)point->blocks_host, "blocks_covered",
        (json_int_t)point->blocks_covered, "blocks_reachable", (json_int_t)point->blocks_reachable);
}

static json_t *machines_to_json(const GPtrArray *machines)
{
    json_t *list = json_array();
    for (unsigned i = 0; i < machines->len; i++) {
        const MachineStatus *machine = machines->pdata[i];
        json_array_append_new(
            list,
            json_pack("{so ss so sI sf}", "name", output_json_text(machine->name), "state",
                      machine->state, "activity", output_json_text(machine->activity), "execs",
                      (json_int_t)machine->execs, "rate", machine_status_rate(machine, NULL)));
    }
    return list;
}

json_t *points_to_json(const Status *status)
{
    json_t *points = json_array();
    for (unsigned i = 0; i < status->points->len; i++)
        json_array_append_new(points, point_to_json(status->points->pdata[i]));
    json_t *candidates = json_array();
    for (unsigned i = 0; i < status->candidates->len; i++) {
        const PointStatus *candidate = status->candidates->pdata[i];
        json_t *object = point_to_json(candidate);
        json_object_set_new(object, "fuzz", output_json_text(candidate->fuzz));
        json_array_append_new(candidates, object);
    }
    return json_pack("{sb sb sb so so so so so}", "running", status->running, "paused",
                     status->paused, "stopping", status->stopping, "activity",
                     output_json_text(status->activity), "message",
                     output_json_text(status->message), "points", points, "candidates", candidates,
                     "machines", machines_to_json(status->machines));
}

static char *find_point(const Project *project, const char *given, GError **error)
{
    g_autoptr(Config) config = project_load_config(project, error);
    const ConfigPoint *point = config ? tag_find_point(project, config, given, error) : NULL;
    return point ? g_strdup(point->name) : NULL;
}

Store *points_open_running(const Invocation *call, char **point, GError **error)
{
    if (call->argc > 0 && !(*point = find_point(call->project, call->argv[0], error)))
        return NULL;
    if (control_running(call->project))
        return store_open(project_state_folder(call->project), error);
    error_set(error, VIVO_ERROR_USAGE, "no campaign is running; start one with `vivo fuzz`");
    return NULL;
}
