#include "core/campaign/config_watch.h"

#include <sys/stat.h>

#include "core/base/hash.h"

struct ConfigWatch {
    const Project *project;
    Task *task;
    Config *current;
    uint64_t stamp;   /* the file's, when it was last read */
    uint64_t refused; /* the hash of a version; or 0 */
    char *problem;
};

ConfigWatch *config_watch_new(const Project *project, Task *task)
{
    ConfigWatch *watch = g_new(ConfigWatch, 1);
    *watch = (ConfigWatch){.project = project, .task = task};
    return watch;
}

void config_watch_free(ConfigWatch *watch)
{
    g_clear_pointer(&watch->current, config_unref);
    g_free(watch->problem);
    g_free(watch);
}

Config *config_watch_current(const ConfigWatch *watch)
{
    return watch->current;
}

const char *config_watch_problem(const ConfigWatch *watch)
{
    return watch->problem;
}

static uint64_t file_stamp(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return 1;
    const int64_t parts[] = {status.st_ctim.tv_sec, status.st_ctim.tv_nsec, (int64_t)status.st_ino,
                             status.st_size};
    return hash_bytes(0, parts, sizeof parts);
}

static void set_problem(ConfigWatch *watch, const GError *problem)
{
    if (problem && g_strcmp0(problem->message, watch->problem) != 0)
        task_report(watch->task, TASK_WARNING, "%s%sgoing on with the last good version",
                    problem->message, strchr(problem->message, '\n') ? "\n" : "; ");
    g_free(watch->problem);
    watch->problem = problem ? g_strdup(problem->message) : NULL;
}

Config *config_watch_poll(ConfigWatch *watch)
{
    uint64_t stamp = file_stamp(project_config_path(watch->project));
    if (stamp == watch->stamp)
        return NULL;
    watch->stamp = stamp;
    g_autoptr(GError) problem = NULL;
    g_autoptr(Config) config = project_load_config(watch->project, &problem);
    if (!config) {
        set_problem(watch, problem);
        return NULL;
    }
    if (config_hash(config) == watch->refused)
        return NULL;
    if (watch->current && config_hash(config) == config_hash(watch->current) && !watch->problem)
        return NULL;
    return g_steal_pointer(&config);
}

void config_watch_reread(ConfigWatch *watch)
{
    watch->stamp = 0;
}

void config_watch_accept(ConfigWatch *watch, Config *config, const GError *problem)
{
    config_ref(config);
    g_clear_pointer(&watch->current, config_unref);
    watch->current = config;
    watch->refused = 0;
    set_problem(watch, problem);
}

void config_watch_refuse(ConfigWatch *watch, const Config *config, const GError *problem)
{
    watch->refused = config ? config_hash(config) : 0;
    set_problem(watch, problem);
}
