#include "core/campaign/machine_status.h"

#include <string.h>

#include "core/base/files.h"

#define FOLDER "campaign.machines"
#define SUFFIX ".json"
#define FORMAT_VERSION 1

MachineStatus *machine_status_new(const char *name, const char *state, const char *activity)
{
    MachineStatus *status = g_new(MachineStatus, 1);
    *status = (MachineStatus){.name = g_strdup(name),
                              .state = g_strdup(state),
                              .activity = activity ? g_utf8_make_valid(activity, -1) : NULL,
                              .rates = json_object()};
    return status;
}

void machine_status_free(MachineStatus *status)
{
    if (!status)
        return;
    g_free(status->name);
    g_free(status->state);
    g_free(status->activity);
    json_decref(status->rates);
    g_free(status);
}

double machine_status_rate(const MachineStatus *status, const char *point)
{
    if (point)
        return json_number_value(json_object_get(status->rates, point));
    double sum = 0;
    for (void *at = json_object_iter(status->rates); at;
         at = json_object_iter_next(status->rates, at))
        sum += json_number_value(json_object_iter_value(at));
    return sum;
}

char *machine_status_format(const MachineStatus *status)
{
    json_auto_t *object = json_pack("{si ss ss? sI sO}", "version", FORMAT_VERSION, "state",
                                    status->state, "activity", status->activity, "execs",
                                    (json_int_t)status->execs, "rates", status->rates);
    return json_dumps(object, JSON_COMPACT);
}

MachineStatus *machine_status_parse(const char *name, const char *line)
{
    json_auto_t *object = json_loads(line, 0, NULL);
    int version = 0;
    const char *state;
    json_int_t execs;
    json_t *activity, *rates;
    if (!object ||
        json_unpack(object, "{si ss so sI so}", "version", &version, "state", &state, "activity",
                    &activity, "execs", &execs, "rates", &rates) != 0 ||
        version != FORMAT_VERSION)
        return NULL;
    MachineStatus *status = machine_status_new(name, state, json_string_value(activity));
    status->execs = (uint64_t)MAX(execs, 0);
    json_object_update(status->rates, rates);
    return status;
}

void machine_statuses_clear(const Project *project)
{
    g_autofree char *folder = project_state_path(project, FOLDER);
    files_remove(folder, NULL);
}

void machine_status_write(const Project *project, const MachineStatus *status)
{
    g_autofree char *folder = project_state_path(project, FOLDER);
    g_autofree char *path = g_strconcat(folder, "/", status->name, SUFFIX, NULL);
    g_autofree char *line = machine_status_format(status);
    if (files_make_folder(folder, NULL))
        files_write(path, line, -1, NULL);
}

GPtrArray *machine_statuses_read(const Project *project)
{
    GPtrArray *statuses = g_ptr_array_new_with_free_func((GDestroyNotify)machine_status_free);
    g_autofree char *folder = project_state_path(project, FOLDER);
    g_auto(GStrv) files = files_list(folder, NULL);
    for (char **file = files; file && *file; file++) {
        if (!g_str_has_suffix(*file, SUFFIX))
            continue;
        g_autofree char *name = g_strndup(*file, strlen(*file) - strlen(SUFFIX));
        g_autofree char *path = g_build_filename(folder, *file, NULL);
        g_autofree char *line = files_read(path, NULL, NULL);
        MachineStatus *status = line ? machine_status_parse(name, line) : NULL;
        if (status)
            g_ptr_array_add(statuses, status);
    }
    return statuses;
}
